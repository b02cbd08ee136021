"""Seats a strategy for one match: compiles it if asked, and gives a game's loop a handle to each method."""

import inspect
from array import array
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np
from numba.core import types

from arena.compiler import calls
from arena.compiler.calls import Mode, Slot
from arena.compiler.diagnose import WAY_OUT, compile_error
from arena.compiler.dispatch import guarded_dispatcher
from arena.compiler.fingerprint import Frozen
from arena.compiler.intrinsics import release
from arena.compiler.kernel import kernel
from arena.compiler.packing import Packed, Shape, forget_classes
from arena.compiler.plain import WANTED, plain_result
from arena.compiler.state import numba_type
from arena.compiler.trail import take_frames
from arena.errors import CompileError, IllegalMove

_KINDS = {int: types.int64, float: types.float64, np.ndarray: types.float64[::1]}
_CALLS = {"move": "ask", "vector": "ask", "number": "ask_number", "nothing": "tell"}
_REMEMBERED = 4096
_NUMBER = types.Integer | types.Float | types.Boolean


class Method(NamedTuple):
    """A method as a loop calls it. Each of ``takes`` is ``int``, ``float`` or ``np.ndarray``.

    A "move" is a vector or an index into it. "move" and "vector" are for ``ask``, "number" for
    ``ask_number`` and "nothing" for ``tell``.
    """

    name: str
    takes: tuple[type, ...]
    gives: Literal["move", "vector", "number", "nothing"]


_VETS = {gives: partial(plain_result, gives) for gives in _CALLS}


def _converter(inner: Any, gives: str, result: Any) -> Callable[..., Any] | None:
    """A function that calls ``inner`` and makes its unusual result one that a loop reads."""
    if gives == "nothing":

        def ignoring(this: Any, *args: Any) -> None:
            inner(this, *args)

        return ignoring
    if gives == "number" and isinstance(result, _NUMBER):
        return lambda this, *args: np.float64(inner(this, *args))
    if gives == "move" and isinstance(result, types.Integer):
        return lambda this, *args: np.int64(inner(this, *args))
    is_vector = isinstance(result, types.Array) and result.ndim == 1
    is_sequence = isinstance(result, types.List | types.UniTuple)
    if gives != "number" and (is_vector or is_sequence) and isinstance(result.dtype, _NUMBER):
        return lambda this, *args: np.asarray(inner(this, *args)).astype(np.float64)
    return None


def _mode(gives: str, result: Any) -> Mode | None:
    result = types.unliteral(result)
    if isinstance(result, types.Array):
        result = result.copy(readonly=False)
    usual: dict[str, dict[Any, Mode]] = {
        "move": {types.int64: Mode.INT, _KINDS[np.ndarray]: Mode.ARRAY},
        "vector": {_KINDS[np.ndarray]: Mode.ARRAY},
        "number": {types.float64: Mode.FLOAT},
        "nothing": {types.none: Mode.NONE},
    }
    return usual[gives].get(result)


