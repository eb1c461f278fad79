"""What the driver copies from the shards, so that `status` and `top` need no cluster."""

import heapq
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from crawlrank.cluster.partition import Part
from crawlrank.cluster.shards import Shards
from crawlrank.crawler.urls import origin_of
from crawlrank.storage.codes import TOTAL_CASH
from crawlrank.storage.database import Connection, get_meta, set_meta, touch_graph, transaction
from crawlrank.storage.queries.head import TOP_ROWS
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.rankings import read_top
from crawlrank.storage.queries.seeds import seed_outcomes
from crawlrank.storage.queries.status import MOST_DETAILS, StatusRow, status_of_pages
from crawlrank.storage.queries.urls import Answers, read_answers
from crawlrank.storage.runs import timestamp
from crawlrank.storage.shards.catalog import write_top

_SECTIONS = ("pages", "fetched", "links", "skipped", "status", "problem", "sitemap", "trap", "seed")
_WHOLE_SECTIONS = ("pages", "links", "seed")


def look_up(shards: Shards, urls: Iterable[str]) -> Answers:
    by_owner = defaultdict(list)
    for url in urls:
        by_owner[Part(0, shards.count).owner(origin_of(url))].append(url)
    calls = {n: shards.actors[n].call("ask", read_answers, own) for n, own in by_owner.items()}
    return {url: answer for found in shards.results(calls) for url, answer in found.items()}


def save_status(db: Connection, shards: Shards) -> float:
    """Returns the processor time that this cost the busiest process."""
    started = time.thread_time()
    parts, costs = zip(*shards.ask(_status_of_shard), strict=True)
    seeds = list(seed_outcomes(db, lambda urls: look_up(shards, urls)))
    rows = _add_up([list(status_of_pages(db, seeds)), *parts])
    for number, part in enumerate(parts):
        counts = {name: value for section, name, value in part if section == "pages"}
        state = f"{counts['fetched']:,} fetched, {counts['queued']:,} queued"
        rows.append(("shard", str(number), f"{shards.locations[number].node}: {state}"))
    set_meta(db, findings=[*rows, ("shard", "as of", timestamp())])
    note_changes(db, shards)
    return float(max(*costs, time.thread_time() - started))


def note_changes(db: Connection, shards: Shards) -> None:
    """If any shard's graph has changed, the scores are out of date."""
    revisions = shards.ask(get_meta, "revision")
    with transaction(db):
        if revisions != get_meta(db, "shard_revisions"):
            set_meta(db, shard_revisions=revisions)
            touch_graph(db)


def save_top_by_opic(db: Connection, shards: Shards) -> None:
    # Each shard's total counts all the cash that its own virtual page does not hold.
    totals = shards.ask(get_meta, "opic_total")
    whole = sum(total - TOTAL_CASH for total in totals) + TOTAL_CASH
    parts = shards.ask(read_top, "opic", None, TOP_ROWS)
    for rows, total in zip(parts, totals, strict=True):
        for row in rows:
            row["opic"] *= total / whole
    with transaction(db):
        write_top(db, "opic", 0, _best(parts, "opic"))


def merged_top(shards: Shards, by: str, topic: str | None = None) -> list[Row]:
    return _best(shards.ask(read_top, by, topic, TOP_ROWS), "score" if topic else by)


def _best(parts: Iterable[list[Row]], column: str) -> list[Row]:
    rows = (row for part in parts for row in part)
    return heapq.nsmallest(TOP_ROWS, rows, key=lambda row: (-(row[column] or 0), row["url"]))


def _status_of_shard(db: Connection) -> tuple[list[StatusRow], float]:
    started = time.thread_time()
    with transaction(db, "DEFERRED"):
        return list(status_of_pages(db, ())), time.thread_time() - started


def _add_up(parts: Iterable[list[StatusRow]]) -> list[StatusRow]:
    sections: dict[str, dict[str, Any]] = {section: {} for section in _SECTIONS}
    for section, name, value in (row for part in parts for row in part):
        values = sections.setdefault(section, {})
        if section == "fetched" and name in values:
            value = (min if name == "first" else max)(value, values[name])
        values[name] = values.get(name, 0) + value if isinstance(value, int) else value
    rows: list[StatusRow] = []
    for section, values in sections.items():
        items = list(values.items())
        if section not in _WHOLE_SECTIONS:
            items.sort(key=lambda item: -item[1] if isinstance(item[1], int) else -float("inf"))
            del items[MOST_DETAILS:]
        rows += [(section, *item) for item in items]
    return rows
