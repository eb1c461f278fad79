"""The few folders by which a site is best summed up."""

from collections.abc import Iterator, Sequence

from crawlrank.jobs.tree import tree
from crawlrank.storage.database import Connection
from crawlrank.storage.queries.listing import Row
from crawlrank.web.charts import Bar
from crawlrank.web.text import brief_url

_FOLDERS_READ = 5000
_MOST_SECTIONS = 8
_TOO_LARGE = 0.45  # a folder with more of the pages or of the rank is shown by its parts
_TOO_SMALL = 0.005


def sections(db: Connection, pages: int, home: str | None) -> tuple[list[Row], list[Bar]]:
    """The largest folders, and bars that count each ranked page exactly once."""
    folders = sorted(tree(db, None, 0, _FOLDERS_READ), key=lambda row: -row["share"])
    is_whole = len(folders) < _FOLDERS_READ

    def weight(row: Row) -> float:
        return float(max(row["share"], row["pages"] / pages))

    def worth_showing(rows: Sequence[Row]) -> list[Row]:
        return [row for row in rows if row["pages"] > 1 and weight(row) >= _TOO_SMALL]

    def split(row: Row) -> Iterator[Bar]:
        folder = row["folder"]
        label = brief_url(folder, home)
        inside = [
            r for r in folders if r["level"] == row["level"] + 1 and r["folder"].startswith(folder)
        ]
        # A folder of one page is just how many sites write a page's address.
        is_split = weight(row) > _TOO_LARGE and worth_showing(inside)
        parts = [part for part in inside if is_split and part["pages"] > 1]
        for part in worth_showing(parts):
            yield from split(part)
        if parts:
            label = "Top-level pages" if label == "/" and is_whole else f"Other pages in {label}"
        if count := row["pages"] - sum(part["pages"] for part in parts):
            share = max(row["share"] - sum(part["share"] for part in parts), 0)
            yield Bar(label, count, count / pages, share, folder, tuple(p["folder"] for p in parts))

    roots = worth_showing([row for row in folders if not row["level"]])
    bars = [bar for root in roots for bar in split(root)]
    bars.sort(key=lambda bar: -max(bar.rank_share, bar.page_share))
    bars = sorted(bars[:_MOST_SECTIONS], key=lambda bar: -bar.rank_share)
    if rest := pages - sum(bar.pages for bar in bars):
        share = 1 - sum(bar.rank_share for bar in bars)
        bars.append(Bar("Everything else", rest, rest / pages, max(share, 0)))
    return folders, bars
