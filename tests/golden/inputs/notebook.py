"""A class that is handed over as an object, as a notebook's is. Run it as ``__main__``."""

import arena

PERIOD = 2


class Patient(arena.ExpertsLearner):
    def play(self, t):
        """Each action in turn, for a few rounds."""
        return t // PERIOD % self.actions


tournament = arena.Tournament(
    game="experts", horizons=20, repeats=1, learners=[Patient], adversaries=["coin_flips"]
)
