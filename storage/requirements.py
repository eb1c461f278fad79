"""What crawlrank needs of the SQLite that Python was built with."""

import sqlite3
from contextlib import closing
from functools import cache

from crawlrank.config.errors import CrawlrankError

_OLDEST = (3, 35, 0)  # ON CONFLICT without a target
_PROBES = {"FTS5": "SELECT fts5_source_id()", "JSON": "SELECT json('0')"}


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST:
        found = ".".join(map(str, sqlite3.sqlite_version_info))
    elif missing := _missing_extensions():
        found = f"one without {' or '.join(missing)}"
    else:
        return
    raise CrawlrankError(
        f"crawlrank needs SQLite {_OLDEST[0]}.{_OLDEST[1]} or later with {' and '.join(_PROBES)}, "
        f"and this Python has {found}: use a Python with a newer SQLite, such as uv's or conda's"
    )


@cache
def _missing_extensions() -> list[str]:
    missing = []
    with closing(sqlite3.connect(":memory:")) as db:
        for name, probe in _PROBES.items():
            try:
                db.execute(probe)
            except sqlite3.OperationalError:
                missing.append(name)
    return missing
