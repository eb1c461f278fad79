"""Copying shards, one after another, into one ordinary database."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawlrank.config.causes import Cause
from crawlrank.storage import document
from crawlrank.storage.bulk import id_limit, insert_rows, read_integers
from crawlrank.storage.codes import FOREIGN, TOTAL_CASH, State
from crawlrank.storage.crawl import resume, suspects
from crawlrank.storage.crawl.frontier import FrontierChanges, read_frontier
from crawlrank.storage.crawl.links import pack_links, read_links
from crawlrank.storage.database import Connection, connect, get_meta, set_meta, transaction

# The tables whose rows are simply taken over, each with its columns that hold page ids.
COPIED_TABLES = {
    "fetches": ("id", "redirect_to", "canonical"),
    **document.TABLES,
    "sitemap_hreflangs": ("source", "target"),
    "page_changes": ("page",),
    "pathless": ("id",),
    "copies": ("id", "original"),
    "unconfirmed": ("page",),
    "sitemaps": (),
    "traps": (),
    "ranks": ("page",),
    "folds": ("page", "node"),
    "topic_ranks": ("page",),
}
_BY_ORIGIN = ("session_params", "cookie_givers", "headers")  # in `meta`
_SCORES = ("ranks", "folds", "topic_ranks")
_ROW = np.dtype(
    {
        "names": ["state", "flags", "hops", "depth", "host", "cash", "history"],
        "formats": ["u1", "u1", "u1", "i4", "i4", "i8", "i8"],
    }
)


class Merger:
    """A page that no shard has added as its own is left in the state NEW."""

    def __init__(self, db: Connection, count: int) -> None:
        self._db, self._count = db, count
        self._hosts: dict[str, int] = {}
        self._meta = {"opic_visits": 0, "refreshing": 0, "refresh_is_left": 0}
        self._withdrawn: set[int] = set()
        self._by_origin: dict[str, dict[str, Any]] = {key: {} for key in _BY_ORIGIN}
        db.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000; DROP INDEX inlinks;
            CREATE TEMP TABLE ids (shard, old, new, PRIMARY KEY (shard, old)) WITHOUT ROWID;
            CREATE TEMP TABLE host_ids (old INTEGER PRIMARY KEY, new)"""
        )

    def add(self, file: Path, number: int, owns: Callable[[str], bool]) -> None:
        db = self._db
        with connect(file, sharded=True) as shard:
            db.execute("ATTACH ? AS shard", (str(file),))
            with transaction(db):
                self._add_hosts(shard, owns)
                ids = self._add_urls(shard, number)
                self._add_frontier(shard, number, ids)
                links = read_links(shard, len(ids))
                sources = np.repeat(ids, np.diff(links.offsets))
                pack_links(db, sources, ids[links.targets], links.flags)
                for table, columns in COPIED_TABLES.items():
                    self._copy(table, columns, number, get_meta(shard, "generation"))
                seeds = [(ids.item(page), given) for page, _, given in resume.read_seeds(shard)]
                db.executemany(
                    "INSERT INTO seeds VALUES (?1, ?2)"
                    " ON CONFLICT DO UPDATE SET given = max(given, ?2)",
                    seeds,
                )
            db.execute("DETACH shard")
            self._meta = {key: sum_ + get_meta(shard, key, 0) for key, sum_ in self._meta.items()}
            for key, known in self._by_origin.items():
                known |= get_meta(shard, key, {})

    def finish(self, *, with_scores: bool) -> None:
        db = self._db
        with transaction(db):
            for table in () if with_scores else _SCORES:
                db.execute(f"DELETE FROM {table}")
            for table, column in (("copies", "original"), ("folds", "node")):
                new = f"""SELECT new FROM ids
                    WHERE shard = -{column} % {self._count} AND old = -{column} / {self._count}"""
                db.execute(f"DELETE FROM {table} WHERE {column} < 0 AND NOT EXISTS ({new})")
                db.execute(f"UPDATE {table} SET {column} = ({new}) WHERE {column} < 0")
            db.execute("CREATE INDEX inlinks ON edges (target)")
            db.execute("INSERT INTO sqlite_stat1 VALUES ('edges', 'inlinks', '20000000 20')")
            self._withdraw_unnamed()
            resume.number_fetches(db)  # a shard stores the time of a fetch for its order
            cash, total = db.execute(
                "SELECT ifnull(sum(cash), 0), total(cash) + total(history) FROM frontier"
            ).fetchone()
            set_meta(db, **self._meta, **self._by_origin)
            set_meta(db, opic_total=total, opic_virtual_cash=max(TOTAL_CASH - cash, 0))
            set_meta(db, generation=int(with_scores))
        db.execute("PRAGMA journal_mode = WAL")

    def _add_hosts(self, shard: Connection, owns: Callable[[str], bool]) -> None:
        rows = resume.read_hosts(shard)
        new = [self._hosts.setdefault(origin, len(self._hosts) + 1) for _, origin, *_ in rows]
        self._db.execute("DELETE FROM host_ids")
        pairs = list(zip(new, rows, strict=True))
        insert_rows(self._db, "INSERT INTO host_ids", ((row[0], host) for host, row in pairs))
        known = ((host, row[1], None, None, None) for host, row in pairs)
        insert_rows(self._db, "INSERT OR IGNORE INTO main.hosts", known)
        owned = ((host, *row[1:]) for host, row in pairs if owns(row[1]))
        insert_rows(self._db, "REPLACE INTO main.hosts", owned)

    def _add_urls(self, shard: Connection, number: int) -> NDArray[np.int32]:
        """The new id for each of the shard's ids."""
        self._db.execute(
            "INSERT OR IGNORE INTO main.urls (url, host)"
            " SELECT url, new FROM shard.urls CROSS JOIN host_ids ON old = host"
        )
        self._db.execute(
            "INSERT INTO ids SELECT ?, theirs.id, ours.id"
            " FROM shard.urls AS theirs CROSS JOIN main.urls AS ours USING (url)",
            (number,),
        )
        ids = np.zeros(id_limit(shard), np.int32)
        read_integers(
            self._db, f"(SELECT old AS id, new FROM ids WHERE shard = {number})", {"new": ids}
        )
        return ids

    def _add_frontier(self, shard: Connection, number: int, ids: NDArray[np.int32]) -> None:
        rows = np.zeros(len(ids), _ROW)
        read_frontier(shard, rows)
        self._withdrawn.update(ids[1:][rows["state"][1:] == State.NEW].tolist())
        is_own = ~np.isin(rows["state"], (State.NEW, *FOREIGN))
        FrontierChanges(ids[is_own].astype(np.int64), rows[is_own], None).write(self._db)
        self._db.execute(
            f"""INSERT INTO main.frontier
            SELECT {_new_id("id", number)}, {State.NEW:d}, flags, hops, depth, 0, 0
            FROM shard.frontier WHERE state IN (?, ?)
            ON CONFLICT DO UPDATE SET flags = flags | excluded.flags,
                hops = min(hops, excluded.hops), depth = min(depth, excluded.depth)
            WHERE state = {State.NEW:d}""",
            FOREIGN,
        )

    def _copy(self, table: str, page_columns: tuple[str, ...], number: int, current: int) -> None:
        names = self._db.execute("SELECT name FROM pragma_table_info(?, 'main')", (table,))
        changed = {name: _new_id(name, number) for name in page_columns} | {"generation": "1"}
        cells = ", ".join(changed.get(name, name) for (name,) in names)
        only = f"WHERE generation = {current}" if table in _SCORES else ""
        self._db.execute(f"REPLACE INTO main.{table} SELECT {cells} FROM shard.{table} {only}")

    def _withdraw_unnamed(self) -> None:
        """A shard may have told another of a URL before it found that only a wall had named it."""
        pages = suspects.named_only_by_walls(self._db, self._withdrawn, id_limit(self._db))
        self._db.executemany(
            f"UPDATE frontier SET state = {State.NEW:d}, flags = 0"
            " WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM fetches WHERE id = ?1)",
            ((page,) for page in pages),
        )


def _new_id(column: str, shard: int) -> str:
    """NULL, and a negative reference to another shard, stay as they are."""
    return f"ifnull((SELECT new FROM ids WHERE shard = {shard} AND old = +{column}), {column})"


def copy_runs(source: Connection, db: Connection) -> None:
    insert_rows(db, "INSERT INTO runs", source.execute("SELECT * FROM runs"))
    db.execute("DELETE FROM crawl_starts")  # which a trigger has filled, as if they began now


def mark_sitemaps_unread(db: Connection) -> None:
    db.execute("UPDATE sitemaps SET listed = NULL, problem = NULL")


def mark_redirect_loops(db: Connection, pages: NDArray[np.int64], reason: str) -> None:
    query = "UPDATE fetches SET reason = ?, cause = ? WHERE id = ? AND reason ISNULL"
    db.executemany(query, ((reason, Cause.REDIRECT_LOOP, page) for page in pages.tolist()))
