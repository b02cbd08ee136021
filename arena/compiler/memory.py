"""Vectors whose memory is used again, since allocating and freeing one costs as much as a short softmin."""

import ctypes
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from arena.compiler.layouts import REFERENCE_COUNT

_WORD = ir.IntType(64)
_RECORD = types.MemInfoPointer(types.voidptr)
_SYMBOL, _SPARES = "arena_spare_vectors", 4
#: For each spare, its memory record and its length; and then which to replace next.
_spares = (ctypes.c_int64 * (2 * _SPARES + 1))(*[0, -1] * _SPARES, 0)
binding.add_symbol(_SYMBOL, ctypes.addressof(_spares))


def references(builder: Any, record: Any) -> Any:
    """A pointer to a memory record's reference count."""
    return builder.gep(builder.bitcast(record, _WORD.as_pointer()), [_WORD(REFERENCE_COUNT)])


def held_record(builder: Any, spare: Any) -> Any:
    """The memory record of a spare, which is a pointer to two words: that record, and its length."""
    return builder.inttoptr(builder.load(spare), cgutils.voidptr_t)


def is_free(builder: Any, spare: Any, length: Any) -> Any:
    """Whether a spare has this length and holds the only reference to its memory."""
    fits = builder.icmp_signed("==", builder.load(builder.gep(spare, [_WORD(1)])), length)
    free = cgutils.alloca_once_value(builder, fits)
    with builder.if_then(fits, likely=True):
        count = builder.load(references(builder, held_record(builder, spare)))
        builder.store(builder.icmp_signed("==", count, _WORD(1)), free)
    return builder.load(free)


def replace(context: Any, builder: Any, spare: Any, length: Any) -> None:
    """Give a spare new memory for so many floats."""
    record = context.nrt.meminfo_alloc_aligned(builder, builder.mul(length, _WORD(8)), 64)
    context.nrt.decref(builder, _RECORD, held_record(builder, spare))
    builder.store(builder.ptrtoint(record, _WORD), spare)
    builder.store(length, builder.gep(spare, [_WORD(1)]))


def array_on(context: Any, builder: Any, kind: Any, record: Any, shape: list[Any]) -> Any:
    """A C-ordered float vector or matrix on a record's memory. It adds no reference."""
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(context.nrt.meminfo_data(builder, record), array.data.type)
    strides = [builder.mul(shape[1], _WORD(8)), _WORD(8)] if len(shape) == 2 else [_WORD(8)]
    populate_array(array, data, shape, strides, _WORD(8), record)
    return array


@intrinsic  # type: ignore[untyped-decorator]
def empty(typing: Any, length: Any) -> Any:
    """``np.empty(length)``, on the memory of an earlier result that nothing refers to any more."""
    vector = types.float64[::1]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        length, module = values[0], builder.module
        spares = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, _WORD, _SYMBOL)
        record, done = cgutils.alloca_once(builder, cgutils.voidptr_t), builder.append_basic_block("done")

        def take(spare: Any) -> None:
            builder.store(held_record(builder, spare), record)
            builder.store(_WORD(2), references(builder, builder.load(record)))
            builder.branch(done)

        # A user's own numba code may call a kernel from many threads. Only one of them can hold the GIL.
        check = cgutils.get_or_insert_function(
            module, ir.FunctionType(cgutils.int32_t, []), "PyGILState_Check"
        )
        with builder.if_then(cgutils.is_not_null(builder, builder.call(check, [])), likely=True):
            for spare in (builder.gep(spares, [_WORD(2 * index)]) for index in range(_SPARES)):
                with builder.if_then(is_free(builder, spare, length)):
                    take(spare)
            turn = builder.gep(spares, [_WORD(2 * _SPARES)])
            builder.store(builder.urem(builder.add(builder.load(turn), _WORD(2)), _WORD(2 * _SPARES)), turn)
            spare = builder.gep(spares, [builder.load(turn)])
            replace(context, builder, spare, length)
            take(spare)
        builder.store(context.nrt.meminfo_alloc_aligned(builder, builder.mul(length, _WORD(8)), 64), record)
        builder.branch(done)
        builder.position_at_end(done)
        return array_on(context, builder, vector, builder.load(record), [length])._getvalue()

    return vector(types.int64), emit
