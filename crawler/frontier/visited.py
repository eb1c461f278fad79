"""The hashed visited set: URL to page id, at about 20 bytes a URL and without the URLs.

Two URLs are taken for one if their 64-bit hashes agree. Among ten million URLs, the chance of any
such pair is 3 in a million.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.compiled.jit import loop

Hashes = NDArray[np.int64]


class VisitedSet:
    def __init__(self, expected: int = 1000) -> None:
        self.limit = 1  # the next id; 0 marks a free slot
        self._hashes = np.zeros(0, np.int64)  # by id
        self._slots = np.zeros(0, np.int32)
        self._make_room(expected)

    def add(self, urls: Iterable[bytes]) -> Ints:
        """The id of each URL. New URLs get the next ids, in order."""
        return self._add(np.frombuffer(b"".join(map(xxh3_64_digest, urls)), np.int64))

    def _add(self, hashes: Hashes) -> Ints:
        if self.limit + len(hashes) > len(self._hashes):
            self._make_room(self.limit + len(hashes))
        ids = np.empty(len(hashes), np.int32)
        self.limit = _intern(hashes, self._hashes, self._slots, self.limit, ids)
        return ids

    def _make_room(self, needed: int) -> None:
        known = self._hashes[1 : self.limit]
        known.flags.writeable = False  # the type that the kernel is compiled for
        slots = 1 << (needed * 3 // 2 + 1).bit_length()
        self._slots, self.limit = np.zeros(slots, np.int32), 1
        self._hashes = np.zeros(slots * 3 // 4, np.int64)
        self._add(known)


@loop
def _intern(hashes: Hashes, known: Hashes, slots: Ints, limit: int, ids: Ints) -> int:
    mask = len(slots) - 1
    for index in range(len(hashes)):
        slot = hashes[index] & mask
        while slots[slot] and known[slots[slot]] != hashes[index]:
            slot = (slot + 1) & mask
        if not slots[slot]:
            slots[slot], known[limit] = limit, hashes[index]
            limit += 1
        ids[index] = slots[slot]
    return limit
