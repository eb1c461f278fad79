"""Bringing a file to the current format, which `PRAGMA user_version` records."""

import sqlite3
from pathlib import Path

from crawlrank.storage.document import LATER_PUBLIC

APPLICATION_ID = int.from_bytes(b"CrRk")
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*.sql"))
_PAGES_VIEW = Path(__file__).with_name("migrations") / "pages.sql"


def create(db: sqlite3.Connection) -> None:
    """Fill an empty file. This spares every first crawl the import of sqlite-utils."""
    scripts = "\n".join(map(_read, MIGRATIONS))
    db.executescript(f"BEGIN IMMEDIATE; {scripts} {_last_step()} COMMIT")


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Call this inside a transaction."""
    from sqlite_utils import Database, Migrations  # slow, as it imports pandas if that is there

    migrations = Migrations("crawlrank")
    for script in MIGRATIONS[version:]:
        migrations(name=script.stem)(lambda file, script=script: file.executescript(_read(script)))
    file = Database(db, recursive_triggers=False, execute_plugins=False)
    migrations.apply(file)
    file.executescript(_last_step())


def _last_step() -> str:
    view = _read(_PAGES_VIEW).format(later="".join(f", fetches.{name}" for name in LATER_PUBLIC))
    marks = f"PRAGMA application_id = {APPLICATION_ID};\nPRAGMA user_version = {len(MIGRATIONS)};\n"
    return view + marks


def _read(script: Path) -> str:
    return script.read_text(encoding="utf-8")
