"""Eight floats at a time, for the few kernels that run in every round.

LLVM's own vectoriser leaves short arrays to scalar code, and will not reorder a minimum or a sum.
Written out by hand, a loop over ten actions takes two steps, and adds in the same order on every machine.
Lanes support ``+ - *`` with each other and with floats.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(64), WIDTH)
_NUMBERS = _FLOATS([float(lane) for lane in range(WIDTH)])
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k × the first is exact
_ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number, which then sits in the low bits
_UNDERFLOW = -708.0


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


def _spread(builder: Any, value: Any) -> Any:
    if isinstance(value, float):
        return _FLOATS([value] * WIDTH)
    if isinstance(value.type, ir.VectorType):
        return value
    vector = ir.VectorType(value.type, WIDTH)(None)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _by_length(builder: Any, left: Any) -> Iterator[int]:
    """Branch on how many lanes exist, and yield each count with the builder in its branch.

    Masked instructions would be shorter, but a load cannot be fed straight from a masked store.
    """
    short, done = builder.append_basic_block("short"), builder.append_basic_block("done")
    blocks = {count: builder.append_basic_block(f"lanes{count}") for count in range(WIDTH, 0, -1)}
    builder.cbranch(builder.icmp_signed(">=", left, left.type(WIDTH)), blocks[WIDTH], short).set_weights(
        [4, 1]
    )
    builder.position_at_end(short)
    choice = builder.switch(left, done)
    for count, block in blocks.items():
        if count < WIDTH:
            choice.add_case(left.type(count), block)
        builder.position_at_end(block)
        yield count
        builder.branch(done)
    builder.position_at_end(done)


def _pieces(builder: Any, pointer: Any, count: int) -> Iterator[tuple[range, Any]]:
    """The first ``count`` lanes in runs of 8, 4, 2 and 1, each with a pointer to it."""
    start = 0
    for size in (8, 4, 2, 1):
        if count & size:
            place = builder.gep(pointer, [ir.IntType(64)(start)])
            yield (
                range(start, start + size),
                builder.bitcast(place, ir.VectorType(ir.DoubleType(), size).as_pointer()),
            )
            start += size


def _pick(builder: Any, a: Any, b: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


def emit_copy(builder: Any, target: Any, source: Any, length: Any) -> None:
    """Copy floats in the pieces that ``load`` and ``store`` use, so that neither waits for the other."""
    target, source = (builder.bitcast(pointer, ir.DoubleType().as_pointer()) for pointer in (target, source))

    def move(start: Any, size: int) -> None:
        kind = ir.VectorType(ir.DoubleType(), size).as_pointer()
        there, here = (builder.bitcast(builder.gep(pointer, [start]), kind) for pointer in (target, source))
        builder.store(builder.load(here, align=8), there, align=8)

    whole = builder.and_(length, length.type(-WIDTH))
    with cgutils.for_range_slice(builder, length.type(0), whole, length.type(WIDTH)) as (start, _):
        move(start, WIDTH)
    for size in (4, 2, 1):
        with builder.if_then(
            builder.icmp_unsigned("!=", builder.and_(length, length.type(size)), length.type(0))
        ):
            move(builder.and_(length, length.type(-2 * size)), size)


def _is_vector(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.float64, 1, "C")


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, array: Any, start: Any, padding: Any) -> Any:
    """``array[start : start + 8]``, with ``padding`` past its end."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view, padded = context.make_array(array)(context, builder, values[0]), _spread(builder, values[2])
        pointer, result = builder.gep(view.data, [values[1]]), cgutils.alloca_once_value(builder, padded)
        for count in _by_length(builder, builder.sub(view.nitems, values[1])):
            lanes = padded
            for run, place in _pieces(builder, pointer, count):
                piece = builder.load(place, align=8)
                piece = _pick(builder, piece, piece, [lane % len(run) for lane in range(WIDTH)])
                lanes = _pick(builder, lanes, piece, [lane + WIDTH * (lane in run) for lane in range(WIDTH)])
            builder.store(lanes, result)
        return builder.load(result)

    return (_LANES(array, types.int64, types.float64), emit) if _is_vector(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write as many lanes as fit, from ``array[start]`` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        pointer = builder.gep(view.data, [values[1]])
        for count in _by_length(builder, builder.sub(view.nitems, values[1])):
            for run, place in _pieces(builder, pointer, count):
                builder.store(_pick(builder, values[2], values[2], run), place, align=8)
        return context.get_dummy_value()

    return (types.none(array, types.int64, _LANES), emit) if _is_vector(array) else None


def _operand(kind: Any) -> Any:
    return _LANES if kind == _LANES else types.float64


def _unary(result: Any, build: Callable[[Any, Any], Any]) -> Any:
    def typed(typing: Any, value: Any) -> Any:
        return result(_operand(value)), lambda _, builder, __, values: build(
            builder, _spread(builder, values[0])
        )

    return intrinsic(typed)


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(typing: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return build(builder, *(_spread(builder, value) for value in values))

        return _LANES(_operand(a), _operand(b)), emit

    return intrinsic(typed)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


def _fold(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def build(builder: Any, lanes: Any) -> Any:
        for step in (4, 2, 1):
            halves = (_pick(builder, lanes, lanes, range(start, start + step)) for start in (0, step))
            lanes = combine(builder, *halves)
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return build


def _exp(builder: Any, x: Any) -> Any:
    """exp(x) for x ≤ 0, as 2^k exp(r) with |r| ≤ ln 2/2 and a Taylor series. NaN stays NaN."""

    def fused(a: Any, b: Any, c: Any) -> Any:
        return _llvm(builder, "fmuladd.v8f64", _FLOATS, *(_spread(builder, value) for value in (a, b, c)))

    shifted = fused(x, math.log2(math.e), _ROUNDER)
    k = builder.fsub(shifted, _spread(builder, _ROUNDER))
    r = fused(k, -_LN2_LOW, fused(k, -_LN2_HIGH, x))
    terms: list[Any] = [1 / math.factorial(n) for n in range(1, 14)]
    power = r
    while len(terms) > 1:  # Estrin's scheme: a tree of products, shallower than Horner's chain
        terms = [
            fused(terms[i + 1], power, terms[i]) if i + 1 < len(terms) else terms[i]
            for i in range(0, len(terms), 2)
        ]
        power = builder.fmul(power, power)
    exponent = builder.add(builder.bitcast(shifted, _INTS), _INTS([1023] * WIDTH))
    two_to_k = builder.bitcast(builder.shl(exponent, _INTS([52] * WIDTH)), _FLOATS)
    vanishes = builder.fcmp_ordered("<", x, _spread(builder, _UNDERFLOW))
    series = builder.select(vanishes, _FLOATS(None), fused(terms[0], r, 1.0))
    return builder.fmul(series, builder.select(vanishes, _FLOATS(None), two_to_k))


#: Eight copies of a float.
spread = _unary(_LANES, lambda builder, lanes: lanes)
exp = _unary(_LANES, _exp)
#: 1 in the lane with this number, if there is one, and 0 in the rest.
only = _unary(
    _LANES, lambda builder, lane: builder.uitofp(builder.fcmp_ordered("==", lane, _NUMBERS), _FLOATS)
)
#: The smaller of two in each lane. A NaN in the second is passed over.
minimum = _binary(_lesser)
#: 0 in each lane where the first is at most the second, and 1 elsewhere or for a NaN.
exceeds = _binary(lambda builder, a, b: builder.uitofp(builder.fcmp_unordered(">", a, b), _FLOATS))
total = _unary(types.float64, _fold(ir.IRBuilder.fadd))
least = _unary(types.float64, _fold(_lesser))


def _define(symbol: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    apply = _binary(instruction)
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
