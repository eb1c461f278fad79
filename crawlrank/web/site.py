"""What every page says of the crawl as a whole."""

from dataclasses import dataclass
from datetime import datetime

from crawlrank.api.site.coverage import coverage
from crawlrank.config.wording import counted
from crawlrank.crawler.urls import host_of
from crawlrank.storage import overview, reports
from crawlrank.storage.database import Connection, get_meta
from crawlrank.web.text import shortened

_HOSTS_NAMED = 3


@dataclass(frozen=True)
class Site:
    name: str
    home: str | None = None  # the origin to leave out of URLs, where there is only one
    subtitle: str = ""
    notices: tuple[str, ...] = ()


def describe_site(db: Connection, title: str | None = None) -> Site:
    """The name never comes from the file, whose path is nobody else's business."""
    origins = overview.origins(db, _HOSTS_NAMED + 1)
    hosts = ", ".join(dict.fromkeys(map(host_of, origins[:_HOSTS_NAMED])))
    name = hosts + " and others" * (len(origins) > _HOSTS_NAMED) or "Link graph"
    gathered = ""
    if run := overview.last_gathering(db):
        day = datetime.fromisoformat(run["at"])
        gathered = (
            f"{'Imported' if run['kind'] == 'import' else 'Crawled'} on {day.day} {day:%B %Y}"
        )

    notices = []
    if failed := [seed for seed in reports.seed_outcomes(db) if seed["problem"]]:
        first = f"{shortened(failed[0]['url'], 100)} ({shortened(failed[0]['problem'], 200)})"
        others = f", nor from {counted(len(failed) - 1, 'other URL')}" * (len(failed) > 1)
        notices.append(f"The crawl could not start from {first}{others}.")
    seen = coverage(db)
    if gaps := seen.gaps:
        notices.append(f"This crawl is partial ({', '.join(gaps)}). There may be more to find.")
    if seen.unchecked:
        notices.append(f"The crawl did not check {seen.unchecked}.")
    if not (basis := get_meta(db, "rank_basis")):
        notices.append("The pages are not ranked yet. `crawlrank rank` adds scores and pictures.")
    elif basis[0] != get_meta(db, "revision"):
        notices.append(
            "Pages have changed since they were ranked, so the scores and pictures are out of"
            " date. `crawlrank rank` renews them."
        )
    home = origins[0] if len(origins) == 1 else None
    about = name if title else shortened(overview.start_title(db) or "", 80)
    return Site(title or name, home, " · ".join(filter(None, (about, gathered))), tuple(notices))
