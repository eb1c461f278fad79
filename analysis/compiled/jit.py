"""The one way in which this project compiles a function."""

import logging
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from crawlrank.analysis.compiled.cache import folder_for

F = TypeVar("F", bound=Callable[..., Any])

# In a kernel: a 64-bit integer. Numba would compile a callee anew for a literal or another width.
wide = cast(Callable[[Any], int], np.int64)

_CONFIG_LOCK = threading.Lock()


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile with Numba, release the GIL, and cache the machine code on disk."""

    def compile_lazily(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", **options}
        with _CONFIG_LOCK:
            folder, users_choice = folder_for(function.__module__), numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(folder or users_choice)
            try:
                return cast(F, numba.njit(cache=bool(folder), **settings)(function))
            finally:
                numba.config.CACHE_DIR = users_choice

    return compile_lazily


def loop(function: F) -> F:
    """A short kernel, which is inlined into others. It keeps the GIL, since getting that back from
    another thread would take longer than the work.
    """
    return kernel(forceinline=True, nogil=False)(function)


class _Notice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("crawlrank."):
            self.given = True
            is_kept = folder_for(module)
            hint = "later runs skip this" if is_kept else "set NUMBA_CACHE_DIR to keep the result"
            logging.getLogger(__name__).info("compiling for this machine; " + hint)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
