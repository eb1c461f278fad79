"""A row of an (n, width) array as one SIMD value, so that a kernel treats several columns at once.

Numba does not vectorise a loop of four steps by itself. Here a kernel is written once, as if for
one column: `load` gives a plain float when the width is 1, and otherwise a vector that supports
+, - and *, also with a float on the right. The width is the length of a tuple, `lanes`, because
that is known at compile time.
"""

# Numba's extension interface has no types.
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-subclassing-any

import operator

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from crawlrank.analysis.arrays import Floats

CACHE_LINE = 64


def aligned_zeros(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no row lies across two."""
    count = int(np.prod(shape))
    padded = np.zeros(count + CACHE_LINE // 8)
    return padded[-padded.ctypes.data % CACHE_LINE // 8 :][:count].reshape(shape)


class _Vector(types.Type):
    def __init__(self, width):
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager, vector):
        super().__init__(manager, vector, ir.VectorType(ir.DoubleType(), vector.width))


@intrinsic
def load(_, array, row, lanes):
    """array[row], for a C-contiguous array of `len(lanes)` columns."""
    value = types.float64 if len(lanes) == 1 else _Vector(len(lanes))

    def build(context, builder, signature, args):
        return builder.load(_address(context, builder, array, args, value), align=8)

    return value(array, types.uint64, lanes), build


@intrinsic
def store(_, array, row, value):
    """array[row] = value"""

    def build(context, builder, signature, args):
        builder.store(args[2], _address(context, builder, array, args, value), align=8)

    return types.void(array, types.uint64, value), build


@intrinsic
def add(_, array, row, value):
    """array[row] += value"""

    def build(context, builder, signature, args):
        address = _address(context, builder, array, args, value)
        builder.store(builder.fadd(builder.load(address, align=8), args[2]), address, align=8)

    return types.void(array, types.uint64, value), build


@intrinsic
def if_less(_, left, right, then, otherwise):
    """`then if left < right else otherwise` in each lane. All but `left` may be floats."""

    def build(context, builder, signature, args):
        a, b, *choices = (_broadcast(builder, arg, args[0].type) for arg in args)
        return builder.select(builder.fcmp_ordered("<", a, b), *choices)

    return left(left, right, then, otherwise), build


def _address(context, builder, array, args, value):
    data = cgutils.create_struct_proxy(array)(context, builder, value=args[0]).data
    first = builder.gep(data, [builder.mul(args[1], args[1].type(getattr(value, "width", 1)))])
    return builder.bitcast(first, context.get_value_type(value).as_pointer())


def _broadcast(builder, value, kind):
    if value.type == kind:
        return value
    vector = kind(None)
    for lane in range(kind.count):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _define(symbol, instruction):
    @intrinsic
    def apply(_, left, right):
        def build(context, builder, signature, args):
            return getattr(builder, instruction)(
                args[0], _broadcast(builder, args[1], args[0].type)
            )

        return left(left, right), build

    @overload(symbol)
    def choose(left, right):
        return (lambda left, right: apply(left, right)) if isinstance(left, _Vector) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@overload(abs)
def _abs(value):
    if isinstance(value, _Vector):
        return lambda value: if_less(value, 0.0, value * -1.0, value)
    return None
