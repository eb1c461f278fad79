"""Whether a crawl saw the whole site, and so what can be claimed about it."""

from typing import NamedTuple

from crawlrank.config.wording import counted
from crawlrank.storage import audits
from crawlrank.storage.codes import State
from crawlrank.storage.database import Connection

# The states of URLs that the crawl would have fetched, had it been given the time or the leave.
UNVISITED = {
    State.QUEUED: "still queued",
    State.TOO_DEEP: "beyond --max-depth",
    State.HOST_BUDGET: "beyond --max-pages-per-host",
    State.EXCLUDED: "left out by --include or --exclude",
    State.UNSEEN: "not in the imported archive",
}


class Coverage(NamedTuple):
    gaps: list[str]  # such as "12 URLs still queued"

    @property
    def is_partial(self) -> bool:
        return bool(self.gaps)

    def __str__(self) -> str:
        return f"the crawl is partial: {', '.join(self.gaps)}" if self.gaps else ""


def coverage(db: Connection) -> Coverage:
    states = audits.count_states(db)
    gaps = [(states.get(state, 0), why) for state, why in UNVISITED.items()]
    gaps.append((states.get(State.TO_CHECK, 0), "on other sites still to check"))
    gaps.append((audits.count_due(db), "still to refresh"))
    gaps = [(count, f"{counted(count, 'URL')} {why}") for count, why in gaps]
    unread = audits.count_unread_sitemaps(db)
    gaps.append((unread, f"{counted(unread, 'sitemap')} still to read"))
    return Coverage([gap for count, gap in gaps if count])
