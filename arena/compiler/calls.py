"""How a game's loop calls a strategy, compiled or plain, without being compiled for it.

A loop is given a *handle* for each method: the address of the words that ``seat.py`` fills in. Its
arguments are a tuple of ints, floats and float vectors, and the strategy gets its own copy of a vector.

    ask(handle, out, args)    fills ``out`` and returns VECTOR, or returns the action that was chosen
    ask_number(handle, args)  returns a float
    tell(handle, args)        ignores the result
"""

import zlib
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from arena.compiler.lanes import emit_copy
from arena.compiler.layouts import DATA, DIMENSIONS, DTYPE, NDIM, REFERENCE_COUNT, STRIDES, TYPE

VECTOR = -1
MOST_VECTORS = 3  # among one call's arguments

_WORD = ir.IntType(64)
_ARRAY = types.float64[::1]


class Mode(IntEnum):
    """How a method is called. The compiled modes are named for what it returns."""

    SKIP = 0
    PYTHON = 1
    NONE = 2
    INT = 3
    FLOAT = 4
    ARRAY = 5


class Slot(IntEnum):
    """The words behind a handle."""

    MODE = 0
    TARGET = 1  # the address of the machine code, or of the bound Python method
    STATE = 2
    TAG = 3  # what the method was declared to take and give, checked against each call
    VET = 4  # a Python function (result, length) that makes a result plain or raises IllegalMove
    EMPTY = 5
    NDARRAY = 6
    FLOAT64 = 7
    INT = 8
    SPARE = 9  # for each vector argument, the buffer last lent and its length


SLOTS = Slot.SPARE + 2 * MOST_VECTORS
PYTHON_CONSTANTS = [id(value) for value in (np.empty, np.ndarray, np.dtype(np.float64), int)]


def tag(call: str, kinds: Iterable[Any]) -> int:
    return zlib.crc32(repr((call, [str(kind) for kind in kinds])).encode())


def _plain_kind(kind: Any) -> Any:
    if isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.float64, 1, "C"):
        return _ARRAY
    return {types.int64: types.int64, types.float64: types.float64}[types.unliteral(kind)]


class _Call:
    """Emits one call through a handle."""

    def __init__(self, context: Any, builder: Any, name: str, handle: Any, kinds: Any, args: Any) -> None:
        self.context, self.builder = context, builder
        self.python = context.get_python_api(builder)
        self.slots = builder.inttoptr(handle, _WORD.as_pointer())
        self.kinds = [_plain_kind(kind) for kind in kinds]
        self.args = cgutils.unpack_tuple(builder, args, len(self.kinds))
        with cgutils.if_unlikely(builder, self.differs(self.word(Slot.TAG), tag(name, self.kinds))):
            message = "a game's loop called a method with arguments that it did not declare"
            context.call_conv.return_user_exc(builder, TypeError, (message,))

    def cell(self, index: int, base: Any = None) -> Any:
        words = self.slots if base is None else self.builder.bitcast(base, _WORD.as_pointer())
        return self.builder.gep(words, [_WORD(int(index))])

    def word(self, index: int, base: Any = None) -> Any:
        return self.builder.load(self.cell(index, base))

    def pointer(self, index: int, base: Any = None) -> Any:
        return self.builder.inttoptr(self.word(index, base), cgutils.voidptr_t)

    def differs(self, word: Any, other: Any) -> Any:
        return self.builder.icmp_signed("!=", word, _WORD(int(other)) if isinstance(other, int) else other)

    def when(self, mode: Mode) -> Any:
        return self.builder.if_then(self.builder.not_(self.differs(self.word(Slot.MODE), mode)))

    def array(self, value: Any = None) -> Any:
        return self.context.make_array(_ARRAY)(self.context, self.builder, value)

    def copy(self, target: Any, source: Any, count: Any) -> None:
        emit_copy(self.builder, target, source, count)

    def native(self, result: Any) -> Any:
        builder, convention = self.builder, self.context.call_conv
        spares = iter(range(Slot.SPARE, SLOTS, 2))
        pairs = zip(self.kinds, self.args, strict=True)
        args = [self.lend(value, next(spares)) if kind == _ARRAY else value for kind, value in pairs]
        kinds = [types.CPointer(types.int64), *self.kinds]
        function = builder.inttoptr(
            self.word(Slot.TARGET), convention.get_function_type(result, kinds).as_pointer()
        )
        state = builder.inttoptr(self.word(Slot.STATE), _WORD.as_pointer())
        status, value = convention.call_function(builder, function, result, kinds, [state, *args])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    def lend(self, value: Any, spare: int) -> Any:
        """A private copy of a vector. Last round's buffer is used again unless the strategy kept it."""
        builder, runtime, source = self.builder, self.context.nrt, self.array(value)
        unusable = cgutils.alloca_once_value(builder, self.differs(self.word(spare + 1), source.nitems))
        with builder.if_then(builder.not_(builder.load(unusable)), likely=True):
            builder.store(self.differs(self.word(REFERENCE_COUNT, self.pointer(spare)), 1), unusable)
        with cgutils.if_unlikely(builder, builder.load(unusable)):
            fresh = runtime.meminfo_alloc_aligned(builder, builder.mul(source.nitems, _WORD(8)), 64)
            runtime.decref(builder, types.MemInfoPointer(types.voidptr), self.pointer(spare))
            builder.store(builder.ptrtoint(fresh, _WORD), self.cell(spare))
            builder.store(source.nitems, self.cell(spare + 1))
        lent, record = self.array(), self.pointer(spare)
        data = builder.bitcast(runtime.meminfo_data(builder, record), source.data.type)
        self.copy(data, source.data, source.nitems)
        populate_array(lent, data, [source.nitems], [_WORD(8)], _WORD(8), record)
        return lent._getvalue()

    def drop(self, vector: Any) -> None:
        """Give up a reference. The only one needs no atomic count, which would stall on pending stores."""
        builder, record = self.builder, self.array(vector).meminfo
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        free = cgutils.get_or_insert_function(builder.module, kind, "NRT_MemInfo_call_dtor")
        with (
            builder.if_then(cgutils.is_not_null(builder, record)),
            builder.if_else(self.differs(self.word(REFERENCE_COUNT, record), 1)) as (shared, sole),
        ):
            with shared:
                self.context.nrt.decref(builder, _ARRAY, vector)
            with sole:
                builder.call(free, [record])

    def invoke(self, function: int, args: list[Any]) -> Any:
        """Call a Python object with new references, and leave the loop if it raises."""
        result = self.python.call_function_objargs(self.pointer(function), args)
        for arg in args:
            self.python.decref(arg)
        with cgutils.if_unlikely(self.builder, cgutils.is_null(self.builder, result)):
            self.context.call_conv.return_exc(self.builder)
        return result

    def box(self, kind: Any, value: Any) -> Any:
        if kind == types.int64:
            return self.python.long_from_longlong(value)
        if kind == types.float64:
            return self.python.float_from_double(value)
        source = self.array(value)
        boxed = self.invoke(Slot.EMPTY, [self.python.long_from_longlong(source.nitems)])
        self.copy(self.pointer(DATA, boxed), source.data, source.nitems)
        return boxed

    def plain(self) -> Any:
        return self.invoke(Slot.TARGET, [self.box(*pair) for pair in zip(self.kinds, self.args, strict=True)])

    def vet(self, result: Any, length: Any) -> Any:
        return self.invoke(Slot.VET, [result, self.python.long_from_longlong(length)])

    def is_ready_vector(self, result: Any, length: Any) -> Any:
        builder = self.builder
        ready = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(builder.not_(self.differs(self.word(TYPE, result), self.word(Slot.NDARRAY)))):
            ndim = builder.load(builder.bitcast(self.cell(NDIM, result), cgutils.int32_t.as_pointer()))
            with builder.if_then(builder.icmp_signed("==", ndim, ndim.type(1))):
                wrong = self.differs(self.word(DTYPE, result), self.word(Slot.FLOAT64))
                wrong = builder.or_(
                    wrong, self.differs(self.word(0, self.pointer(DIMENSIONS, result)), length)
                )
                wrong = builder.or_(wrong, self.differs(self.word(0, self.pointer(STRIDES, result)), 8))
                builder.store(builder.not_(wrong), ready)
        return builder.load(ready)


