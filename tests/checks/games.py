"""A plugin file of games: some sound, and the others each with one planted fault."""

from abc import abstractmethod

import numpy as np

import arena


class _Finite(arena.Rules):
    learner = arena.ExpertsLearner
    adversaries = arena.Oblivious, arena.Adaptive, arena.NonOblivious


class _Round(arena.Round):
    def play(self, t):
        p = self.learner.play(t)
        losses = self.adversary.play(t, p)
        self.finish(t, p, self.draw(p), losses)

    def finish(self, t, p, action, losses):
        self.learner.update(t, losses)
        self.adversary.update(t, action)
        self.record(distribution=p, action=action, losses=losses)


class Late(_Finite):
    """Sound, and with a key that has no default."""

    delay: int

    class Round(_Round):
        compiled = True

        def __init__(self, game):
            self.delay, self.waiting = game.delay, np.zeros((game.delay + 1, game.actions))

        def finish(self, t, p, action, losses):
            self.waiting[t % len(self.waiting)] = losses
            if t > self.delay:
                self.learner.update(t - self.delay, self.waiting[(t + 1) % len(self.waiting)])
            self.adversary.update(t, action)
            self.record(distribution=p, action=action, losses=losses)


class ExpectsEveryRound(arena.ExpertsLearner):
    """Sound in the experts game, and not in the late one."""

    told = 0

    def play(self, t):
        assert self.told == t - 1
        return 0

    def update(self, t, losses):
        self.told = t


class Pennies(arena.Rules):
    """Sound self-play, of one size only."""

    learner = adversaries = arena.ExpertsLearner

    def size(self, role="learner"):
        return 7

    class Round(arena.Round):
        def play(self, t):
            p, q = self.learner.play(t), self.adversary.play(t)
            self.tell(t, p, q, self.draw(p))

        def tell(self, t, p, q, action):
            self.learner.update(t, q)
            self.adversary.update(t, 1 - np.minimum(p, 1))
            self.record(distribution=p, action=action, losses=q)


class _Server(arena.Learner):
    @abstractmethod
    def play(self, t: int, costs: arena.Vector) -> arena.Vector | int: ...


class Lookahead(arena.Rules):
    """Sound: its learners are meant to see the costs first, and nature's hint is drawn before they move."""

    learner = _Server
    adversaries = arena.Oblivious, arena.Adaptive

    class Round(arena.Round):
        def play(self, t):
            self.adversary.update(t, self.rng.integers(self.actions))
            costs = self.adversary.play(t)
            p = self.learner.play(t, costs)
            self.record(distribution=p, action=self.draw(p), losses=costs)


class Cheapest(_Server):
    def play(self, t, costs):
        return int(costs.argmin())


class OffByOne(_Server):
    def play(self, t, costs):
        return int(costs.argmin()) + (costs.min() == 1) * self.actions


class _Nobody(arena.Learner):
    @abstractmethod
    def play(self, t: int) -> arena.Vector | int: ...


class Deserted(_Finite):
    learner, Round = _Nobody, _Round


class UsesADict(_Finite):
    class Round(_Round):
        compiled = True

        def __init__(self, game):
            self.seen = {}

        def finish(self, t, p, action, losses):
            self.record(distribution=p, action=len(self.seen), losses=losses)


class Overruns(_Finite):
    class Round(_Round):
        def finish(self, t, p, action, losses):
            super().finish(t, p, action, losses + 0 * losses[t])


class ForgetsARound(_Finite):
    class Round(_Round):
        def finish(self, t, p, action, losses):
            if t != 5:
                super().finish(t, p, action, losses)


class GlobalNoise(_Finite):
    class Round(_Round):
        def finish(self, t, p, action, losses):
            super().finish(t, p, action, losses * np.random.random())


class Remembers(_Finite):
    class Round(_Round):
        totals = np.zeros(1)

        def finish(self, t, p, action, losses):
            self.totals += 1
            super().finish(t, p, action, losses / self.totals)


class NeverCommits(_Finite):
    class Round(_Round):
        def draw(self, p):
            return self.rng.choice(len(p), p=p)


class AddsTruths(_Finite):
    class Round(_Round):
        compiled = True

        def finish(self, t, p, action, losses):
            both = (p[0] >= 0) + (p[1] >= 0)  # True to NumPy, and 2 to numba
            self.record(distribution=p, action=action, losses=losses * both / 2)


class PeeksAtTheMove(_Finite):
    class Round(_Round):
        def play(self, t):
            p = self.learner.play(t)
            if t == 9:
                self.adversary.update(t, int(1000 * p[0]) % self.actions)
            losses = self.adversary.play(t, p)
            self.finish(t, p, self.draw(p), losses)


class SecondMoverSees(Pennies):
    class Round(Pennies.Round):
        def play(self, t):
            p = self.learner.play(t)
            self.adversary.update(t, p)
            self.tell(t, p, self.adversary.play(t), self.draw(p))


class ShowsTheDraw(_Finite):
    adversaries = arena.NonOblivious

    class Round(_Round):
        def play(self, t):
            p = self.learner.play(t)
            action = self.draw(p)
            self.finish(t, p, action, self.adversary.play(t, arena.one_hot(len(p), action)))


class DrawsTooSoon(_Finite):
    """Passes no action, but ``draw`` has put a private learner's real one into ``p``."""

    class Round(_Round):
        def play(self, t):
            p = self.learner.play(t)
            action = self.draw(p)
            self.finish(t, p, action, self.adversary.play(t, p))


class TellsTooSoon(_Finite):
    adversaries = arena.Oblivious

    class Round(_Round):
        def play(self, t):
            losses = self.adversary.play(t)
            self.learner.update(t, losses)
            p = self.learner.play(t)
            self.record(distribution=p, action=self.draw(p), losses=losses)


class TellsTomorrow(_Finite):
    adversaries = arena.Adaptive

    class Round(_Round):
        def play(self, t):
            losses = np.zeros(self.actions) if t == 1 else self.coming
            p = self.learner.play(t)
            action = self.draw(p)
            self.adversary.update(t, action)
            self.record(distribution=p, action=action, losses=losses)
            self.coming = self.adversary.play(t + 1).copy()
            self.learner.update(t, self.coming)


class DeniesTheDraw(_Finite):
    shows_draw = False

    class Round(_Round):
        def finish(self, t, p, action, losses):
            self.learner.update(t, losses * arena.one_hot(len(p), action))
            self.record(distribution=p, action=action, losses=losses)


class FillsUp(_Finite):
    class Round(_Round):
        def finish(self, t, p, action, losses):
            assert t < 1500
            super().finish(t, p, action, losses)


class NoisyRegret(arena.BestAction):
    def best_loss(self, block):
        return np.random.random(len(block.t))


class ForgetfulRegret(arena.Comparator):
    def best_loss(self, block):
        return block["losses"].cumsum(axis=0).min(axis=1)
