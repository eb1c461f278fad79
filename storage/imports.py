"""Writing other tools' data. Call all of this inside one transaction."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage import resume
from crawlrank.storage.bulk import id_limit, insert_columns, insert_rows
from crawlrank.storage.codes import NO_DEPTH, Flag, State
from crawlrank.storage.database import Connection, set_meta, touch_graph
from crawlrank.storage.edge_lists import EdgeList
from crawlrank.storage.links import pack_links

_ROWS_PER_WRITE = 200_000
_PAGES_PER_READ = 10_000


class Nodes:
    """Gives ids to labels, adding rows for those that the database lacks."""

    def __init__(self, db: Connection, origin_of: Callable[[str], str | None]) -> None:
        self._db, self._origin_of = db, origin_of
        self._hosts = {origin: host for host, origin, *_ in resume.read_hosts(db)}
        self._ids: dict[str, int] = dict(db.execute("SELECT url, id FROM urls"))
        touch_graph(db)

    def add(self, labels: Sequence[str], state: State) -> NDArray[np.int32]:
        """A page that was really requested keeps its state. UNSEEN replaces no state at all."""
        first, ids = id_limit(self._db), self._ids
        pages = np.array([ids.setdefault(label, len(ids) + 1) for label in labels], np.int32)
        new = {
            page: label for page, label in zip(pages.tolist(), labels, strict=True) if page >= first
        }
        insert_rows(
            self._db, "INSERT INTO urls", ((p, url, self._host(url)) for p, url in new.items())
        )
        flags = Flag.LINKED | Flag.FOLLOWED | Flag.VOUCHED
        kept = f"AND state NOT IN ({State.FETCHED:d}, {State.FAILED:d})" * (state is State.IMPORTED)
        on_conflict = f"UPDATE SET state = {state:d} WHERE 1 {kept}"
        insert_columns(
            self._db,
            "INSERT INTO frontier",
            pages,
            row=f"(?, {state:d}, {flags}, 0, {NO_DEPTH}, 0, 0)",
            then=f"ON CONFLICT (id) DO {'NOTHING' if state is State.UNSEEN else on_conflict}",
        )
        return pages

    def _host(self, label: str) -> int:
        if (origin := self._origin_of(label)) is None:
            return 0
        if origin not in self._hosts:
            self._hosts[origin] = len(self._hosts) + 1
            row = (self._hosts[origin], origin, None, None)
            insert_rows(self._db, "INSERT INTO hosts", [row])
        return self._hosts[origin]


def write_edges(db: Connection, nodes: Nodes, edges: EdgeList) -> int:
    """Returns the number of distinct links. One that is stored already takes the new weight."""
    # Sorted labels put related nodes side by side, which the solver converges faster on.
    are_numbers = all(map(str.isdecimal, edges.labels))
    labels = sorted(edges.labels, key=(lambda label: (len(label), label)) if are_numbers else None)
    ids = np.zeros(len(labels), np.int64)
    ids[[edges.labels[label] for label in labels]] = nodes.add(labels, State.IMPORTED)
    if not edges.sources:
        return 0
    pairs = ids[np.asarray(edges.sources)] << 32 | ids[np.asarray(edges.targets)]
    order = np.argsort(pairs, kind="stable")
    pairs = pairs[order]
    starts = np.flatnonzero(np.concatenate([[True], pairs[1:] != pairs[:-1]]))
    pairs = pairs[starts]
    columns = {
        "source": pairs >> 32,
        "target": pairs & 0xFFFFFFFF,
        "flags": np.bitwise_or.reduceat(np.asarray(edges.flags)[order], starts),
    }
    if edges.weights:
        columns["weight"] = np.add.reduceat(np.asarray(edges.weights)[order], starts)
        set_meta(db, weighted=1)
    if edges.anchors:
        anchors = np.split(np.array(edges.anchors, object)[order], starts[1:])
        columns["anchor"] = np.array([max(group, key=len) for group in anchors], object)

    is_first = not db.execute("SELECT 1 FROM edges").fetchone()
    if is_first:  # building the index afterwards spares many scattered writes
        db.execute("DROP INDEX inlinks")
    for start in range(0, len(pairs), _ROWS_PER_WRITE):
        insert_columns(
            db,
            f"INSERT INTO edges ({', '.join(columns)})",
            *(column[start : start + _ROWS_PER_WRITE] for column in columns.values()),
            then="ON CONFLICT (source, target) DO UPDATE SET flags = excluded.flags,"
            " weight = coalesce(excluded.weight, weight),"
            " anchor = coalesce(excluded.anchor, anchor)",
        )
    if is_first:
        db.execute("CREATE INDEX inlinks ON edges (target)")
        pack_links(
            db, columns["source"], columns["target"], columns["flags"], columns.get("weight")
        )
    else:
        _pack_again(db)
    return len(pairs)


def _pack_again(db: Connection) -> None:
    query = "SELECT source, target, flags, ifnull(weight, 0) FROM edges"
    for first in range(0, id_limit(db), _PAGES_PER_READ):
        if rows := db.execute(
            f"{query} WHERE source BETWEEN ? AND ?", (first, first + _PAGES_PER_READ - 1)
        ).fetchall():
            sources, targets, flags, weights = map(np.array, zip(*rows, strict=True))
            pack_links(db, sources, targets, flags, weights if weights.any() else None)


def write_page(db: Connection, page: int, fields: dict[str, str], signature: bytes | None) -> None:
    """Replace a page's title, description, lang and text."""
    db.execute(
        "INSERT INTO fetches (id, title, description, lang) VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT (id) DO UPDATE SET title = ?2, description = ?3, lang = ?4",
        (page, *map(fields.get, ("title", "description", "lang"))),
    )
    db.execute("REPLACE INTO texts VALUES (?, ?)", (page, fields.get("text", "")))
    db.execute("DELETE FROM signatures WHERE id = ?", (page,))
    insert_rows(db, "INSERT INTO signatures", [(page, signature)] if signature else [])


def imported_url_on_a_crawled_host(db: Connection) -> str | None:
    row = db.execute(
        f"""SELECT url FROM frontier JOIN urls USING (id) WHERE state = {State.IMPORTED:d}
        AND host IN (SELECT host FROM seeds CROSS JOIN urls ON id = page)"""
    ).fetchone()
    return row[0] if row else None


def fetch_time(db: Connection, url: str) -> str:
    row = db.execute("SELECT fetched_at FROM pages WHERE url = ?", (url,)).fetchone()
    return (row and row[0]) or ""
