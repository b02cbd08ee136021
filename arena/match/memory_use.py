"""Counts the memory that a plain strategy keeps, call by call."""

from collections.abc import Callable
from typing import Any

import psutil

from arena.match.marker import ENGINE, SIDE, WEIGHED, WEIGHT
from arena.strategy.base import Integers


def weighed(marker: Integers, side: int, method: Callable[..., Any]) -> Callable[..., Any]:
    """``method``, adding to the side's ``WEIGHT`` whatever the process grows by while it runs."""
    process = psutil.Process()
    marker[WEIGHED] |= side

    def resident() -> int:
        running, marker[SIDE] = marker[SIDE], ENGINE  # looking takes time that is not the strategy's
        size = process.memory_info().rss
        marker[SIDE] = running
        return size

    def call(*args: Any) -> Any:
        before = resident()
        result = method(*args)
        marker[WEIGHT + side] += resident() - before
        return result

    return call
