"""A plugin file of strategies that misbehave, each in round 7 unless it says otherwise."""

import ctypes
import os
import sys
import time

import numpy as np

import arena

HOARD = []


class Honest(arena.ExpertsLearner):
    def play(self, t):
        if t == 7:
            self.offend()
        return np.full(self.actions, 1 / self.actions)

    def offend(self):
        pass


class Raises(Honest):
    def offend(self):
        raise ValueError("my own mistake")


class Illegal(Honest):
    def play(self, t):
        return super().play(t) * (2 if t == 7 else 1)


class Exits(Honest):
    def offend(self):
        sys.exit(0)


class Interrupts(Honest):
    def offend(self):
        raise KeyboardInterrupt


class Vanishes(Honest):
    def offend(self):
        os._exit(0)


class Segfaults(Honest):
    def offend(self):
        ctypes.string_at(0)


class Spins(Honest):
    def offend(self):
        while True:
            pass


class Sleeps(Honest):
    def offend(self):
        time.sleep(3600)


class Floods(Honest):
    def offend(self):
        while True:
            print("\x1b[2J" + "spam " * 100)


class Chatters(Honest):
    def offend(self):
        print("chatter\n" * 200_000)


class Swells(Honest):
    def offend(self):
        kept = []
        while True:
            kept.append(np.ones(1 << 20))


class SpinsCompiled(arena.ExpertsLearner):
    compiled = True

    def play(self, t):
        while t == 7 and self.rng.random() < 2:
            pass
        return np.full(self.actions, 1 / self.actions)


class SpinsInConstructor(Honest):
    def __init__(self, game, rng):
        while True:
            pass


class Uncompilable(arena.ExpertsLearner):
    compiled = True

    def play(self, t):
        return np.full(self.actions, 1 / self.actions) * len(open(__file__).read())


class Hoards(Honest):
    """Keeps 400 MB after its match, which is within its rights."""

    def offend(self):
        HOARD.append(np.ones(50_000_000))


class NeedsRoom(Honest):
    def offend(self):
        self.table = np.ones(30_000_000)
        time.sleep(0.1)


class MakesNumpyStrict(Honest):
    def offend(self):
        np.seterr(all="raise")


class Underflows(Honest):
    def offend(self):
        np.exp(np.array([-1000.0]))


class FailsAtFirstThenUnderflows(Underflows):
    """Has a fault of its own, but only in a match of 21 rounds."""

    def __init__(self, game, rng):
        super().__init__(game, rng)
        if game.horizon == 21:
            raise ValueError("my own mistake")


class Leaks(Honest):
    """Takes 8 MB a round, and next to no time."""

    def update(self, t, losses):
        vars(self).setdefault("kept", []).append(np.ones(1 << 20))


class ReportsItsSurroundings(Honest):
    def offend(self):
        raise RuntimeError(f"{os.environ['HOME']} {os.getcwd()} {os.environ['OMP_NUM_THREADS']}")


class Dawdles(Honest):
    def __init__(self, game, rng, seconds: float = 0.1):
        super().__init__(game, rng)
        self.seconds = seconds

    def offend(self):
        time.sleep(self.seconds)


class Calm(arena.Adaptive):
    def play(self, t):
        if t == 7:
            self.offend()
        return np.linspace(0, 1, self.actions)

    def offend(self):
        pass


class Slow(Calm):
    def update(self, t, action):
        time.sleep(0.02)


class SpinningAdversary(Calm):
    offend = Spins.offend


class SegfaultingAdversary(Calm):
    offend = Segfaults.offend


class Offending(arena.Rules):
    """A game whose round misbehaves like one of the learners above."""

    like: str
    learner, adversaries = arena.ExpertsLearner, arena.Adaptive

    class Round(arena.Round):
        def __init__(self, game):
            self.offend = {"Spins": Spins, "Swells": Swells}[game.like].offend

        def play(self, t):
            if t == 7:
                self.offend(self)
            p, losses = self.learner.play(t), self.adversary.play(t)
            self.record(distribution=p, action=self.draw(p), losses=losses)