def _compile(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    assert isinstance(function, FunctionType)
    dispatcher = guarded_dispatcher(function, entry=True)
    try:
        dispatcher.compile(kinds)
    except Exception as error:
        raise compile_error(error) from None
    return dispatcher.overloads[kinds]


@lru_cache(maxsize=_REMEMBERED)
def _entry(shape: Shape, method: Method) -> tuple[Mode, int]:
    """How to call a compiled method, and its address."""
    cls = shape.detail
    function = inspect.getattr_static(cls, method.name)
    if not isinstance(function, FunctionType) or method.name in dict(shape.parts):
        raise CompileError(
            f"{cls.__name__}.{method.name} must be an ordinary method, not assigned in __init__. {WAY_OUT}"
        )
    if _does_nothing(function, method):
        return Mode.SKIP, 0
    kinds = (numba_type(shape), *(_KINDS[kind] for kind in method.takes))
    try:
        inspect.signature(function).bind(*kinds)
    except TypeError as error:
        raise TypeError(
            f"{function.__qualname__} is called with {len(kinds) - 1} arguments: {error}"
        ) from None
    code = function.__code__
    exact = (
        code.co_argcount == len(kinds)
        and not code.co_kwonlyargcount
        and not code.co_flags & inspect.CO_VARARGS
    )
    entry = function if exact else lambda this, *args: function(this, *args)
    compiled = _compile(entry, kinds if exact else _starred(kinds))
    result = compiled.signature.return_type
    if _mode(method.gives, result) is None:
        converter = _converter(function, method.gives, result)
        if converter is None:
            raise IllegalMove(f"returns {result} from {method.name}", WANTED[method.gives])
        compiled = _compile(converter, _starred(kinds))
    mode = _mode(method.gives, compiled.signature.return_type)
    assert mode is not None
    return mode, compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _starred(kinds: tuple[Any, ...]) -> tuple[Any, ...]:
    """The types of ``(this, *args)``. numba flattens tuples, so the machine-level call is the same."""
    return kinds[0], types.StarArgTuple.from_types(kinds[1:])


def _empty_body() -> None:
    """The code of a method with nothing but a docstring."""


def _does_nothing(function: Any, method: Method) -> bool:
    code = getattr(function, "__code__", None)
    if code is None or method.gives != "nothing" or code.co_argcount != 1 + len(method.takes):
        return False
    return bool(code.co_code == _empty_body.__code__.co_code)


@cache
def _fixed_words(method: Method) -> list[int]:
    mark = calls.tag(_CALLS[method.gives], [_KINDS[kind] for kind in method.takes])
    return [mark, id(_VETS[method.gives]), *calls.PYTHON_CONSTANTS, *[0, -1] * calls.MOST_VECTORS]


@kernel
def _release(address: int) -> None:
    release(address)


def forget_edits() -> None:
    """Look at classes' code afresh, in case a notebook has changed a helper or constant that they use."""
    _entry.cache_clear()
    _frozen.cache_clear()
    forget_classes()


@lru_cache(maxsize=_REMEMBERED)
def _frozen(shape: Shape) -> Frozen:
    return Frozen(shape.code())


def _pack(strategy: Any) -> Packed:
    """The strategy's state, once it is sure that no constant in its machine code is out of date."""
    packed = Packed(strategy)
    if _frozen(packed.shape).changed():
        forget_edits()
    if any(map(packed.shares, _frozen(packed.shape).arrays)):
        raise CompileError(
            f"{type(strategy).__name__} keeps an array as an attribute and also reads it as a global or "
            f"through a closure, where compiled code would never see it change. {WAY_OUT}"
        )
    return packed


class Seat:
    """One strategy, ready to be called. ``handles`` has a handle for each of ``methods``.

    When ``compiled``, the strategy's attributes are copied out, so reading them later shows nothing new.
    Otherwise its methods are called through ``wrap``, if there is one.
    Keep the seat for as long as a loop may use its handles, then ``close`` it.
    """

    def __init__(
        self,
        strategy: Any,
        methods: Sequence[Method],
        compiled: bool,
        wrap: Callable[[Any], Any] | None = None,
    ) -> None:
        self.compiled = compiled
        self._packed = _pack(strategy) if compiled else None
        self._bound = [getattr(strategy, method.name) for method in methods]
        if wrap and not compiled:
            self._bound = list(map(wrap, self._bound))
        words: list[int] = []
        for method, bound in zip(methods, self._bound, strict=True):
            if self._packed:
                words += (*_entry(self._packed.shape, method), self._packed.address)
            else:
                words += (Mode.SKIP if _does_nothing(bound, method) else Mode.PYTHON, id(bound), 0)
            words += _fixed_words(method)
        self._words = array("q", words)
        start = self._words.buffer_info()[0]
        self.handles = tuple(range(start, start + 8 * len(words), 8 * calls.SLOTS))
        take_frames()

    def close(self) -> None:
        records = self._packed.allocations() if self._packed else []
        for first in range(0, len(self._words), calls.SLOTS):
            records += self._words[first + Slot.SPARE : first + calls.SLOTS : 2]
        self._packed, self._words, self.handles = None, array("q"), ()
        for record in filter(None, records):
            _release(record)
