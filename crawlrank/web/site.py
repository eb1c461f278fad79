"""What every page says of the crawl as a whole."""

from dataclasses import dataclass
from datetime import date

from crawlrank.config.wording import counted
from crawlrank.crawler.urls import host_of
from crawlrank.jobs.site.coverage import coverage
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import freshness, overview
from crawlrank.storage.queries.seeds import seed_outcomes
from crawlrank.web.text import shortened

_HOSTS_NAMED = 3


@dataclass(frozen=True)
class Site:
    name: str
    home: str | None = None  # the origin to leave out of URLs, where there is only one
    subtitle: str = ""
    notices: tuple[str, ...] = ()
    caveat: str = ""  # how the last crawl ended, unless it was done


def describe_site(db: Connection, title: str | None = None) -> Site:
    """The name never comes from the file, whose path is nobody else's business."""
    origins = overview.origins(db, _HOSTS_NAMED + 1)
    hosts = ", ".join(dict.fromkeys(map(host_of, origins[:_HOSTS_NAMED])))
    name = hosts + " and others" * (len(origins) > _HOSTS_NAMED) or "Link graph"

    notices = []
    if failed := [seed for seed in seed_outcomes(db) if seed["problem"]]:
        first = f"{shortened(failed[0]['url'], 100)} ({shortened(failed[0]['problem'], 200)})"
        others = f", nor from {counted(len(failed) - 1, 'other URL')}" * (len(failed) > 1)
        notices.append(f"The crawl could not start from {first}{others}.")
    seen = coverage(db)
    if gaps := seen.gaps:
        notices.append(f"This crawl is partial ({', '.join(gaps)}). There may be more to find.")
    if seen.unchecked:
        notices.append(f"The crawl did not check {seen.unchecked}.")
    notices += [f"{notice}." for notice in freshness.kept_notices(db)]
    if not get_meta(db, "rank_basis"):
        notices.append("The pages are not ranked yet. `crawlrank rank` adds scores and pictures.")
    elif freshness.scores_are_stale(db):
        notices.append(
            "Pages have changed since they were ranked, so the scores and pictures are out of"
            " date. `crawlrank rank` renews them."
        )
    home = origins[0] if len(origins) == 1 else None
    about = name if title else shortened(overview.start_title(db) or "", 80)
    subtitle = " · ".join(filter(None, (about, _dated(db))))
    return Site(title or name, home, subtitle, tuple(notices), freshness.caveat(db) or "")


def _dated(db: Connection) -> str:
    if period := freshness.fetch_period(db):
        first, last = map(_day, period)
        return f"Crawled on {first}" if first == last else f"Crawled from {first} to {last}"
    imported = overview.newest_data(db)
    return f"Imported on {_day(imported)}" if imported else ""


def _day(timestamp: str) -> str:
    day = date.fromisoformat(timestamp[:10])
    return f"{day.day} {day:%B %Y}"
