"""Turns what a strategy returns into Python's and NumPy's own types, before anything is checked.

A subclass or a look-alike can answer each comparison and each reading differently. So a result is read once,
here, and only the plain value is checked and played.
"""

import operator
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.errors import IllegalMove

#: What to return, for each ``Method.gives`` that has a result.
WANTED = {"move": "Return a vector or an int.", "vector": "Return a vector.", "number": "Return a number."}
# Named, since building a union in every round would cost more than the test.
_SEQUENCE, _INTEGER, _REAL = (list, tuple), (int, np.integer), (float, int, np.floating, np.integer)


def plain_array(given: Any) -> NDArray[Any]:
    """An ``ndarray`` and no subclass, with NaN for what was masked. It may share the strategy's memory.

    What is not numbers, or is ragged, gets a ``dtype`` that says so.
    """
    if type(given) is np.ndarray:
        return given
    try:
        if isinstance(given, _SEQUENCE) and given and isinstance(given[0], np.ndarray):
            given = [plain_array(row) for row in given]  # stacking would drop the rows' masks
        array = np.asanyarray(given)
    except ValueError:  # ragged
        return np.asarray(None)
    if type(array) is np.ndarray:
        return array
    if isinstance(array, np.ma.MaskedArray) and array.dtype.kind in "biuf" and np.ma.is_masked(array):
        return np.where(np.asarray(array.mask), np.nan, np.asarray(array))
    return np.asarray(array)


def plain_result(gives: str, result: Any, length: int) -> Any:
    """A result as the loop reads it: an action, a float, or a contiguous float vector of this length."""
    if gives == "move" and isinstance(result, _INTEGER) and not isinstance(result, bool):
        return _action(result, length)
    if gives == "number" and isinstance(result, _REAL):
        return _number(result)
    values = plain_array(result)
    kind = values.dtype.kind
    if values.ndim == 0:
        scalar = values.item()
        if gives == "move" and kind in "iuO" and hasattr(scalar, "__index__"):
            return _action(scalar, length)
        is_number = kind in "biufO" and (hasattr(scalar, "__float__") or hasattr(scalar, "__index__"))
        if gives == "number" and is_number:
            return _number(scalar)
    if gives == "number" or kind not in "biuf" or values.ndim != 1:
        shown = f"an array of shape {values.shape}" if values.ndim > 1 else reprlib.repr(result)
        raise IllegalMove(f"returned {shown}", WANTED[gives])
    if len(values) != length:
        raise IllegalMove(f"returned {len(values)} values", f"Return {length}.")
    return np.ascontiguousarray(values, np.float64)


def _action(given: Any, actions: int) -> int:
    action = operator.index(given)
    if not 0 <= action < actions:
        raise IllegalMove(f"returned action {action}", f"The actions are 0 to {actions - 1}.")
    return action


def _number(given: Any) -> float:
    try:
        return float(given)
    except OverflowError:
        raise IllegalMove("returned a number too large for a float", WANTED["number"]) from None
