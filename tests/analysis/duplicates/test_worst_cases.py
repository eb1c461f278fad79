"""The inputs that fill each buffer most. Under `make test-bounds`, an overrun raises IndexError."""

import random

import numpy as np
import pytest

from crawlrank.analysis.duplicates import minhash
from crawlrank.analysis.duplicates.groups import match_in_order
from crawlrank.analysis.duplicates.shingles import shingle_sequence, word_hashes


@pytest.mark.parametrize(
    ("text", "words"),
    [("", 0), (" ", 0), ("a", 1), ("a " * 99 + "a", 100), ("a日" * 50, 100), ("\U0010ffff", 0)],
)
def test_the_most_words(text, words):
    assert len(word_hashes(text.encode())) == words
    assert len(shingle_sequence(text.encode())) == max(words - 4, 0)


@pytest.mark.parametrize("character", ["é", "日", "\U00020000"])
def test_text_cut_within_a_character(character):
    whole = f"one {character}".encode()
    for size in range(5, len(whole)):
        cut = memoryview(whole)[:size]  # a read past its end would complete the character
        assert word_hashes(cut).tolist() == word_hashes(b"one").tolist()


def test_bytes_that_are_not_utf8():
    assert word_hashes(b"a\xf7\xbf\xbf\xbfb").tolist() == word_hashes(b"a b").tolist()
    chance = random.Random(0)
    for _ in range(300):
        text = chance.randbytes(chance.randrange(12))
        assert len(word_hashes(text)) <= len(text)


def test_bands_must_fit_in_the_signature():
    signatures = np.zeros((2, minhash.LENGTH), np.uint32)
    assert minhash.band_keys(signatures, minhash.Banding(16, 8)).shape == (2, 16)
    with pytest.raises(ValueError, match="longer"):
        minhash.band_keys(signatures, minhash.Banding(43, 3))


def test_every_page_is_kept_with_all_its_edits():
    texts = [b"a b c d e %d" % number for number in range(100)] + [b"", b"too short"]
    assert list(match_in_order(texts, 0.5)) == []
