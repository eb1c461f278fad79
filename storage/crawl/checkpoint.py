"""A crawl's view of its file: batched writes behind it, and reads that see those writes."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawlrank.config import limits
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.crawl.batch import Batch, Fetch, read_fetch
from crawlrank.storage.database import Connection, connect, fold_log, transaction

# A crowded band means a shared template. A true duplicate also shares emptier ones.
_PAGES_PER_BAND = 4
_CACHED_URLS, _CACHED_KEYS = 30_000, 300_000
# The file without its log is never far behind, and that takes at most a twentieth of a core.
_SECONDS_BETWEEN_FOLDS, _REST_PER_FOLD = 1.0, 20
_TRIES_PER_FOLD = 5


class Checkpoint:
    """Commits run on a thread of their own, so that fetching goes on meanwhile."""

    def __init__(
        self,
        path: Path,
        reader: Connection,
        writer: Connection,
        log_keeper: Connection,
        thread: ThreadPoolExecutor,
    ) -> None:
        self.db = reader
        self.batch = Batch()
        self._writer = writer
        self._log_keeper, self._fold_at = log_keeper, 0.0
        self._thread = thread
        self._log = Path(f"{path.resolve()}-wal")
        self._syncing: Future[None] | None = None
        self._writing = Batch()
        self._commit: Future[None] | None = None
        # Two bounded shortcuts that spare a small crawl nearly all its reads.
        self._recent_urls: dict[int, tuple[str, int]] = {}
        has_bands = reader.execute("SELECT 1 FROM bands").fetchone()
        self._band_keys: set[int] | None = None if has_bands else set()  # all stored ones
        writer.execute("PRAGMA cache_size = -40000")

    def is_writing(self) -> bool:
        if self._commit and self._commit.done():
            self.wait()
        return self._commit is not None

    def start_commit(self) -> Future[None]:
        self.wait()
        self._writing, self.batch = self.batch, Batch()
        if len(self._recent_urls) < _CACHED_URLS:
            self._recent_urls |= self._writing.urls
        if self._band_keys is not None:
            self._band_keys.update(self._writing.bands)
            self._band_keys = self._band_keys if len(self._band_keys) < _CACHED_KEYS else None
        self._commit = self._thread.submit(self._write, self._writing)
        return self._commit

    def wait(self) -> None:
        """Let the commit under way finish. If it failed, this and every later call raises."""
        if self._commit:
            self._commit.result()
            self._commit, self._writing = None, Batch()

    def _write(self, batch: Batch) -> None:
        # Each commit touches pages all over a large file, so the writer seldom folds the log.
        (pages,) = self._writer.execute("PRAGMA page_count").fetchone()
        self._writer.execute(f"PRAGMA wal_autocheckpoint = {min(max(pages, 8000), 250_000)}")
        with transaction(self._writer):
            batch.write(self._writer)
        # Otherwise SQLite syncs the whole log at once, and holds up the crawl for seconds.
        if not self._syncing or self._syncing.done():
            self._syncing = self._thread.submit(self._sync_log)

    def _sync_log(self) -> None:
        with suppress(OSError), self._log.open("rb") as file:  # SQLite holds no lock on this file
            os.fsync(file)
        if time.monotonic() < self._fold_at:
            return
        started = time.thread_time()
        with suppress(sqlite3.OperationalError):  # as on a full disk; the log still has it all
            for _ in range(_TRIES_PER_FOLD):
                if fold_log(self._log_keeper):
                    break
                time.sleep(0.01)  # the crawl's own reads are short
        rest = max(_SECONDS_BETWEEN_FOLDS, _REST_PER_FOLD * (time.thread_time() - started))
        self._fold_at = time.monotonic() + rest

    def url(self, page: int) -> str:
        if row := self._recent_urls.pop(page, None):
            return row[0]
        if row := self.batch.urls.get(page) or self._writing.urls.get(page):
            return row[0]
        return str(self._stored("urls", "url", page))

    def urls(self, pages: NDArray[np.int32]) -> Iterator[tuple[int, str]]:
        unwritten = self._writing.urls | self.batch.urls
        is_unwritten = pages >= min(unwritten, default=np.inf)
        yield from read_by_id(self.db, "urls", "url", pages[~is_unwritten])
        yield from ((page, unwritten[page][0]) for page in pages[is_unwritten].tolist())

    def fetch(self, page: int) -> Fetch | None:
        for batch in (self.batch, self._writing):
            if page in batch.fetches or page in batch.outdated:  # outdated alone means revoked
                return batch.fetches.get(page)
        return read_fetch(self.db, page)

    def redirect_chain(self, fetch: Fetch) -> Iterator[Fetch]:
        """The fetch and those that its redirects lead to, as far as they are stored and allowed."""
        yield fetch
        for _ in range(limits.REDIRECTS):
            if not fetch.redirect_to or not (following := self.fetch(fetch.redirect_to)):
                return
            fetch = following
            yield fetch

    def text(self, page: int) -> bytes:
        text: str | bytes = self._content("texts", "text", page) or b""
        return text.encode() if isinstance(text, str) else text

    def signature(self, page: int) -> bytes | None:
        signature: bytes | None = self._content("signatures", "signature", page)
        return signature

    def is_copy(self, page: int) -> bool:
        return self._stored("copies", "original", page) is not None

    def followed_targets(self, page: int) -> NDArray[np.int32]:
        """The targets of a page that an earlier run stored."""
        rows = self.db.execute(
            "SELECT target FROM edges WHERE source = ? AND flags & ?", (page, LinkFlag.FOLLOWED)
        )
        return np.array([target for (target,) in rows], dtype=np.int32)

    def pages_in_bands(self, keys: Sequence[int]) -> set[int]:
        stored = keys if self._band_keys is None else [*self._band_keys.intersection(keys)]
        rows = self.db.execute(_band_query(len(stored)), stored) if stored else ()
        pages = {page for (page,) in rows}
        for bands in (self.batch.bands, self._writing.bands):
            for key in bands.keys() & keys:
                pages.update(bands[key][:_PAGES_PER_BAND])
        return pages

    def _content(self, table: str, column: str, page: int) -> Any:
        for batch in (self.batch, self._writing):
            if page in batch.contents:
                return getattr(batch.contents[page].document, column)
            if page in batch.outdated:
                return None
        return self._stored(table, column, page)

    def _stored(self, table: str, column: str, page: int) -> Any:
        row = self.db.execute(f"SELECT {column} FROM {table} WHERE id = ?", (page,)).fetchone()
        return row[0] if row else None


@cache
def _band_query(keys: int) -> str:
    one = f"SELECT * FROM (SELECT page FROM bands WHERE key = ? LIMIT {_PAGES_PER_BAND})"
    return " UNION ALL ".join([one] * keys)


@contextmanager
def open_checkpoint(path: Path, *, shard: bool = False) -> Iterator[Checkpoint]:
    with (
        connect(path, create=True, sharded=shard) as writer,
        connect(path, sharded=shard) as reader,
        connect(path, sharded=shard) as log_keeper,
        ThreadPoolExecutor(2) as thread,
    ):
        if shard:  # other shards act on what it has committed, so no power cut may undo that
            writer.execute("PRAGMA synchronous = FULL")
        yield Checkpoint(path, reader, writer, log_keeper, thread)
