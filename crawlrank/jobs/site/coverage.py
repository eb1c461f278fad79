"""Whether a crawl saw the whole site, and so what can be claimed about it."""

from typing import NamedTuple

from crawlrank.config.errors import CrawlrankError
from crawlrank.config.wording import counted
from crawlrank.jobs.site.broken_links import is_broken
from crawlrank.storage.codes import State
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import audits
from crawlrank.storage.queries.seeds import seed_outcomes

# The states of URLs that the crawl would have fetched, had it been given the time or the leave.
UNVISITED = {
    State.QUEUED: "still queued",
    State.TOO_DEEP: "beyond --max-depth",
    State.HOST_BUDGET: "beyond --max-pages-per-host",
    State.EXCLUDED: "left out by --include or --exclude",
    State.UNSEEN: "not in the imported archive",
}
# Those that the site itself keeps from any crawl. Most sites have some, so they leave it whole.
_HIDDEN = {
    State.NOFOLLOW: "to which only nofollow links lead",
    State.ROBOTS: "that robots.txt disallows",
    State.ACTION: "whose links would act",
}


class Coverage(NamedTuple):
    gaps: list[str]  # such as "12 URLs still queued"
    unchecked: str  # such as "1 URL that robots.txt disallows"
    is_finished: bool  # another run would find no further links

    @property
    def is_partial(self) -> bool:
        return bool(self.gaps)

    def __str__(self) -> str:
        return f"the crawl is partial: {', '.join(self.gaps)}" if self.gaps else ""


def coverage(db: Connection) -> Coverage:
    states = audits.count_states(db)
    gaps = [(states.get(state, 0), why) for state, why in UNVISITED.items()]
    gaps.append((states.get(State.TO_CHECK, 0), "on other sites still to check"))
    stale, failed = audits.count_due(db)
    gaps += [(stale, "still to refresh"), (failed, "to try again")]
    gaps = [(count, f"{counted(count, 'URL')} {why}") for count, why in gaps]
    unread = audits.count_unread_sitemaps(db)
    gaps.append((unread, f"{counted(unread, 'sitemap')} still to read"))
    hidden = [
        f"{counted(states[state], 'URL')} {why}"
        for state, why in _HIDDEN.items()
        if state in states
    ]
    if states.keys() & {State.CHECKED, State.CHECK_FAILED} and (unsure := _count_unsure(db)):
        hidden.append(f"{counted(unsure, 'URL')} on other sites that gave no clear answer")
    is_finished = State.QUEUED not in states and not stale
    return Coverage([gap for count, gap in gaps if count], " and ".join(hidden), is_finished)


def _count_unsure(db: Connection) -> int:
    checks = audits.count_checks(db)
    return sum(n for status, cause, n in checks if not is_broken(status, cause, external=True))


def require_pages(db: Connection) -> None:
    """An audit of nothing would pass any check."""
    if not audits.has_pages(db):
        causes = (f" ({seed['url']}: {seed['outcome']})" for seed in seed_outcomes(db))
        raise CrawlrankError(f"no page was fetched, so there is nothing to audit{next(causes, '')}")
