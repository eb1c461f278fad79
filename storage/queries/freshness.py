"""How the last crawl ended, when the stored pages were fetched, and which are current.

Every command asks these, so each is a look-up in an index. The view `not_current` decides which
pages no output may present as live.
"""

from collections.abc import Iterator
from typing import NamedTuple

from crawlrank.config.causes import Cause
from crawlrank.config.wording import counted
from crawlrank.storage.database import Connection, get_meta

ID_IS_CURRENT = "id NOT IN (SELECT id FROM not_current)"
URL_IS_CURRENT = "url NOT IN (SELECT url FROM not_current CROSS JOIN urls USING (id))"

_BUDGETS = ("page budget", "time budget")
_NOT_CURRENT = {
    Cause.FORBIDDEN: "now forbidden",
    Cause.LOGIN: "now behind a login",
    Cause.ROBOTS: "now disallowed by robots.txt",
    Cause.NO_PATH: "with no path any more",
}


class Ending(NamedTuple):
    """How a crawl or a refresh ended."""

    kind: str
    started_at: str
    outcome: str | None
    reason: str | None

    @property
    def is_done(self) -> bool:
        return self.outcome == "done"

    @property
    def fell_short(self) -> bool:
        """Whether it did less than the user asked. A budget is part of what was asked."""
        return self.outcome not in ("done", *_BUDGETS)

    def __str__(self) -> str:
        how = self.outcome or "is still running, or was killed"
        if self.outcome in _BUDGETS:
            how = f"stopped at its {self.outcome}"
        elif self.outcome in ("done", "incomplete", "interrupted"):
            how = f"was {self.outcome}" + f": {self.reason}" * bool(self.reason)
        return f"the last {self.kind}, begun {moment(self.started_at)}, {how.rstrip('.')}"


class Period(NamedTuple):
    first: str
    last: str

    def __str__(self) -> str:
        first, last = map(moment, self)
        return f"at {first}" if first == last else f"from {first} to {last}"


def moment(timestamp: str) -> str:
    return f"{timestamp[:16].replace('T', ' ')} UTC"


def last_ending(db: Connection) -> Ending | None:
    """None if the file holds no crawl. A run that fetched nothing mends no failed refresh."""
    query = """
        SELECT kind, started_at, outcome, reason,
            kind = 'crawl' AND outcome = 'done' AND json_extract(counts, '$.pages') = 0
        FROM runs WHERE kind IN ('crawl', 'refresh') ORDER BY id DESC"""
    idle = None
    for *row, is_idle in db.execute(query):
        ending = Ending(*row)
        if not is_idle:
            has_failed = ending.kind == "refresh" and (ending.outcome or "").startswith("failed")
            return ending if has_failed else idle or ending
        idle = idle or ending
    return idle


def fetch_period(db: Connection) -> Period | None:
    """When the oldest and the newest of the current pages were fetched."""
    is_date = "date(fetched_at, '+0 days') = substr(fetched_at, 1, 10)"  # an archive's may not be
    query = (
        f"SELECT fetched_at FROM fetches WHERE fetched_at > '1' AND {is_date} AND {ID_IS_CURRENT}"
    )
    ends = (db.execute(f"{query} ORDER BY 1 {way} LIMIT 1") for way in ("ASC", "DESC"))
    times = [time for end in ends for (time,) in end]
    return Period(min(times), max(times)) if times else None


def caveat(db: Connection) -> str | None:
    """What to tell the reader of any output, unless the last crawl was done."""
    if not (ending := last_ending(db)) or ending.is_done:
        return None
    # Where the pages are in shards, the file has their status.
    times = [value for section, _, value in get_meta(db, "findings", ()) if section == "fetched"]
    period = Period(min(times), max(times)) if times else fetch_period(db)
    return f"{ending}. The stored pages were fetched {period}" if period else str(ending)


def count_not_current(db: Connection) -> dict[str, int]:
    """By a few words on why, the most first."""
    rows = db.execute("SELECT cause, count(*) FROM not_current GROUP BY 1 ORDER BY 2 DESC, 1")
    return {_NOT_CURRENT[cause]: pages for cause, pages in rows}


def count_kept(db: Connection) -> int:
    """The pages that are kept after a fault that may pass. They count as current."""
    return int(db.execute(f"SELECT count(*) FROM kept_pages WHERE {ID_IS_CURRENT}").fetchone()[0])


def kept_notices(db: Connection) -> Iterator[str]:
    if counts := count_not_current(db):
        why = ", ".join(f"{pages:,} {words}" for words, pages in counts.items())
        yield f"not current any more: {counted(sum(counts.values()), 'stored page')} ({why})"
    if pages := count_kept(db):
        yield f"kept as fetched earlier, since the last request failed: {counted(pages, 'page')}"


def scores_are_stale(db: Connection, kind: str = "rank") -> bool:
    """Whether there are such scores, and the graph has changed since."""
    basis = get_meta(db, f"{kind}_basis")
    return bool(basis and basis[0] != get_meta(db, "revision"))
