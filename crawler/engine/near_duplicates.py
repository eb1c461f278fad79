"""Marking near-duplicates while the crawl runs. `rank` forms the final groups."""

from crawlrank.analysis.duplicates import minhash
from crawlrank.analysis.duplicates.shingles import jaccard, shingle_set
from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.checkpoint import Checkpoint
from crawlrank.storage.database import get_meta
from crawlrank.storage.document import Document

_MOST_COMPARED = 4


class NearDuplicates:
    def __init__(self, store: Checkpoint, threshold: float) -> None:
        self._store, self._threshold = store, threshold
        self._banding = minhash.banding_for(threshold)
        # A pair at the threshold falls four standard deviations short once in 10,000 times.
        spread = (threshold * (1 - threshold) / minhash.LENGTH) ** 0.5
        self._least_agreement = threshold - 4 * spread
        if get_meta(store.db, "minhash", minhash.DESCRIPTION) != minhash.DESCRIPTION:
            raise CrawlrankError("the stored signatures were made by another MinHash scheme")
        if get_meta(store.db, "banding") != list(self._banding):
            store.batch.bands_are_outdated = True
            for page, signature in resume.read_kept_signatures(store.db):
                self._index(page, self._keys(signature))
        store.batch.meta |= {"minhash": minhash.DESCRIPTION, "banding": self._banding}

    def check(self, page: int, document: Document) -> bool:
        """Mark the page if it is a duplicate. If it is not, later pages are compared with it."""
        if not (signature := document.signature):
            return False
        keys = self._keys(signature)
        candidates = self._store.pages_in_bands(keys) - {page}
        if candidates and (match := self._best_match(document.text, signature, candidates)):
            self._store.batch.copies[page] = match
            return True
        self._index(page, keys)
        return False

    def forget(self, page: int) -> None:
        if signature := self._store.signature(page):
            self._store.batch.outdated_bands += [(key, page) for key in self._keys(signature)]

    def _best_match(
        self, text: bytes, signature: bytes, pages: set[int]
    ) -> tuple[int, float] | None:
        agreements = [
            (-minhash.agreement(signature, theirs), page)
            for page in pages
            if (theirs := self._store.signature(page))
        ]
        shingles = None
        for negated, page in sorted(agreements)[:_MOST_COMPARED]:
            if -negated < self._least_agreement:
                break
            if (other := self._store.text(page)) == text:
                return page, 1.0
            shingles = shingle_set(text) if shingles is None else shingles
            if (similarity := jaccard(shingles, shingle_set(other))) >= self._threshold:
                return page, similarity
        return None

    def _keys(self, signature: bytes) -> list[int]:
        keys: list[int] = minhash.band_keys(minhash.unpack(signature), self._banding)[0].tolist()
        return keys

    def _index(self, page: int, keys: list[int]) -> None:
        bands = self._store.batch.bands
        for key in keys:
            bands.setdefault(key, []).append(page)
