"""What a crawl has learned since its last commit. A batch is written whole or not at all."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.config.statuses import is_success
from crawlrank.storage.bulk import insert_columns, insert_rows
from crawlrank.storage.crawl.frontier import FrontierChanges
from crawlrank.storage.crawl.links import pack_links
from crawlrank.storage.database import Connection, set_meta, touch_graph
from crawlrank.storage.document import COLUMNS, TABLES, Document, Metadata, values_of

_UNCONFIRMED = ("DELETE FROM unconfirmed WHERE page = ?", "REPLACE INTO unconfirmed VALUES (?)")


class Fetch(NamedTuple):
    """A row of `fetches`."""

    id: int
    status: int | None = None
    reason: str | None = None
    content_type: str | None = None
    fetch_order: int | None = None
    fetched_at: str | None = None
    redirect_to: int | None = None
    canonical: int | None = None
    noindex: int = 0
    etag: str | None = None
    last_modified: str | None = None
    digest: int | None = None
    cause: str | None = None
    metadata: Metadata = Metadata()  # one column for each of its fields

    @property
    def succeeded(self) -> bool:
        return is_success(self.status)

    @property
    def is_worth_keeping(self) -> bool:
        return self.succeeded or self.redirect_to is not None


_FETCH_COLUMNS = [*Fetch._fields[:-1], *COLUMNS]
_READ_FETCH = f"SELECT {', '.join(_FETCH_COLUMNS)} FROM fetches WHERE id = ?"


def read_fetch(db: Connection, page: int) -> Fetch | None:
    row, own = db.execute(_READ_FETCH, (page,)).fetchone(), len(Fetch._fields) - 1
    return Fetch._make((*row[:own], Metadata(*row[own:]))) if row else None


class Content(NamedTuple):
    """A document, with the ids of the pages that it names."""

    document: Document
    targets: NDArray[np.int32] = np.zeros(0, np.int32)
    alternates: Sequence[int] = ()  # one for each hreflang


@dataclass
class Batch:
    hosts: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    urls: dict[int, tuple[str, int]] = field(default_factory=dict)
    seeds: dict[int, bool] = field(default_factory=dict)
    fetches: dict[int, Fetch] = field(default_factory=dict)
    contents: dict[int, Content] = field(default_factory=dict)
    outdated: set[int] = field(default_factory=set)  # pages whose stored content goes
    outdated_bands: list[tuple[int, int]] = field(default_factory=list)
    bands_are_outdated: bool = False  # all of them
    bands: dict[int, list[int]] = field(default_factory=dict)
    copies: dict[int, tuple[int, float]] = field(default_factory=dict)
    changes: list[tuple[int, int, str, int | None, int | None]] = field(default_factory=list)
    sitemaps: dict[str, tuple[int, int | None, str | None]] = field(default_factory=dict)
    traps: dict[str, tuple[int, int]] = field(default_factory=dict)
    unconfirmed: dict[int, bool] = field(default_factory=dict)
    revoked: list[tuple[int, int]] = field(default_factory=list)  # run and page
    frontier: FrontierChanges | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    further_writes: list[Callable[[Connection], None]] = field(default_factory=list)
    graph_changed: bool = False
    size: int = 0  # roughly, in bytes

    def add(self, fetch: Fetch, content: Content | None) -> Fetch:
        """The one way to store a page. Its earlier links go only if it is also `outdated`.

        Returns the row, which has gained the document's metadata.
        """
        self.graph_changed = True
        if content:
            document = content.document
            fetch = fetch._replace(metadata=document.metadata())
            self.contents[fetch.id] = content
            self.size += len(document.text) + len(document.anchors) + 50 * len(content.targets)
        self.fetches[fetch.id] = fetch
        return fetch

    def revoke(self, page: int, run: int) -> None:
        """Leave the page as if this run had not asked for it."""
        self.fetches.pop(page, None)
        self.contents.pop(page, None)
        self.copies = {copy: row for copy, row in self.copies.items() if page not in (copy, row[0])}
        self.changes = [change for change in self.changes if change[1] != page]
        self.revoked.append((run, page))
        self.outdated.add(page)
        self.graph_changed = True

    def write(self, db: Connection) -> None:
        """Call this inside a transaction."""
        self._delete_outdated(db)
        for table, rows in (
            ("hosts", self.hosts),
            ("copies", self.copies),
            ("sitemaps", self.sitemaps),
            ("traps", self.traps),
        ):
            insert_rows(db, f"REPLACE INTO {table}", ((key, *row) for key, row in rows.items()))
        insert_rows(db, "INSERT INTO urls", ((page, *row) for page, row in self.urls.items()))
        insert_rows(db, "REPLACE INTO seeds", self.seeds.items())
        if self.fetches:
            self._write_fetches(db)
        insert_rows(db, "REPLACE INTO page_changes", self.changes)
        for is_in_doubt, query in enumerate(_UNCONFIRMED):
            pages = (page for page, doubt in self.unconfirmed.items() if doubt == is_in_doubt)
            db.executemany(query, ((page,) for page in pages))
        bands = ((key, page) for key, pages in self.bands.items() for page in pages)
        insert_rows(db, "INSERT OR IGNORE INTO bands", sorted(bands))
        if self.frontier:
            self.frontier.write(db)
        if self.contents:
            self._write_contents(db)
        for write in self.further_writes:
            write(db)
        set_meta(db, **self.meta)
        if self.graph_changed or self.urls or self.seeds:
            touch_graph(db)

    def _delete_outdated(self, db: Connection) -> None:
        if self.bands_are_outdated:
            db.execute("DELETE FROM bands")
        db.executemany("DELETE FROM bands WHERE key = ? AND page = ?", self.outdated_bands)
        db.executemany("DELETE FROM page_changes WHERE run = ? AND page = ?", self.revoked)
        db.executemany("DELETE FROM fetches WHERE id = ?", ((page,) for _, page in self.revoked))
        if not self.outdated:
            return
        pages = (json.dumps(list(self.outdated)),)
        own = [(table, columns[0]) for table, columns in TABLES.items()]
        for table, column in (*own, ("outlinks", "id"), ("copies", "id"), ("copies", "original")):
            db.execute(
                f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", pages
            )

    def _write_fetches(self, db: Connection) -> None:
        *own, metadata = zip(*self.fetches.values(), strict=True)
        columns = [*own, *zip(*map(values_of, metadata), strict=True)]
        # Columns that are NULL throughout are left out, since None is slow to bind.
        named = zip(_FETCH_COLUMNS, columns, strict=True)
        used = {name: cells for name, cells in named if cells.count(None) < len(cells)}
        insert_columns(db, f"REPLACE INTO fetches ({', '.join(used)})", *used.values())

    def _write_contents(self, db: Connection) -> None:
        pages = sorted(self.contents)
        documents, targets, alternates = zip(*map(self.contents.__getitem__, pages), strict=True)
        items = list(zip(pages, documents, strict=True))
        texts = [document.text for document in documents]
        insert_columns(db, "REPLACE INTO texts", pages, texts, row="(?, CAST(? AS TEXT))")
        signatures = [(page, document.signature) for page, document in items]
        db.executemany(
            "DELETE FROM signatures WHERE id = ?", ((p,) for p, s in signatures if not s)
        )
        insert_rows(db, "REPLACE INTO signatures", (row for row in signatures if row[1]))
        linking = [document for document in documents if document.targets]
        links = (
            np.repeat(pages, list(map(len, targets))),
            np.concatenate(targets),
            np.frombuffer(b"".join(document.link_flags for document in linking), np.uint8),
        )
        anchors = list(chain.from_iterable(document.anchors.split("\n") for document in linking))
        into = "INSERT OR IGNORE INTO edges (source, target, flags, anchor)"
        insert_columns(db, into, *links, anchors)
        pack_links(db, *links)
        bad_hrefs = ((page, *row) for page, document in items for row in document.bad_hrefs)
        insert_rows(db, "INSERT OR IGNORE INTO bad_hrefs", bad_hrefs)
        hreflangs = (
            (page, lang, target)
            for (page, document), named in zip(items, alternates, strict=True)
            for (lang, _), target in zip(document.hreflangs, named, strict=True)
        )
        insert_rows(db, "INSERT OR IGNORE INTO page_hreflangs", hreflangs)
