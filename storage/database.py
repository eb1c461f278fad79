"""Opening, creating and migrating the file, and taking turns at writing to it."""

import json
import os
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage import schema
from crawlrank.storage.requirements import require_sqlite
from crawlrank.storage.waiting import WaitingConnection

Connection = sqlite3.Connection

# For the tables of scores, which also hold the rows of a ranking that is being written or deleted.
IS_PUBLISHED = "generation = (SELECT value FROM meta WHERE key = 'generation')"
_MARKS = ("application_id", "user_version")  # these are read without parsing the schema


@contextmanager
def connect(path: Path, *, create: bool = False, sharded: bool = False) -> Iterator[Connection]:
    """A connection in autocommit mode to a crawlrank database in the current format.

    The files of a crawl on a cluster do not hold all its pages, so they open only with `sharded`.
    """
    require_sqlite()
    with explained(path):
        version = _version(path) if path.exists() else 0
        if version == 0 and not create:
            problem = "is empty" if path.exists() else "does not exist"
            raise CrawlrankError(f"{path} {problem}; `crawl` and `import` create a database")
        if create:
            require_writable(path)
        is_old = version < len(schema.MIGRATIONS)
        is_copied = is_old and not is_writable(path)
        opened = _private_copy(path) if is_copied else open_file(path, "rwc" if create else "rw")
        with closing(opened) as db:
            if is_old:
                _migrate(db)
            db.execute(f"PRAGMA query_only = {is_copied}")
            # In WAL mode this can lose the last commits to a power cut, but never corrupts.
            db.execute("PRAGMA synchronous = NORMAL")
            if not sharded:
                require_whole(db, path)
            yield db


def require_whole(db: Connection, path: Path) -> None:
    if get_meta(db, "cluster"):
        raise CrawlrankError(
            f"the pages of {path} are in shards on a cluster: "
            f"run `crawlrank gather {shlex.quote(str(path))} OUT`, and use OUT"
        )
    if get_meta(db, "shard"):
        raise CrawlrankError(f"{path} is one shard of a crawl; `crawlrank gather` merges them")


def open_file(path: Path, mode: str) -> Connection:
    path = path.resolve()
    # WAL needs side files even to read, so a file that cannot be written is read as it stands.
    frozen = not is_writable(path) and not Path(f"{path}-wal").exists()
    return WaitingConnection(path, "immutable=1" if frozen else f"mode={mode}")


def is_writable(path: Path) -> bool:
    may_change = not path.exists() or os.access(path, os.W_OK)
    return may_change and os.access(path.resolve().parent, os.W_OK)


def require_writable(path: Path) -> None:
    folder = path.resolve().parent
    if path.is_dir():
        raise CrawlrankError(f"cannot write {path}: it is a folder")
    if not folder.is_dir():
        raise CrawlrankError(f"cannot write {path}: there is no folder {folder}")
    if not is_writable(path):
        raise CrawlrankError(f"cannot write {path}: permission denied")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Report a failure of the file, such as a full disk, as an error for the user."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
            raise
        raise CrawlrankError(f"{path}: {error}") from error


@contextmanager
def transaction(db: Connection, kind: str = "IMMEDIATE") -> Iterator[None]:
    """Write atomically, waiting for other writers. A DEFERRED one reads a single snapshot."""
    db.execute(f"BEGIN {kind}")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


def fold_log(db: Connection) -> bool:
    """Copy the log into the file. Returns False if a reader of an older state held some back."""
    _, frames, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return bool(copied == frames)


def get_meta(db: Connection, key: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    if row is None:
        return default
    return json.loads(row[0]) if isinstance(row[0], str) else row[0]


def set_meta(db: Connection, **entries: Any) -> None:
    """Numbers are stored as they are, so that views can read them; all else as JSON."""
    db.executemany(
        "REPLACE INTO meta VALUES (?, ?)",
        [(k, v if isinstance(v, int | float) else json.dumps(v)) for k, v in entries.items()],
    )


def touch_graph(db: Connection) -> None:
    """Note that something which ranking depends on has changed."""
    db.execute("UPDATE meta SET value = value + 1 WHERE key = 'revision'")


def _version(path: Path) -> int:
    """The file's format version, 0 if it holds nothing. Read-only, so a stranger is untouched."""
    stranger = CrawlrankError(f"{path} is not a crawlrank database")
    if not path.is_file():
        raise stranger
    try:
        with closing(open_file(path, "ro")) as db, transaction(db, "DEFERRED"):
            (owner,), (version,) = (db.execute(f"PRAGMA {name}").fetchone() for name in _MARKS)
            tables = not owner and db.execute("SELECT 1 FROM sqlite_master").fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_NOTADB":
            raise stranger from None
        raise
    # SQLite takes a file of one byte for an empty database.
    if owner != schema.APPLICATION_ID and (owner or version or tables or path.stat().st_size == 1):
        raise stranger
    if version > len(schema.MIGRATIONS):
        raise CrawlrankError(
            f"{path} was written by a newer crawlrank (format {version}; this one reads up to "
            f"{len(schema.MIGRATIONS)}): upgrade crawlrank"
        )
    return int(version)


def _private_copy(path: Path) -> Connection:
    """A temporary file, in which an old format can be migrated though the original is read-only."""
    copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    with closing(open_file(path, "ro")) as original:
        original.backup(copy)
    return copy


def _migrate(db: Connection) -> None:
    if db.execute("PRAGMA page_count").fetchone() == (0,):
        # Without a journal, a kill at this moment leaves nothing that a reader must roll back.
        db.execute("PRAGMA journal_mode = OFF")
    db.execute("PRAGMA journal_mode = WAL")
    with transaction(db):  # waits for other writers, which a script would not
        (version,) = db.execute("PRAGMA user_version").fetchone()  # another process may have won
        if version:
            schema.migrate(db, version)
    if not version:  # whoever creates a file holds its job's lock
        schema.create(db)
    fold_log(db)
