"""Reading the search index, which is brought up to date when it is opened."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.search.models import Pages, Postings, Statistics
from crawlrank.analysis.text import terms
from crawlrank.analysis.text.tfidf import Vectors, logarithmic
from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.search.indexing import basis_of, update_index
from crawlrank.storage.database import Connection, connect, get_meta, is_writable, transaction
from crawlrank.storage.locks import exclusive, lock_file
from crawlrank.storage.results import search_index
from crawlrank.storage.results.search_index import TERM

log = logging.getLogger(__name__)

_REST_DURING_A_CRAWL = 10  # times as long as the last update took
_LEADING_TERMS = 600  # of a page, which say what it is about
_MOST_TERMS = 50_000

_last_statistics: dict[str, Statistics] = {}  # by the version of the index


class Index:
    def __init__(self, db: Connection) -> None:
        summary = get_meta(db, "search")
        self.db = db
        self.languages: list[str] = summary["languages"]
        if (statistics := _last_statistics.get(summary["version"])) is None:
            arrays = map(self.array, ("idf", "lengths", "norms", "prior"))
            statistics = Statistics(summary["pages"], *arrays)
            _last_statistics.clear()
            _last_statistics[summary["version"]] = statistics
        self.statistics = statistics

    def array(self, name: str) -> NDArray[Any]:
        found = search_index.read_array(self.db, name)
        return np.zeros(0) if found is None else found

    def ids_of(self, words: Sequence[str]) -> dict[str, list[int]]:
        """The terms of each word: up to one for each language."""
        spelt = {w: [terms.term_of(w, language) for language in self.languages] for w in set(words)}
        ids = search_index.term_ids(self.db, (term for each in spelt.values() for term in each))
        return {word: [ids[term] for term in each if term in ids] for word, each in spelt.items()}

    def postings(self, words: Sequence[Sequence[int]]) -> list[Postings]:
        found = search_index.read_postings(self.db, words, self.statistics.size)
        return list(map(Postings._make, found))

    def named(self, names: Sequence[str]) -> list[Postings]:
        ids = search_index.term_ids(self.db, names)
        return self.postings([[ids.get(name, 0)] for name in names])

    def with_phrase(self, words: Sequence[str]) -> NDArray[np.int64]:
        found = [np.zeros(0, np.int64)]
        for language in self.languages:
            spelt = {word: terms.term_of(word, language) for word in set(words)}
            found.append(search_index.pages_with_phrase(self.db, [spelt[word] for word in words]))
        return np.unique(np.concatenate(found))

    def sequences(self, pages: Pages, most: int = _MOST_TERMS) -> list[NDArray[np.uint32]]:
        """The first terms of each page's title and text. Empty for a page outside the index."""
        found = search_index.read_leads(self.db, pages.tolist(), most)
        return [np.frombuffer(found.get(page, b""), TERM) for page in pages.tolist()]

    def vectors(self, pages: Pages) -> Vectors:
        return Vectors.of(self.sequences(pages, _LEADING_TERMS), self.statistics.idf, logarithmic)


@contextmanager
def open_index(path: Path) -> Iterator[Index]:
    """One snapshot of the file, with an index that is whole."""
    with connect(path) as db, ExitStack() as snapshot:
        snapshot.enter_context(transaction(db, "DEFERRED"))
        if _needs_update(db, path):
            snapshot.close()
            with exclusive(path, "index", wait=True):
                if _needs_update(db, path):
                    update_index(db, path)
                snapshot.enter_context(transaction(db, "DEFERRED"))
                get_meta(db, "search")  # takes the snapshot before the next update can start
        yield Index(db)


def _needs_update(db: Connection, path: Path) -> bool:
    summary = get_meta(db, "search")
    if summary and summary["basis"] == basis_of(db):
        return False
    if not is_writable(path):
        if not summary:
            raise CrawlrankError(f"{path} has no search index yet, and is read-only: use a copy")
        log.warning("the search index is out of date, and %s is read-only", path)
        return False
    if summary and lock_file(path, "crawl").exists():
        rest = _REST_DURING_A_CRAWL * (summary["finished"] - summary["started"])
        return not 0 <= time.time() - summary["finished"] < rest
    return True
