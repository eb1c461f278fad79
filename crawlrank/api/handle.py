"""What the methods of `Database` share: the file, and checks of common arguments."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Self

from crawlrank.config.errors import UsageError
from crawlrank.jobs.lookup import require_scores
from crawlrank.storage.database import Connection, connect, transaction
from crawlrank.storage.queries import freshness

log = logging.getLogger(__name__)

Names = str | Iterable[str]


class Handle:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._caveat: str | None = None
        with connect(self.path, sharded=True) as db:
            self._warn_unless_done(db)

    def __repr__(self) -> str:
        return f"crawlrank.open({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    @contextmanager
    def _ranked(self, *, required: bool = True) -> Iterator[Connection]:
        with connect(self.path) as db, transaction(db, "DEFERRED"):
            self._warn_unless_done(db)
            if required:
                require_scores(db)
            yield db

    def _warn_unless_done(self, db: Connection) -> None:
        """Says how the last crawl ended, unless this handle has said so already."""
        said, self._caveat = self._caveat, freshness.caveat(db)
        if self._caveat not in (None, said):
            log.warning("%s: %s", self.path, self._caveat)


def listed(names: Names) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]


def row_limit(n: int) -> int:
    if not isinstance(n, Integral) or n < 0:
        raise UsageError("-n must be 0 (all rows) or more")
    return min(int(n), 2**31 - 1)
