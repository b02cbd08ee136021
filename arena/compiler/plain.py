"""Turns what a strategy returns into Python's and NumPy's own types, before anything is checked.

A subclass or a look-alike can answer each comparison and each reading differently. So a result is read once,
here, and only the plain value is checked and played.
"""

import operator
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.compiler.forms import Result
from arena.errors import IllegalMove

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


def plain_result(gives: Result, result: Any) -> Any:
    """A result as compiled code reads it: an index, a float, a contiguous float array, or a tuple."""
    if not gives.names:
        return _part(gives, gives.shapes[0], result)
    parts = _parts(gives, result)
    return tuple(_part(gives, shape, part) for shape, part in zip(gives.shapes, parts, strict=True))


def plain_rows(gives: Result, result: Any, count: int | None) -> list[NDArray[np.float64]]:
    """The results of ``count`` rounds, or of any number, as a contiguous float array for each part.

    They may share the strategy's memory.
    """
    arrays = list(map(plain_array, _parts(gives, result) if gives.names else [result]))
    count = max(1, min(array.size for array in arrays)) if count is None else count
    for array, shape, name in zip(arrays, gives.shapes, gives.names or [""], strict=True):
        if array.shape != (count, *shape) or array.dtype.kind not in "biuf":
            raise IllegalMove(
                f"returned {name and f'{name} as '}{array.dtype} values of shape {array.shape}",
                f"Return numbers of shape {(count, *shape)}, with a row for each round.",
            )
    return [np.ascontiguousarray(array, np.float64) for array in arrays]


def _parts(gives: Result, result: Any) -> tuple[Any, ...]:
    parts = tuple(result) if isinstance(result, tuple) else ()
    if len(parts) != len(gives.names):
        raise IllegalMove(f"returned one {type(result).__name__}", gives.advice)
    return parts


def _part(gives: Result, shape: tuple[int, ...], result: Any) -> Any:
    if gives.choice and isinstance(result, _INTEGER) and not isinstance(result, bool):
        return _action(result, shape[0])
    if not shape and isinstance(result, _REAL):
        return _number(result)
    values = plain_array(result)
    kind = values.dtype.kind
    if values.ndim == 0:
        scalar = values.item()
        if gives.choice and kind in "iuO" and hasattr(scalar, "__index__"):
            return _action(scalar, shape[0])
        if not shape and kind in "biufO" and (hasattr(scalar, "__float__") or hasattr(scalar, "__index__")):
            return _number(scalar)
    if not shape or kind not in "biuf" or values.ndim != len(shape):
        shown = f"an array of shape {values.shape}" if values.ndim > 1 else reprlib.repr(result)
        raise IllegalMove(f"returned {shown}", gives.advice)
    if values.shape != shape:
        given, wanted = (" by ".join(map(str, lengths)) for lengths in (values.shape, shape))
        raise IllegalMove(f"returned {given} values", f"Return {wanted}.")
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
        raise IllegalMove("returned a number too large for a float", "Return a number.") from None
