"""The report's one page, which is also the first of the live ones."""

from collections import defaultdict
from collections.abc import Iterator
from http.client import responses
from typing import Any

from crawlrank.jobs.audit.job import Audit
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import overview
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.status import read_status
from crawlrank.web import charts, link_map
from crawlrank.web.changes import changes
from crawlrank.web.problems import list_problems, problem_rows
from crawlrank.web.rendering import render
from crawlrank.web.sections import sections
from crawlrank.web.site import Site, describe_site
from crawlrank.web.suggestions import suggestion_values

_REPORT_ROWS, _LIVE_ROWS = 500, 50  # in each table
_MOST_BYTES = 4_500_000


def report_page(db: Connection, title: str | None, *, suggest: bool) -> str:
    return overview_page(db, describe_site(db, title), Audit(db), suggest=suggest)


def overview_page(
    db: Connection, site: Site, audit: Audit, *, live: bool = False, suggest: bool = False
) -> str:
    """Call this inside a transaction."""
    rows = _LIVE_ROWS if live else _REPORT_ROWS
    status: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for row in read_status(db):
        status[row["section"]][row["name"]] = row["value"]
    problems = list_problems(audit)
    best = [
        page
        for page in overview.list_pages(db, rows, only_current=True)
        if page["pagerank"] is not None
    ]
    values = {
        "site": site,
        "status": status,
        "outcomes": list(_outcomes(status)),
        "problems": problems,
        "findings": {problem.kind: problem_rows(db, audit, problem, rows) for problem in problems},
        "changes": changes(db),
        "suggestions": suggest and suggestion_values(db, None),
        "best": best,
        **(_pictures(db, site, best) if best else {}),
    }
    while True:  # long URLs can make rows many times their usual size
        html = render("overview.html", live=live, rows=rows, **values)
        if len(html.encode()) <= _MOST_BYTES or rows == 1:
            return html
        rows //= 2


def _outcomes(status: dict[str, dict[str, Any]]) -> Iterator[tuple[str, int]]:
    for code, count in status["status"].items():
        yield f"Answered {code} {responses.get(int(code), '')}", count
    for name, state in (
        ("Kept as fetched earlier", "kept after a fault"),
        ("No usable answer", "failed"),
        ("Still to fetch", "queued"),
    ):
        if status["pages"][state]:
            yield name, status["pages"][state]
    for why, count in status["not current"].items():
        yield f"Not current: {why}", count
    for reason, count in status["skipped"].items():
        yield f"Skipped: {reason}", count


def _pictures(db: Connection, site: Site, best: list[Row]) -> dict[str, Any]:
    ranked = overview.ranked_pages(db)
    folders, bars = sections(db, len(ranked.pagerank), site.home)
    return {
        "sections": bars,
        "folders": folders,
        "concentration": charts.concentration_bars(ranked),
        "depths": charts.depth_bars(ranked),
        "near_share": charts.share_within(ranked),
        "curve": charts.rank_curve(ranked),
        "drawings": link_map.draw(db, best, bars, site.home),
    }
