"""Importing pages from JSON Lines."""

import json
from collections import Counter
from pathlib import Path

from crawlrank.analysis.minhash import sketch
from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.codes import State
from crawlrank.storage.database import Connection
from crawlrank.storage.delimited import bad_row, open_text
from crawlrank.storage.imports import Nodes, write_page


def import_pages(db: Connection, nodes: Nodes, path: Path) -> Counter[str]:
    seen, read, without_text = set(), 0, 0
    with open_text(path) as file:
        for line, written in enumerate(file, 1):
            if not written.strip():
                continue
            fields = _page_fields(path, line, written)
            page = int(nodes.add([fields["url"].strip()], State.IMPORTED)[0])
            write_page(db, page, fields, sketch(fields.get("text", "").encode()))
            seen.add(page)
            read += 1
            without_text += "text" not in fields
    if without_text == read > 0:
        raise CrawlrankError(f"{path}: no page has a 'text'; the keys are url, title and text")
    counts = Counter({"rows read": read, "pages": len(seen), "repeats merged": read - len(seen)})
    counts["without text"] = without_text
    return counts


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
    return fields
