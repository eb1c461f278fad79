"""The one way in which this project compiles a function."""

import logging
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import getfile, ismodule
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])

# In a kernel: a 64-bit integer. Numba would compile a callee anew for a literal or another width.
wide = cast(Callable[[Any], int], np.int64)


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile with Numba, release the GIL, and cache the machine code on disk."""

    def compile_lazily(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", **options}
        # Numba names its cache after the function and notices changes only in that one's file.
        function.__qualname__ += f"_{_imported_code(function.__module__):08x}"
        function.__qualname__ += "_checked" if numba.config.BOUNDSCHECK else ""
        compiled = numba.njit(**settings)(function)
        # A read-only install uses the user's cache folder. Without that too, each run compiles.
        with suppress(RuntimeError):
            compiled._cache = _QuickCache(function)
        return cast(F, compiled)

    return compile_lazily


def loop(function: F) -> F:
    """A short kernel that allocates nothing, and so needs no reference counts. It keeps the GIL,
    since getting that back from another thread would take longer than the work.
    """
    return kernel(_nrt=False, forceinline=True, nogil=False)(function)


@cache
def _imported_code(module: str) -> int:
    """A checksum of those of our modules from which this one takes kernels or constants."""
    values = vars(sys.modules[module]).values()
    names = {v.__name__ if ismodule(v) else getattr(v, "__module__", "") for v in values}
    ours = sorted(name for name in names if name.startswith("crawlrank.") and name != module)
    return zlib.crc32(b"".join(Path(getfile(sys.modules[name])).read_bytes() for name in ours))


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own first sets up its whole compiler, which adds half a second to every command."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Notice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].__module__.startswith("crawlrank"):
            self.given = True
            is_kept = isinstance(compilation.data["dispatcher"]._cache, _QuickCache)
            hint = "later runs skip this" if is_kept else "set NUMBA_CACHE_DIR to keep the result"
            logging.getLogger(__name__).info("compiling for this machine; " + hint)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
