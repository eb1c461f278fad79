"""Reading `topic import FILE`: a table of topics and URLs."""

import unicodedata
from collections.abc import Callable
from itertools import dropwhile
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.formats.blocks import Cells
from crawlrank.storage.formats.delimited import all_rows, bad_row
from crawlrank.storage.formats.headers import cells_at, header_word, split_table

_TOPIC = ("topic", "topics", "category", "name", "label")
_URL = ("url", "urls", "address", "page", "node")


def read_members(path: Path, is_page: Callable[[str], bool]) -> list[tuple[int, str, str]]:
    """Line, topic and URL. A topic keeps the first of its spellings."""

    def is_data(cells: Cells) -> bool:
        return len(cells) > 1 and header_word(cells[1]) not in _URL and is_page(cells[1])

    every = all_rows(path)
    _, header, rows = split_table(every, lambda header: header.find(_TOPIC, _URL), is_data)
    if not header:  # a row above the first known page may have a glob, or a page that is gone
        rows = list(dropwhile(lambda row: not all(cells_at(row[1], (0, 1))), every))
    places = header.find(_TOPIC, _URL) or [0, 1]
    members = []
    spellings: dict[str, str] = {}
    for line, cells in rows:
        name, url = cells_at(cells, places)
        if not name or not url or any(cells[len(header) or 2 :]):
            raise bad_row(path, line, "a row needs one topic and one URL")
        folded = " ".join(unicodedata.normalize("NFC", name).lower().split())
        members.append((line, spellings.setdefault(folded, name), url))
    if not members:
        raise CrawlrankError(f"{path} holds no rows of a topic and a URL")
    return members
