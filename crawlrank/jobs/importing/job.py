"""`import`: edge lists, pages and archives. All of it goes in, or nothing does."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import Settings
from crawlrank.crawler.urls import origin_of, try_resolve
from crawlrank.crawler.workers.forkserver import FORKSERVER
from crawlrank.jobs.arguments import File
from crawlrank.storage.database import Connection, connect, set_meta, transaction
from crawlrank.storage.formats.blocks import blocks_of
from crawlrank.storage.formats.edge_columns import Layout, is_known_header
from crawlrank.storage.formats.edge_lists import (
    EdgeList,
    collect_edges,
    edges_of_table,
    read_edge_list,
)
from crawlrank.storage.formats.imports import Nodes, imported_url_on_a_crawled_host, write_edges
from crawlrank.storage.locks import exclusive
from crawlrank.storage.remembered import settings_for
from crawlrank.storage.runs import finish_run, start_run

log = logging.getLogger(__name__)

_ROOT = re.compile(r"https?://[\w.:-]+/")


def import_into(
    path: Path,
    chosen: Mapping[str, Any],
    links: File | Iterable[Any] | None,
    undirected: bool,
    columns: str | None,
    pages: File | None,
    archives: list[Path],
) -> dict[str, dict[str, int]]:
    with exclusive(path, "crawl"):  # both hand out page ids
        edges = None if links is None else _read_links(links, undirected, columns)
        is_new = not path.exists()
        try:
            with connect(path, create=True) as file, transaction(file):
                in_force = settings_for(file, chosen).settings
                counts = _write(file, in_force, edges, pages, archives)
        except BaseException:
            if is_new:
                path.unlink(missing_ok=True)
            raise
    if edges and edges.first_link:
        log.info("columns: %s; the first link is %r -> %r", edges.layout, *edges.first_link)
    for kind, numbers in counts.items():
        log.info("%s: %s", kind, ", ".join(f"{what} {n:,}" for what, n in numbers.items()))
    return counts


def _write(
    db: Connection,
    settings: Settings,
    edges: EdgeList | None,
    pages: File | None,
    archives: list[Path],
) -> dict[str, dict[str, int]]:
    run, nodes = start_run(db, "import", {}), Nodes(db, _origin_if_url)
    counts: dict[str, Counter[str]] = {}
    if archives:
        with FORKSERVER.in_use():  # it loads the parser meanwhile
            from crawlrank.jobs.importing.warc import import_archives  # an edge list needs no Numba

            counts["warc"] = import_archives(db, nodes, archives, settings)
    if pages:
        from crawlrank.jobs.importing.pages import import_pages

        counts["pages"] = import_pages(db, nodes, Path(pages))
    if archives or pages:
        set_meta(db, banding=None)  # the next crawl indexes the new signatures
    if edges:
        distinct = write_edges(db, nodes, edges)
        counts["links"] = Counter({"rows read": 0, "nodes": len(edges.labels), "links": distinct})
        counts["links"].update({"repeats merged": len(edges.sources) - distinct, **edges.counts})
    if url := imported_url_on_a_crawled_host(db):
        raise CrawlrankError(f"the crawl in this file would never fetch {url}: use a new file")
    shown = {
        kind: {what: n for what, n in numbers.items() if n or what.endswith("read")}
        for kind, numbers in counts.items()
    }
    finish_run(db, run, "done", sum(counts.values(), Counter[str]()))
    return shown


def _read_links(links: Any, undirected: bool, columns: str | None) -> EdgeList:
    if isinstance(links, str | os.PathLike):
        return read_edge_list(Path(links), undirected=undirected, columns=columns)
    names = list(links.columns) if hasattr(links, "itertuples") else []
    rows = list(links.itertuples(index=False) if names else links)
    if rows and isinstance(rows[0], Mapping):
        names = list(rows[0])
        rows = [[row.get(name) for name in names] for row in rows]
    if isinstance(links, Mapping) or hasattr(links, "is_directed") or not all(map(_is_row, rows)):
        raise UsageError(
            "links must be a file, a DataFrame, or rows of (source, target[, weight]),"
            " such as graph.edges(data='weight', default=1)"
        )
    place, cells = Path("links"), [list(map(_as_cell, row)) for row in rows]
    if not any(isinstance(name, str) for name in names) and not columns:
        layout = Layout(weight=2 if any(len(row) > 2 for row in cells) else None)
        return collect_edges(place, blocks_of(enumerate(cells, 1)), layout, undirected=undirected)
    if names and not columns and len(names) == 2 and not is_known_header(names):
        columns = ",".join(map(str, names))
    table = enumerate([list(map(str, names)), *cells] if names else cells, not names)
    return edges_of_table(place, blocks_of(table), undirected=undirected, columns=columns)


def _is_row(row: object) -> bool:
    return isinstance(row, Iterable) and not isinstance(row, str | bytes | Mapping)


def _as_cell(value: object) -> str:
    """A column of integers with a gap in it comes as floats."""
    text = str(value)
    if isinstance(value, str):
        return text
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


def _origin_if_url(label: str) -> str | None:
    if label[:4].lower() != "http":
        return None
    root = _ROOT.match(label)  # many labels share it, and so its parsing
    return (root and _origin(root[0])) or _origin(label)


@lru_cache(maxsize=1024)
def _origin(label: str) -> str | None:
    url = try_resolve("about:blank", label)
    return url and origin_of(url)
