"""Finding a topic's pages in the shards."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crawlrank.cluster.shards import Shards, open_shards
from crawlrank.jobs.topics import PageFinder
from crawlrank.storage.database import Connection, connect
from crawlrank.storage.queries.urls import urls_of
from crawlrank.storage.results import topics
from crawlrank.storage.shards.catalog import note_url, own_pages


@contextmanager
def finder_in_shards(path: Path, chosen: Mapping[str, Any]) -> Iterator[PageFinder]:
    with (
        connect(path, sharded=True) as db,
        open_shards(path, db, chosen) as shards,
        shards.running(),
    ):
        yield _ShardPageFinder(db, shards)


class _ShardPageFinder(PageFinder):
    def __init__(self, db: Connection, shards: Shards) -> None:
        super().__init__(db)
        self._shards = shards

    def named(self, names: Iterable[str]) -> dict[str, int | None]:
        found: dict[str, set[str]] = {name: set() for name in names}
        for part in self._shards.ask(_urls_named, list(found)):
            for name, url in part:
                found[name].add(url)
        return {
            name: note_url(self.db, urls.pop()) if len(urls) == 1 else None
            for name, urls in found.items()
        }

    def count(self, pages: Sequence[int], globs: Sequence[str]) -> tuple[int, bool]:
        counts, rankable = zip(
            *self._shards.ask(_count, urls_of(self.db, pages), globs), strict=True
        )
        return sum(counts), any(rankable)


def _urls_named(db: Connection, names: list[str]) -> list[tuple[str, str]]:
    pages = {name: page for name, page in PageFinder(db).named(names).items() if page}
    return list(zip(pages, urls_of(db, list(pages.values())), strict=True))


def _count(db: Connection, urls: list[str], globs: Sequence[str]) -> tuple[int, bool]:
    named = filter(None, PageFinder(db).named(urls).values())
    pages = own_pages(db, [*{*named, *topics.matching_pages(db, globs)}])
    return len(pages), topics.any_rankable(db, pages)
