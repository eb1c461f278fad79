"""The one way in which this project compiles a function."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# In a kernel: a 64-bit integer. Numba would compile a callee anew for a literal or another width.
wide = cast(Callable[[Any], int], np.int64)


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile with Numba, release the GIL, and cache the machine code on disk.

    Numba notices a change only in the kernel's own file, so a kernel calls no kernel and reads
    no constant from another module.
    """

    def compile_lazily(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # neither the install nor the user's cache folder can be written
            return cast(F, numba.njit(**settings)(function))

    return compile_lazily


class _Notice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].__module__.startswith("crawlrank"):
            self.given = True
            logging.getLogger(__name__).info("compiling for this machine; later runs skip this")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
