"""`import`: edge lists, pages and archives. All of it goes in, or nothing does."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from crawlrank.config.errors import UsageError
from crawlrank.config.settings import Settings
from crawlrank.config.sources import chosen_settings
from crawlrank.crawler.urls import origin_of, try_resolve
from crawlrank.storage.codes import State
from crawlrank.storage.database import Connection, connect, set_meta, transaction
from crawlrank.storage.delimited import NumberedRow, bad_row, open_text
from crawlrank.storage.edge_columns import Layout
from crawlrank.storage.edge_lists import EdgeList, collect_edges, read_edge_list
from crawlrank.storage.imports import Nodes, write_edges, write_page
from crawlrank.storage.locks import exclusive
from crawlrank.storage.remembered import settings_for
from crawlrank.storage.runs import finish_run, start_run

log = logging.getLogger(__name__)

File = str | os.PathLike[str]


def load(
    db: File,
    *,
    links: File | Iterable[Any] | None = None,
    pages: File | None = None,
    warc: File | Iterable[File] = (),
    undirected: bool = False,
    columns: str | None = None,
    **settings: Any,
) -> dict[str, dict[str, int]]:
    """Import into the file `db`, creating it if need be. Returns the counts for each input.

    `links` is an edge list file, a DataFrame, or rows of `(source, target[, weight])`. `pages` is
    JSON Lines with url, title and text. The settings, such as `content_selector`, apply to `warc`.
    """
    archives = [Path(warc)] if isinstance(warc, str | os.PathLike) else list(map(Path, warc))
    if links is None and not pages and not archives:
        raise UsageError("give --links, --pages or --warc")
    if links is None and (undirected or columns):
        raise UsageError("--undirected and --columns go with --links")
    path, chosen = Path(db), chosen_settings(settings)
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
    for kind, numbers in counts.items():
        log.info("%s: %s", kind, ", ".join(f"{n:,} {what}" for what, n in numbers.items()))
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
        from crawlrank.api.archives import import_archives  # an edge list needs no Numba

        counts["warc"] = import_archives(db, nodes, archives, settings)
    if pages:
        counts["pages"] = _import_pages(db, nodes, Path(pages))
    if archives or pages:
        set_meta(db, banding=None)  # the next crawl indexes the new signatures
    if edges:
        distinct = write_edges(db, nodes, edges)
        counts["links"] = Counter({"rows read": 0, "nodes": len(edges.labels), "links": distinct})
        counts["links"].update({"repeats merged": len(edges.sources) - distinct, **edges.counts})
    shown = {
        kind: {what: n for what, n in numbers.items() if n or what.endswith("read")}
        for kind, numbers in counts.items()
    }
    finish_run(db, run, "done", sum(counts.values(), Counter[str]()))
    return shown


def _read_links(links: Any, undirected: bool, columns: str | None) -> EdgeList:
    if isinstance(links, str | os.PathLike):
        return read_edge_list(Path(links), undirected=undirected, columns=columns)
    if hasattr(links, "is_directed"):
        raise UsageError("give a networkx graph as `graph.edges(data='weight', default=1)`")
    if hasattr(links, "itertuples"):
        links = links[columns.split(",")] if columns else links
        links = links.itertuples(index=False)
    rows = [[str(cell) for cell in row] for row in links]
    layout = Layout(weight=2 if any(len(row) > 2 for row in rows) else None)
    numbered: Iterator[NumberedRow] = enumerate(rows, 1)
    return collect_edges(Path("links"), numbered, layout, undirected=undirected)


def _import_pages(db: Connection, nodes: Nodes, path: Path) -> Counter[str]:
    from crawlrank.analysis.minhash import sketch

    seen, read = set(), 0
    with open_text(path) as file:
        for line, written in enumerate(file, 1):
            if not written.strip():
                continue
            fields = _page_fields(path, line, written)
            page = int(nodes.add([fields["url"].strip()], State.IMPORTED)[0])
            write_page(db, page, fields, sketch(fields.get("text", "").encode()))
            seen.add(page)
            read += 1
    return Counter({"rows read": read, "pages": len(seen), "repeats merged": read - len(seen)})


def _page_fields(path: Path, line: int, written: str) -> dict[str, str]:
    try:
        record = json.loads(written, strict=False)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply")
        raise bad_row(
            path, line, f"not JSON Lines, which has one object a line ({cause})"
        ) from None
    if not isinstance(record, dict):
        raise bad_row(path, line, "not JSON Lines, which has one object a line")
    named = {key.strip().lower(): value for key, value in record.items() if value is not None}
    fields = {}
    for name in named.keys() & {"url", "title", "text", "description", "lang"}:
        if isinstance(named[name], dict | list):
            raise bad_row(path, line, f"{name!r} must be text")
        fields[name] = str(named[name]).replace("\0", " ").encode(errors="replace").decode()
    if not fields.get("url", "").strip():
        raise bad_row(path, line, "a page needs a 'url'")
    if len(fields) == 1 < len(record) == len(named):
        raise bad_row(path, line, "a page needs a 'text' or a 'title'")
    return fields


def _origin_if_url(label: str) -> str | None:
    url = try_resolve("about:blank", label) if label[:4].lower() == "http" else None
    return url and origin_of(url)