@intrinsic  # type: ignore[untyped-decorator]
def ask(typing: Any, handle: Any, out: Any, args: Any) -> Any:
    _plain_kind(out)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = _Call(context, builder, "ask", values[0], args, values[2])
        target, python = call.array(values[1]), call.python
        length = target.nitems
        answer = cgutils.alloca_once_value(builder, _WORD(VECTOR))
        with call.when(Mode.ARRAY):
            move = call.native(_ARRAY)
            given = call.array(move)
            with cgutils.if_unlikely(builder, call.differs(given.nitems, length)):
                call.vet(call.box(_ARRAY, move), length)
            call.copy(target.data, given.data, length)
            call.drop(move)
        with call.when(Mode.INT):
            action = call.native(types.int64)
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", action, length)):
                call.vet(call.box(types.int64, action), length)
            builder.store(action, answer)
        with call.when(Mode.PYTHON):
            result = cgutils.alloca_once_value(builder, call.plain())
            with builder.if_then(builder.not_(call.is_ready_vector(builder.load(result), length))):
                builder.store(call.vet(builder.load(result), length), result)
            move = builder.load(result)
            with builder.if_else(call.differs(call.word(TYPE, move), call.word(Slot.INT))) as (
                vector,
                index,
            ):
                with vector:
                    call.copy(target.data, call.pointer(DATA, move), length)
                with index:
                    builder.store(python.long_as_longlong(move), answer)
            python.decref(move)
        return builder.load(answer)

    return types.int64(types.int64, out, args), emit


@intrinsic  # type: ignore[untyped-decorator]
def ask_number(typing: Any, handle: Any, args: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = _Call(context, builder, "ask_number", values[0], args, values[1])
        answer = cgutils.alloca_once_value(builder, ir.DoubleType()(float("nan")))
        with call.when(Mode.FLOAT):
            builder.store(call.native(types.float64), answer)
        with call.when(Mode.PYTHON):
            number = call.vet(call.plain(), _WORD(0))
            builder.store(call.python.float_as_double(number), answer)
            call.python.decref(number)
        return builder.load(answer)

    return types.float64(types.int64, args), emit


@intrinsic  # type: ignore[untyped-decorator]
def tell(typing: Any, handle: Any, args: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = _Call(context, builder, "tell", values[0], args, values[1])
        with call.when(Mode.NONE):
            call.native(types.none)
        with call.when(Mode.PYTHON):
            call.python.decref(call.plain())
        return context.get_dummy_value()

    return types.none(types.int64, args), emit
