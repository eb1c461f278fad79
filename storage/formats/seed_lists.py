"""Reading `--seeds FILE`: a list of URLs, or a table with a column of them."""

import re
from collections.abc import Callable
from pathlib import Path

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage.formats.blocks import Cells
from crawlrank.storage.formats.delimited import all_rows, bad_row
from crawlrank.storage.formats.headers import cells_at, split_table

_HEADERS = ("url", "urls", "seed", "seeds", "address", "link", "site", "website", "domain", "page")
_LOOKS_LIKE_URL = re.compile(
    r"(?i)https?://|([^/\s]*@)?(localhost|[\w-]+(?=:\d)|\[[\da-f:]+\]|[\w-]+(\.[\w-]+)+)([:/?]|$)"
)


def read_seeds(path: Path, check: Callable[[str], object]) -> list[str]:
    """`check` raises a UsageError for a URL that cannot be crawled."""
    every = all_rows(path, may_be_list=True)
    _, header, rows = split_table(every, lambda h: h.find(_HEADERS), _url_columns, within=None)
    if not rows or not (places := header.find(_HEADERS) or _url_columns(rows[0][1])):
        raise CrawlrankError(f"{path} holds no URL")
    seeds = []
    for line, cells in rows:
        seed = re.sub(r"\s+#.*", "", cells_at(cells, places)[0])
        try:
            check(seed)
            if not _LOOKS_LIKE_URL.match(seed) or re.search(r"\shttps?:", seed):
                raise UsageError("a row needs one URL")
        except UsageError as error:
            raise bad_row(path, line, str(error)) from None
        seeds.append(seed)
    return seeds


def _url_columns(cells: Cells) -> list[int]:
    return [at for at, cell in enumerate(cells) if _LOOKS_LIKE_URL.match(cell)]
