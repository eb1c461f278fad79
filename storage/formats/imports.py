"""Writing other tools' data. Call all of this inside one transaction."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import count, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import id_limit, insert_columns, insert_rows
from crawlrank.storage.codes import NO_DEPTH, Flag, State
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.links import inlinks_indexed_afterwards, pack_links
from crawlrank.storage.database import Connection, set_meta, touch_graph
from crawlrank.storage.formats.edge_lists import EdgeList

_ROWS_PER_WRITE = 200_000


class Nodes:
    """Gives ids to labels, adding rows for those that the database lacks."""

    def __init__(self, db: Connection, origin_of: Callable[[str], str | None]) -> None:
        self._db, self._origin_of = db, origin_of
        self._hosts = {origin: host for host, origin, *_ in resume.read_hosts(db)}
        self._ids = defaultdict(
            count(id_limit(db)).__next__, db.execute("SELECT url, id FROM urls")
        )
        db.execute("PRAGMA cache_size = -64000")  # URLs and inlinks arrive in no order
        touch_graph(db)

    def add(self, labels: Sequence[str], state: State) -> NDArray[np.int32]:
        pages = self.name(labels)
        self.write(pages, state)
        return np.array(pages, np.int32)

    def name(self, labels: Iterable[str]) -> list[int]:
        """Only hand out the ids. A `write` must follow, and leaves a new label UNSEEN."""
        return list(map(self._ids.__getitem__, labels))

    def write(self, pages: Sequence[int], state: State) -> None:
        """A page that was really requested keeps its state against IMPORTED."""
        new = range(id_limit(self._db), len(self._ids) + 1)
        labels = list(islice(reversed(self._ids), len(new)))[::-1]
        insert_columns(self._db, "INSERT INTO urls", new, labels, list(map(self._host, labels)))
        kept = f"AND state NOT IN ({State.FETCHED:d}, {State.FAILED:d})" * (state is State.IMPORTED)
        self._insert(pages, state, f"UPDATE SET state = {state:d} WHERE 1 {kept}")
        self._insert(sorted(set(new).difference(pages)), State.UNSEEN, "NOTHING")

    def _insert(self, pages: Sequence[int], state: State, on_conflict: str) -> None:
        flags = Flag.LINKED | Flag.FOLLOWED | Flag.VOUCHED
        insert_columns(
            self._db,
            "INSERT INTO frontier",
            pages,
            row=f"(?, {state:d}, {flags}, 0, {NO_DEPTH}, 0, 0)",
            then=f"ON CONFLICT (id) DO {on_conflict}",
        )

    def _host(self, label: str) -> int:
        if (origin := self._origin_of(label)) is None:
            return 0
        if origin not in self._hosts:
            self._hosts[origin] = len(self._hosts) + 1
            row = (self._hosts[origin], origin, None, None, None)
            insert_rows(self._db, "INSERT INTO hosts", [row])
        return self._hosts[origin]


def write_edges(db: Connection, nodes: Nodes, edges: EdgeList) -> int:
    """Returns the number of distinct links. One that is stored already takes the new weight."""
    # Sorted labels put related nodes side by side, which the solver converges faster on.
    labels = sorted(edges.labels)
    if all(map(str.isdecimal, labels)):
        labels.sort(key=len)
    ids = np.zeros(len(labels), np.int64)
    for start in range(0, len(labels), _ROWS_PER_WRITE):
        some = labels[start : start + _ROWS_PER_WRITE]
        ids[[edges.labels[label] for label in some]] = nodes.add(some, State.IMPORTED)
    if not edges.sources:
        return 0
    if edges.weights:
        set_meta(db, weighted=1)
    is_first, distinct = not db.execute("SELECT 1 FROM edges").fetchone(), 0
    with inlinks_indexed_afterwards(db) if is_first else nullcontext():
        for links in _distinct_links(edges, ids):
            distinct += len(links["source"])
            insert_columns(
                db,
                f"INSERT INTO edges ({', '.join(links)})",
                *links.values(),
                then="ON CONFLICT (source, target) DO UPDATE SET flags = excluded.flags,"
                " weight = coalesce(excluded.weight, weight),"
                " anchor = coalesce(excluded.anchor, anchor)",
            )
            if is_first:
                pack_links(
                    db, links["source"], links["target"], links["flags"], links.get("weight")
                )
            else:
                _pack_again(db, np.unique(links["source"]).tolist())
    return distinct


def _distinct_links(edges: EdgeList, ids: NDArray[np.int64]) -> Iterator[dict[str, NDArray[Any]]]:
    """The columns of `edges` in the table's order, for some whole pages at a time."""
    pairs, flags = np.empty(len(edges.sources), np.int64), np.asarray(edges.flags)
    for start in range(0, len(pairs), _ROWS_PER_WRITE):
        step = slice(start, start + _ROWS_PER_WRITE)
        pairs[step] = (
            ids[np.asarray(edges.sources)[step]] << 32 | ids[np.asarray(edges.targets)[step]]
        )
    are_alike = not edges.weights and not edges.anchors and flags.min() == flags.max()
    order = np.broadcast_to(0, len(pairs)) if are_alike else np.argsort(pairs, kind="stable")
    pairs.sort()
    page_starts = np.searchsorted(pairs, pairs[::_ROWS_PER_WRITE] >> 32 << 32).tolist()
    for start, end in pairwise(sorted({*page_starts, len(pairs)})):
        some, rows = pairs[start:end], order[start:end]
        firsts = np.flatnonzero(np.diff(some, prepend=0))
        links = {
            "source": some[firsts] >> 32,
            "target": some[firsts] & 0xFFFFFFFF,
            "flags": np.bitwise_or.reduceat(flags[rows], firsts),
        }
        if edges.weights:
            links["weight"] = np.add.reduceat(np.asarray(edges.weights)[rows], firsts)
        if edges.anchors:
            anchors = [edges.anchors[row] for row in rows.tolist()]
            longest_first = np.lexsort((-np.fromiter(map(len, anchors), int), some))
            links["anchor"] = np.array(anchors, object)[longest_first[firsts]]
        yield links


def _pack_again(db: Connection, pages: list[int]) -> None:
    """These pages may have had links before."""
    rows = db.execute(
        "SELECT source, target, flags, ifnull(weight, 0) FROM edges"
        " WHERE source IN (SELECT value FROM json_each(?)) ORDER BY source, target",
        (json.dumps(pages),),
    )
    sources, targets, flags, weights = map(np.array, zip(*rows, strict=True))
    pack_links(db, sources, targets, flags, weights if weights.any() else None)


def imported_url_on_a_crawled_host(db: Connection) -> str | None:
    row = db.execute(
        f"""SELECT url FROM frontier JOIN urls USING (id) WHERE state = {State.IMPORTED:d}
        AND host IN (SELECT host FROM seeds CROSS JOIN urls ON id = page)"""
    ).fetchone()
    return row[0] if row else None


def fetch_time(db: Connection, url: str) -> str:
    row = db.execute("SELECT fetched_at FROM pages WHERE url = ?", (url,)).fetchone()
    return (row and row[0]) or ""
