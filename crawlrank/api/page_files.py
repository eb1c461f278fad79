"""Importing pages from JSON Lines."""

import json
from collections import Counter
from pathlib import Path

from crawlrank.analysis.minhash import sketch
from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.codes import State
from crawlrank.storage.database import Connection
from crawlrank.storage.delimited import bad_row, open_text
from crawlrank.storage.imports import Nodes, write_pages

_BATCH_CHARACTERS = 2_000_000
_DECODER = json.JSONDecoder(strict=False)


def import_pages(db: Connection, nodes: Nodes, path: Path) -> Counter[str]:
    seen: set[int] = set()
    read = without_text = lines_read = 0
    with open_text(path) as file:
        while lines := file.readlines(_BATCH_CHARACTERS):
            numbered = enumerate(lines, lines_read + 1)
            rows = [_page_fields(path, line, text) for line, text in numbered if text.strip()]
            ids = nodes.add([fields["url"].strip() for fields in rows], State.IMPORTED)
            pages = dict(zip(ids.tolist(), rows, strict=True))
            write_pages(db, pages, [sketch(row.get("text", "").encode()) for row in pages.values()])
            seen.update(pages)
            read, lines_read = read + len(rows), lines_read + len(lines)
            without_text += sum("text" not in fields for fields in rows)
    if without_text == read > 0:
        raise CrawlrankError(f"{path}: no page has a 'text'; the keys are url, title and text")
    counts = Counter({"rows read": read, "pages": len(seen), "repeats merged": read - len(seen)})
    counts["without text"] = without_text
    return counts


def _page_fields(path: Path, line: int, written: str) -> dict[str, str]:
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
    for name in named.keys() & {"url", "title", "text", "description", "lang"}:
        if isinstance(named[name], dict | list):
            raise bad_row(path, line, f"{name!r} must be text")
        fields[name] = str(named[name]).replace("\0", " ").encode(errors="replace").decode()
    if not fields.get("url", "").strip():
        raise bad_row(path, line, "a page needs a 'url'")
    return fields
