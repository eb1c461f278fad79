"""Which shard owns which hosts."""

from functools import lru_cache
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from crawlrank.crawler.urls import domain_of, site_of


class Part(NamedTuple):
    """One shard's place among them all."""

    number: int
    of: int

    def owner(self, origin: str) -> int:
        return _domain_hash(origin) % self.of

    def owns(self, origin: str) -> bool:
        return self.owner(origin) == self.number


@lru_cache(maxsize=100_000)
def _domain_hash(origin: str) -> int:
    # Without `www.` first, so that a site stays together even where that is its whole domain.
    return xxh3_64_intdigest(domain_of(f"http://{site_of(origin)}").rstrip(".").encode())
