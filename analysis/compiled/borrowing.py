"""Arrays without reference counts.

Numba counts a reference, with an atomic instruction, wherever a kernel passes an array on or takes
a row of it. That makes the scanner and the frontier a third slower. An array that is made from a
bare pointer has no count, and the compiler drops those instructions.
"""

# Numba's extension interface has no types.
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators

from typing import TypeVar

from numba import carray, types
from numba.extending import intrinsic, overload

T = TypeVar("T")


def borrow(arrays: T) -> T:
    """Views of an array or a tuple of them. They keep nothing alive, so borrow only a kernel's own
    arguments, and return no part of them.
    """
    return arrays


@overload(borrow, jit_options={"forceinline": True})
def _borrow(arrays):
    if isinstance(arrays, types.Array) and arrays.layout == "C":
        return lambda arrays: carray(_pointer(arrays.ctypes), arrays.shape)
    if isinstance(arrays, types.BaseTuple) and len(arrays):
        return lambda arrays: (borrow(arrays[0]),) + borrow(arrays[1:])  # noqa: RUF005
    return lambda arrays: arrays


@intrinsic
def _pointer(_, ctypes):
    kind = types.CPointer(ctypes.dtype)
    return kind(kind), lambda context, builder, signature, args: args[0]
