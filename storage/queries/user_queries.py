"""A user's own query, whose rows are read as they are asked for."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.database import connect, open_file, require_whole
from crawlrank.storage.queries import head
from crawlrank.storage.queries.listing import Listing, Parameters


class Rows(NamedTuple):
    columns: list[str]
    cells: Iterator[tuple[Any, ...]]


@contextmanager
def user_query(path: Path, query: str, parameters: Parameters, limit: int) -> Iterator[Rows]:
    with connect(path, sharded=True) as db:  # closes last, and tidies SQLite's side files
        if head.cluster_of(db) and head.needs_shards(db, query, parameters):
            require_whole(db, path)
        (is_copy,) = db.execute("PRAGMA query_only").fetchone()  # of an old, read-only file
        with nullcontext(db) if is_copy else closing(open_file(path, "ro")) as reader:
            reader.set_authorizer(_refuse_other_files)
            reader.set_progress_handler(lambda: 0, 100_000)  # lets Ctrl-C through
            with _explained(sqlite3.Error, UnicodeError, OverflowError):
                cursor = reader.execute(query, parameters)
            names = Listing((column[0] for column in cursor.description or ()), ()).columns
            with _explained(sqlite3.Error), closing(cursor):
                yield Rows(names, islice(cursor, limit or None))


def _refuse_other_files(action: int, *_: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


@contextmanager
def _explained(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_INTERRUPT":
            raise KeyboardInterrupt from None
        cause = "`sql` only reads" if name in ("SQLITE_READONLY", "SQLITE_AUTH") else error
        raise CrawlrankError(f"the query failed: {cause}") from None
