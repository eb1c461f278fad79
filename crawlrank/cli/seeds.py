"""Reading `--seeds FILE`: a list of URLs, or a table with a column of them."""

import re
from pathlib import Path

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.crawler.urls import parse_typed
from crawlrank.storage.formats.delimited import bad_row, header_word, read_rows

_HEADERS = ("url", "urls", "seed", "seeds", "address", "link", "site", "website", "domain", "page")
_LOOKS_LIKE_URL = re.compile(
    r"(?i)https?://|([^/\s]*@)?(localhost|[\w-]+(?=:\d)|\[[\da-f:]+\]|[\w-]+(\.[\w-]+)+)([:/?]|$)"
)


def read_seeds(path: Path) -> list[str]:
    with read_rows(path, may_be_list=True) as numbered:
        rows = list(numbered)
    for start, (_, cells) in enumerate(rows):  # what stands above the first URL is a title
        named = [index for index, cell in enumerate(cells) if header_word(cell) in _HEADERS]
        found = [index for index, cell in enumerate(cells) if _LOOKS_LIKE_URL.match(cell)]
        if named or found:
            column = (
                min(named, key=lambda i: _HEADERS.index(header_word(cells[i])))
                if not found
                else found[0]
            )
            rows = rows[start + (not found) :]
            break
    else:
        rows = []
    seeds = []
    for line, cells in rows:
        seed = re.sub(r"\s+#.*", "", "".join(cells[column : column + 1]))
        try:
            parse_typed(seed)
            if not _LOOKS_LIKE_URL.match(seed) or re.search(r"\shttps?:", seed):
                raise UsageError("a row needs one URL")
        except UsageError as error:
            raise bad_row(path, line, str(error)) from None
        seeds.append(seed)
    if not seeds:
        raise CrawlrankError(f"{path} holds no URL")
    return seeds
