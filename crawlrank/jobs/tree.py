"""`tree`: the site by folder."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import explanations
from crawlrank.storage.queries.listing import Listing

COLUMNS = ("folder", "pages", "share", "level", "mean_depth", "best_page")

_NO_URLS = "(labels that are no URLs)"
_DEEPEST = 50  # a trap may nest folders by the thousand


@dataclass(slots=True)
class _Folder:
    pages: int = 0
    share: float = 0.0
    reached: int = 0
    clicks: int = 0
    best: tuple[float, str] = (0.0, "")  # its score is negated, so that the least is the best
    children: list[str] = field(default_factory=list)

    def add(self, other: "_Folder") -> None:
        self.best = min(self.best, other.best) if self.pages else other.best
        self.pages += other.pages
        self.share += other.share
        self.reached += other.reached
        self.clicks += other.clicks


def tree(db: Connection, under: str | None, levels: int, limit: int) -> Listing:
    """Each folder, then those inside it, the largest share first. A folder counts all below it."""
    folders: defaultdict[str, _Folder] = defaultdict(_Folder)
    for url, score, depth in explanations.ranked_pages(db):
        page = _Folder(1, score, depth is not None, depth or 0, (-score, url))
        folders[_folder_of(url)].add(page)
    by_level: defaultdict[int, list[str]] = defaultdict(list)
    for name in folders:
        by_level[_level(name)].append(name)
    for level in range(max(by_level, default=0), 0, -1):
        for name in by_level[level]:
            parent = name[: name.rindex("/", 0, -1) + 1]
            if parent not in folders:
                by_level[level - 1].append(parent)
            folders[parent].add(folders[name])
            folders[parent].children.append(name)

    def walk(names: list[str], remaining: int) -> Iterator[tuple[Any, ...]]:
        for name in sorted(names, key=lambda name: (-folders[name].share, name)):
            folder = folders[name]
            mean_depth = folder.clicks / folder.reached if folder.reached else None
            yield name, folder.pages, folder.share, _level(name), mean_depth, folder.best[1]
            if remaining:
                yield from walk(folder.children, remaining - 1)

    roots = by_level[0] if under is None else _folders_named(under, list(folders))
    rows = list(walk(roots, levels or _DEEPEST))
    if limit:  # the largest folders, which always include their parents
        largest = sorted(range(len(rows)), key=lambda index: -rows[index][2])[:limit]
        rows = [rows[index] for index in sorted(largest)]
    return Listing(COLUMNS, rows)


def _folder_of(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        return _NO_URLS
    *folders, last = url.partition("?")[0].split("/", _DEEPEST + 3)
    return "/".join(folders if len(folders) > 2 else [*folders, last]) + "/"


def _level(folder: str) -> int:
    return max(folder.count("/") - 3, 0)


def _folders_named(typed: str, folders: list[str]) -> list[str]:
    """By its URL, with or without the scheme, or by its path."""
    wanted = typed.strip().strip("/")
    named = [
        folder
        for folder in folders
        if wanted in (folder.split("/", skip)[-1].strip("/") for skip in (0, 2, 3))
    ]
    if not named:
        raise CrawlrankError(f"there is no ranked page in the folder {typed!r}")
    return named
