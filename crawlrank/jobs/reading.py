"""Opening a file for a job that only reads, with a warning if its last crawl was not done."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawlrank.jobs.lookup import require_scores
from crawlrank.storage.database import Connection, connect, transaction
from crawlrank.storage.queries import freshness

log = logging.getLogger(__name__)


class Reader:
    """It holds no connection, and remembers only the warning that it gave last."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._caveat: str | None = None
        with connect(path, sharded=True) as db:
            self.warn_unless_done(db)

    @contextmanager
    def snapshot(self, *, ranked: bool = False, sharded: bool = False) -> Iterator[Connection]:
        """With `ranked`, the file must have scores."""
        with connect(self.path, sharded=sharded) as db, transaction(db, "DEFERRED"):
            self.warn_unless_done(db)
            if ranked:
                require_scores(db)
            yield db

    def warn_unless_done(self, db: Connection) -> None:
        said, self._caveat = self._caveat, freshness.caveat(db)
        if self._caveat not in (None, said):
            log.warning("%s: %s", self.path, self._caveat)
