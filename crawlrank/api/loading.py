"""`crawlrank.load`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crawlrank.config.errors import UsageError
from crawlrank.config.sources import chosen_settings
from crawlrank.jobs.arguments import File
from crawlrank.jobs.importing.job import import_into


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
    if not isinstance(pages, str | os.PathLike | None) or not isinstance(columns, str | None):
        raise UsageError("pages must be a file, and columns a text such as 'from,to'")
    if links is None and not pages and not archives:
        raise UsageError("give --links, --pages or --warc")
    if links is None and (undirected or columns):
        raise UsageError("--undirected and --columns go with --links")
    chosen = chosen_settings(settings)
    return import_into(Path(db), chosen, links, undirected, columns, pages, archives)
