"""The hreflang alternates that sitemaps name."""

from collections.abc import Sequence

from crawlrank.storage.bulk import Column, insert_columns
from crawlrank.storage.database import Connection, touch_graph


def next_round(db: Connection) -> int:
    return int(db.execute("SELECT ifnull(max(round), 0) + 1 FROM sitemap_hreflangs").fetchone()[0])


def write(
    db: Connection, sources: Column, langs: Sequence[str], targets: Column, round_: int
) -> None:
    insert_columns(
        db, "REPLACE INTO sitemap_hreflangs", sources, langs, targets, row=f"(?, ?, ?, {round_:d})"
    )


def drop_older(db: Connection, round_: int) -> None:
    if db.execute("DELETE FROM sitemap_hreflangs WHERE round < ?", (round_,)).rowcount:
        touch_graph(db)
