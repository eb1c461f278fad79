"""Sixteen bytes compared at once. Numba does not vectorise a loop that may stop early."""

# Numba's extension interface has no types.
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

STRIDE = 16
_BYTES = ir.VectorType(ir.IntType(8), STRIDE)


@intrinsic
def distance_to(_, data, index, byte):
    """How far from `index` the byte first stands, or STRIDE. That many bytes must follow."""

    def build(context, builder, signature, args):
        start = cgutils.create_struct_proxy(data)(context, builder, value=args[0]).data
        address = builder.bitcast(builder.gep(start, [args[1]]), _BYTES.as_pointer())
        first = ir.Constant(ir.IntType(32), 0)
        one = builder.insert_element(_BYTES(None), builder.trunc(args[2], _BYTES.element), first)
        wanted = builder.shuffle_vector(one, one, ir.VectorType(first.type, STRIDE)(None))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1), wanted)
        bits = builder.bitcast(equal, ir.IntType(STRIDE))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), ir.IntType(64))

    return types.int64(data, types.int64, types.int64), build
