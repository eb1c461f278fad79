"""A quicker start for Numba, in the processes that are ours alone."""

import sys
from inspect import currentframe
from pathlib import Path
from traceback import walk_stack

# Numba imports these if it can, which takes as long as the rest of its first cache load.
# Without them a kernel cannot use `np.dot` or `np.linalg`.
_OPTIONAL = {"cffi", "scipy", "scipy.linalg", "yaml"}


class _Finder:
    def find_spec(self, name: str, *_: object) -> None:
        if name not in _OPTIONAL or (name == "yaml" and Path(".numba_config.yaml").exists()):
            return
        callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        packages = (caller.partition(".")[0] for caller in callers if caller != __name__)
        if next((package for package in packages if "importlib" not in package), "") == "numba":
            raise ModuleNotFoundError(name=name)


def hide_optional_packages() -> None:
    """From Numba only: other code imports them as usual."""
    sys.meta_path.insert(0, _Finder())
