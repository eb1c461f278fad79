"""The stored signatures as datasketch's objects. Nothing else imports datasketch."""

from collections.abc import Iterator
from pathlib import Path

from datasketch import MinHash

from crawlrank.analysis.duplicates.minhash import DESCRIPTION, LENGTH, SEED, unpack
from crawlrank.jobs.reading import Reader
from crawlrank.storage.database import connect
from crawlrank.storage.queries.snapshot import read_current_signatures

_PAGES_PER_READ = 5000


def minhashes(reader: Reader) -> Iterator[tuple[str, MinHash]]:
    """A file that cannot give them is refused now, not at the first pair."""
    with reader.snapshot():
        return _pairs(reader.path)


def _pairs(path: Path) -> Iterator[tuple[str, MinHash]]:
    options = {"seed": SEED, "scheme": DESCRIPTION["scheme"], "hashfunc": _low_32_bits}
    permutations = MinHash(LENGTH, **options).permutations
    last = 0
    while True:
        with connect(path) as db:  # closed before any pair is yielded, as the caller may stop there
            rows = read_current_signatures(db, last, _PAGES_PER_READ)
        if not rows:
            return
        for _, url, signature in rows:
            yield (
                url,
                MinHash(hashvalues=unpack(signature)[0], permutations=permutations, **options),
            )
        last = rows[-1][0]


def _low_32_bits(shingle: int) -> int:
    return int(shingle) % 2**32
