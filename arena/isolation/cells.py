"""The layout of the int64 array that a child shares with its owner: a match's marker, and then these."""

from arena.match.marker import MARKER_CELLS

POSITION = MARKER_CELLS  # of the match in its batch
STARTED = MARKER_CELLS + 1  # how many matches and compilations this process has begun
OTHER_PLUGINS = MARKER_CELLS + 2  # whether a plugin that is not in this match has run in this process
CELLS = MARKER_CELLS + 3
