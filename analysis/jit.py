"""The one way in which this project compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile with Numba, release the GIL, and cache the machine code on disk.

    Numba notices a change only in the kernel's own file, so a kernel calls no kernel and reads
    no constant from another module.
    """

    def compile_lazily(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", **options}
        return cast(F, numba.njit(cache=True, **settings)(function))

    return compile_lazily
