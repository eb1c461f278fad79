"""Where a module's machine code is kept.

Numba notices a change only in a kernel's own file, though constants and callees from other files
are compiled in too. So each module gets a folder that is named after all the source it can reach.
"""

import os
import re
import shutil
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from inspect import getfile
from itertools import product
from pathlib import Path

import numba
import numpy as np

# Parsing the files would slow every start.
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) )?import (\([^)]*|.*)")


@cache
def folder_for(module: str) -> Path | None:
    """None without source or a place to write. Removes what was compiled from other source."""
    if not _read(module)[0]:
        return None
    file = Path(getfile(sys.modules[module]))
    users = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "numba")
    name = f"{file.stem}-{zlib.crc32(bytes(file)):08x}"  # several installs may share a place
    for place in filter(None, (numba.config.CACHE_DIR, file.with_name("__pycache__"), users)):
        with suppress(OSError, RuntimeError):  # the latter for a user without a home
            current = Path(place, name, _key(module)).expanduser()
            folder = current / ("checked" if numba.config.BOUNDSCHECK else "unchecked")
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            for outdated in set(current.parent.iterdir()) - {current}:
                shutil.rmtree(outdated, ignore_errors=True)
            return folder
    return None


def _key(module: str) -> str:
    """A checksum of the module, of what it imports from its own package, and so on from there."""
    reached, checksum = [module], zlib.crc32(np.__version__.encode())
    for name in reached:
        source, imports = _read(name)
        checksum = zlib.crc32(source, checksum)
        reached += [other for other in imports if other not in reached]
    return f"{checksum:08x}"


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """Its source, and the names in its package that it imports. Not all of those are modules."""
    top, *parts = module.split(".")
    roots = getattr(sys.modules.get(top), "__path__", ())
    packages = {".py": module.rpartition(".")[0], "/__init__.py": module}
    for root, (ending, package) in product(roots, packages.items()):
        with suppress(FileNotFoundError, NotADirectoryError):
            source, names = Path("/".join([root, *parts]) + ending).read_bytes(), []
            for origin, listed in _IMPORT.findall("\n" + source.decode()):
                prefix = origin and resolve_name(origin, package) + "."
                names += [prefix[:-1], *(prefix + word for word in re.findall(r"[\w.]+", listed))]
            return source, [name for name in names if name.partition(".")[0] == top]
    return b"", []
