"""The audit, arranged and worded for someone who has to act on it."""

from dataclasses import dataclass
from typing import NamedTuple

from crawlrank.config.wording import counted
from crawlrank.jobs.audit.job import Audit
from crawlrank.jobs.audit.kinds import KINDS
from crawlrank.storage.database import Connection
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.urls import find_page

_TOP_ROWS, _SOURCES_AT_THE_TOP, _SOURCES = 20, 50, 5
_HREFS_READ = 2000

NOT_PAGES = ("invalid_link", "trap")  # the kinds whose `url` is an href or a pattern


class Wording(NamedTuple):
    why: str = ""
    subject: str = "Page"  # the headings of the `url` and `source` columns
    source: str = ""
    is_link: bool = False
    stops_visitors: bool = False
    is_grouped: bool = False  # rows with the same detail stand together
    jargon: tuple[str, str] = ("", "")  # a phrase of the detail, and what to say instead


def _link(why: str, subject: str = "Links to", *, stops_visitors: bool = False) -> Wording:
    return Wording(why, subject, "Found on", is_link=True, stops_visitors=stops_visitors)


_WORDINGS = {
    "broken_link": _link("Visitors who click these get an error.", stops_visitors=True),
    "invalid_link": _link("These links lead nowhere.", "Written as", stops_visitors=True),
    "redirect_loop": _link("These addresses never arrive at a page.", stops_visitors=True),
    "soft_404": _link("These pages say “not found” but report success.", stops_visitors=True),
    "redirect_chain": _link("These links pass through several redirects."),
    "redirect_link": _link("These links name an address that has moved."),
    "noindex_link": _link("Rank flows to pages that search engines are told to leave out."),
    "blocked_link": _link("Rank flows to pages that search engines may not read."),
    "bad_canonical": Wording("These pages send search engines to the wrong main version."),
    "duplicate": Wording(
        "These pages repeat another's text, and compete with it in search.",
        "Copy",
        "Original",
        jargon=("the source", "the original"),
    ),
    "orphan": Wording("No one can click their way to these pages."),
    "dead_end": Wording("These pages link to no other page of the site."),
    "deep_page": Wording(
        "These pages take many clicks to reach, so few visitors get there.",
        jargon=("a seed", "the start page"),
    ),
    "bad_hreflang": Wording(
        "Search engines ignore language links that do not go both ways.", "Translation", "Named by"
    ),
    "bad_sitemap_entry": Wording("The sitemap offers pages that cannot appear in search."),
    "missing_title": Wording("Search results and browser tabs have no name for these pages."),
    "duplicate_title": Wording(
        "Pages with the same title look alike in search results.", is_grouped=True
    ),
    "empty_without_js": Wording("To a crawler that runs no scripts, these pages are blank."),
    "trap": Wording("Crawlers waste their time on endless addresses.", "Pattern", "Entered from"),
}


@dataclass(frozen=True)
class Problem:
    kind: str
    title: str
    advice: str
    wording: Wording
    findings: int
    urls: int
    impact: float

    @property
    def names_no_page(self) -> bool:
        return self.kind in NOT_PAGES

    @property
    def extent(self) -> str:
        if self.wording.is_link:
            targets = f" to {counted(self.urls, 'URL')}" * (self.urls < self.findings)
            return counted(self.findings, "link") + targets
        return counted(self.urls, "trap" if self.kind == "trap" else "page")


def list_problems(audit: Audit) -> list[Problem]:
    """First what stops visitors, however little rank it costs. Then by the rank at stake."""
    problems = map(_problem, audit.by_kind())
    return sorted(problems, key=lambda problem: not problem.wording.stops_visitors)


def _problem(row: Row) -> Problem:
    kind, totals = row["kind"], (row["findings"], row["urls"], row["impact"])
    wording = _WORDINGS.get(kind, Wording(source="Source"))
    return Problem(kind, KINDS[kind].title, KINDS[kind].advice, wording, *totals)


def problem_rows(
    db: Connection, audit: Audit, problem: Problem, limit: int, offset: int = 0
) -> list[Row]:
    """A row for each URL, with its `sources`: the findings of the strongest pages that name it."""
    rows = audit.by_url([problem.kind], offset + limit)[offset:]
    strongest = audit.findings([problem.kind], _HREFS_READ) if problem.names_no_page else []
    for place, row in enumerate(rows):
        most = _SOURCES_AT_THE_TOP if place < _TOP_ROWS else _SOURCES
        found = strongest
        if problem.wording.source and not problem.names_no_page:
            found = audit.findings([problem.kind], 2 * most, find_page(db, row["url"]))
        named = [finding for finding in found if finding["url"] == row["url"]][:most]
        row["sources"] = [one for one in named or [{**row, "anchor": None}] if one["source"]]
        row["detail"] = row["detail"].replace(*problem.wording.jargon, 1)
    if problem.wording.is_grouped:
        places: dict[str, int] = {}
        rows.sort(key=lambda row: places.setdefault(row["detail"], len(places)))
    return rows
