"""Writing a file so that it appears whole, or not at all."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from crawlrank.config.errors import CrawlrankError

_SQLITE = b"SQLite format 3\0"


@contextmanager
def written_whole(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        partial = target.with_name(f".{target.name}.partial")
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:  # no fault, if the reader of standard output has seen enough
        raise
    except OSError as error:
        raise CrawlrankError(f"cannot write {path}: {error.strerror}") from None


def is_database(path: Path) -> bool:
    """Whether writing here would destroy an SQLite file, or the log beside one."""
    main = Path(re.sub(r"-(wal|shm|journal)$", "", str(path)))
    if not (os.path.isfile(main) and os.access(main, os.R_OK)):  # noqa: PTH113 (never raises)
        return False
    with main.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
