"""Importing pages from JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

from crawlrank.config import limits
from crawlrank.config.errors import CrawlrankError
from crawlrank.crawler.extract.documents import make_document
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.codes import State
from crawlrank.storage.crawl.batch import Batch, Content, Fetch, read_fetch
from crawlrank.storage.database import Connection
from crawlrank.storage.document import Metadata, Use, columns
from crawlrank.storage.formats.delimited import bad_row, open_text
from crawlrank.storage.formats.imports import Nodes

_IMPORTED = columns(Use.IMPORTED)
_KEYS = {"url", "text", *_IMPORTED}
_BATCH_CHARACTERS = 2_000_000
_STRING_OR_SEPARATOR = re.compile(r'"(?:[^"\\]++|\\.)*+"?,?|[,\[{]', re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)


def import_pages(db: Connection, nodes: Nodes, path: Path) -> Counter[str]:
    seen: set[int] = set()
    read = without_text = 0
    with open_text(path) as file:
        for rows in _batches(path, file):
            ids = nodes.add([fields["url"].strip() for fields in rows], State.IMPORTED)
            pages = dict(zip(ids.tolist(), rows, strict=True))
            _store(db, pages)
            seen.update(pages)
            read += len(rows)
            without_text += sum("text" not in fields for fields in rows)
    if without_text == read > 0:
        raise CrawlrankError(f"{path}: no page has a 'text'; the keys are url, title and text")
    counts = Counter({"rows read": read, "pages": len(seen), "repeats merged": read - len(seen)})
    counts["without text"] = without_text
    return counts


def _store(db: Connection, pages: Mapping[int, dict[str, str]]) -> None:
    """What a line cannot say of a stored page, such as its status and its links, stays."""
    batch = Batch()
    stored = {page: read_fetch(db, page) for page, _ in read_by_id(db, "fetches", "id", [*pages])}
    for page, given in pages.items():
        described: dict[str, Any] = {name: given.get(name) for name in _IMPORTED}
        fetch = stored.get(page)
        metadata = replace(fetch.metadata, **described) if fetch else Metadata(**described)
        document = make_document(metadata, given.get("text", "").encode())
        batch.add(fetch or Fetch(page), Content(document))
    batch.write(db)


def _batches(path: Path, file: IO[str]) -> Iterator[list[dict[str, str]]]:
    rows, size, longest = [], 0, limits.IMPORTED_PAGE_CHARACTERS
    for line, written in enumerate(iter(lambda: file.readline(longest + 2), ""), 1):
        if len(written) > longest and len(written.rstrip("\r\n")) > longest:
            raise bad_row(path, line, f"over the limit of {longest:,} characters for one page")
        if not written.isspace():
            rows.append(_page_fields(path, line, written))
        if (size := size + len(written)) > _BATCH_CHARACTERS and rows:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _page_fields(path: Path, line: int, written: str) -> dict[str, str]:
    # Three characters, such as `[],`, can take 70 bytes to hold.
    if len(written) > limits.IMPORTED_PAGE_VALUES and _has_too_many_values(written):
        raise bad_row(path, line, f"over the limit of {limits.IMPORTED_PAGE_VALUES:,} JSON values")
    try:
        record = _DECODER.decode(written)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply")
        raise bad_row(
            path, line, f"not JSON Lines, which has one object a line ({cause})"
        ) from None
    if not isinstance(record, dict):
        raise bad_row(path, line, "not JSON Lines, which has one object a line")
    named = {key.strip().lower(): value for key, value in record.items() if value is not None}
    fields = {}
    for name in named.keys() & _KEYS:
        if isinstance(named[name], dict | list):
            raise bad_row(path, line, f"{name!r} must be text")
        fields[name] = str(named[name]).replace("\0", " ").encode(errors="replace").decode()
    if not fields.get("url", "").strip():
        raise bad_row(path, line, "a page needs a 'url'")
    return fields


def _has_too_many_values(written: str) -> bool:
    tokens = _STRING_OR_SEPARATOR.finditer(written)
    return any(islice(tokens, limits.IMPORTED_PAGE_VALUES, None))
