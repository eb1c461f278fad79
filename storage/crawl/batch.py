"""What a crawl has learned since its last commit. A batch is written whole or not at all."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import insert_columns, insert_rows
from crawlrank.storage.crawl.frontier import FrontierChanges
from crawlrank.storage.crawl.links import pack_links
from crawlrank.storage.database import Connection, set_meta, touch_graph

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
    login_form: int = 0
    lang: str | None = None
    title: str | None = None
    h1: str | None = None
    description: str | None = None
    traits: int | None = None
    cause: str | None = None

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def is_worth_keeping(self) -> bool:
        return self.succeeded or self.redirect_to is not None


class Content(NamedTuple):
    """What was read from one page."""

    text: bytes  # UTF-8
    signature: bytes | None
    targets: NDArray[np.int32]
    link_flags: bytes
    anchors: str  # one a line
    bad_hrefs: Sequence[tuple[str, str]] = ()
    hreflangs: Sequence[tuple[str, int]] = ()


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

    def add_content(self, page: int, content: Content) -> None:
        self.contents[page] = content
        self.size += len(content.text) + len(content.anchors) + 50 * len(content.targets)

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
        insert_rows(db, "REPLACE INTO fetches", self.fetches.values())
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
        for table, column in (
            ("edges", "source"),
            ("outlinks", "id"),
            ("bad_hrefs", "source"),
            ("page_hreflangs", "source"),
            ("texts", "id"),
            ("signatures", "id"),
            ("copies", "id"),
            ("copies", "original"),
        ):
            db.execute(
                f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", pages
            )

    def _write_contents(self, db: Connection) -> None:
        items = sorted(self.contents.items())
        pages, contents = zip(*items, strict=True)
        texts = [content.text for content in contents]
        insert_columns(db, "REPLACE INTO texts", pages, texts, row="(?, CAST(? AS TEXT))")
        signatures = ((page, content.signature) for page, content in items if content.signature)
        insert_rows(db, "REPLACE INTO signatures", signatures)
        linking = [content for content in contents if len(content.targets)]
        links = (
            np.repeat(pages, [len(content.targets) for content in contents]),
            np.concatenate([content.targets for content in contents]),
            np.frombuffer(b"".join(content.link_flags for content in linking), np.uint8),
        )
        anchors = list(chain.from_iterable(content.anchors.split("\n") for content in linking))
        into = "INSERT OR IGNORE INTO edges (source, target, flags, anchor)"
        insert_columns(db, into, *links, anchors)
        pack_links(db, *links)
        bad_hrefs = ((page, *row) for page, content in items for row in content.bad_hrefs)
        insert_rows(db, "INSERT OR IGNORE INTO bad_hrefs", bad_hrefs)
        hreflangs = ((page, *row) for page, content in items for row in content.hreflangs)
        insert_rows(db, "INSERT OR IGNORE INTO page_hreflangs", hreflangs)
