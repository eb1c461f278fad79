"""MinHash signatures, bit for bit those of datasketch's `affine32` scheme, and their LSH bands."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.compiled.jit import kernel, loop
from crawlrank.analysis.duplicates.shingles import Shingles, shingle_sequence

Signatures = NDArray[np.uint32]

LENGTH = 128
SEED = 1
DESCRIPTION = {"scheme": "affine32", "seed": SEED, "length": LENGTH}
RECALL = 0.999
_NO_MINIMA = np.full(LENGTH, 2**32 - 1, np.uint32)  # as long as the permutations


class Banding(NamedTuple):
    bands: int
    rows: int


@cache
def banding_for(threshold: float) -> Banding:
    """The most selective bands that still find 99.9% of the pairs at the threshold."""
    return next(
        Banding(bands, rows)
        for rows in range(LENGTH, 0, -1)
        for bands in range(1, LENGTH // rows + 1)
        if 1 - (1 - threshold**rows) ** bands >= RECALL
    )


def signature_of(shingles: Shingles) -> Signatures:
    """The signature of a set, given the low 32 bits of each shingle as its hash."""
    signature = _NO_MINIMA.copy()
    _take_minima(shingles, *_permutations(), signature)
    return signature


def sketch(text: bytes) -> bytes | None:
    """A text's signature as it is stored, or None if the text is too short to shingle."""
    shingles = shingle_sequence(text)
    return signature_of(shingles).tobytes() if len(shingles) else None


def unpack(stored: bytes) -> Signatures:
    """Stored signatures, one a row."""
    return np.frombuffer(stored, np.uint32).reshape(-1, LENGTH)


def agreement(first: bytes, second: bytes) -> float:
    """The share of two stored signatures' values that are equal: an estimate of Jaccard's index."""
    return int(np.count_nonzero(unpack(first) == unpack(second))) / LENGTH


def band_keys(signatures: Signatures, banding: Banding) -> NDArray[np.int64]:
    """One row of keys for each signature. Equal keys mean an equal band."""
    if banding.bands * banding.rows > signatures.shape[1]:
        raise ValueError("the bands are longer than the signatures")
    keys = np.empty((len(signatures), banding.bands), np.int64)
    _hash_bands(signatures, banding.rows, keys)
    return keys


@loop
def _hash_bands(signatures: Signatures, rows: int, keys: NDArray[np.int64]) -> None:
    for page in range(len(keys)):
        for band in range(keys.shape[1]):
            key = band
            for slot in range(band * rows, (band + 1) * rows):
                key = (key ^ key >> 29) * 0x2545F4914F6CDD1D + signatures[page, slot]
            keys[page, band] = key


@cache
def _permutations() -> tuple[Signatures, Signatures]:
    generator = np.random.RandomState(SEED)
    multipliers = generator.randint(0, 2**31, LENGTH, dtype=np.uint32) * np.uint32(2) + np.uint32(1)
    return multipliers, generator.randint(0, 2**32, LENGTH, dtype=np.uint32)


@kernel()
def _take_minima(
    shingles: Shingles, multipliers: Signatures, addends: Signatures, out: Signatures
) -> None:
    # Each step is cast back to 32 bits, which lets the loops use vector instructions.
    mixed = np.empty(len(shingles), np.uint32)
    for index in range(len(shingles)):
        value = np.uint32(shingles[index])  # MurmurHash3's finaliser follows
        value = np.uint32(np.uint32(value ^ (value >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        value = np.uint32(np.uint32(value ^ (value >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        mixed[index] = value ^ (value >> np.uint32(16))
    for slot in range(len(out)):
        multiplier, addend, least = multipliers[slot], addends[slot], out[slot]
        for index in range(len(mixed)):
            least = min(least, np.uint32(multiplier * mixed[index] + addend))
        out[slot] = least
