import random
import re
import unicodedata

import numpy as np
import pytest
from datasketch import MinHash

from crawlrank.analysis.duplicates import minhash
from crawlrank.analysis.duplicates.groups import candidate_clusters, match_in_order
from crawlrank.analysis.duplicates.shingles import jaccard, shingle_set
from tests.servers import prose


def plain_shingles(text):
    kept = (c if c == "_" or unicodedata.category(c)[0] in "LNM" else " " for c in text.casefold())
    words = re.sub("[\u3040-\u9fff]", r" \g<0> ", "".join(kept)).split()
    return {tuple(words[start : start + 5]) for start in range(len(words) - 4)}


def plain_jaccard(first, second):
    return len(first & second) / len(first | second) if first and second else 0.0


def test_the_kernel_gives_datasketchs_bits():
    for words in (5, 6, 100, 5000):
        shingles = shingle_set(prose(words, words).encode())
        reference = MinHash(minhash.LENGTH, minhash.SEED, hashfunc=lambda value: value % 2**32)
        reference.update_batch(shingles.tolist())
        assert reference.scheme == minhash.DESCRIPTION["scheme"]
        assert minhash.sketch(prose(words, words).encode()) == reference.hashvalues.tobytes()


@pytest.mark.parametrize("shared", [60, 150, 270])
def test_the_estimate_is_unbiased_with_the_textbook_variance(shared):
    chance, trials, true = np.random.default_rng(shared), 3000, shared / 300
    estimates = []
    for _ in range(trials):
        union, own = chance.integers(2**63, size=300).astype(np.uint64), (300 - shared) // 2
        first, second = minhash.signature_of(union[own:]), minhash.signature_of(union[:-own])
        estimates.append(np.mean(first == second))
    variance = true * (1 - true) / minhash.LENGTH
    assert abs(np.mean(estimates) - true) < 4 * (variance / trials) ** 0.5
    assert np.var(estimates) == pytest.approx(variance, rel=4 * (2 / trials) ** 0.5)


def test_shingles_follow_the_definition():
    chance = random.Random(0)
    pieces = [
        "a",
        "B",
        "ß",
        "SS",
        "é",
        "e\u0301",
        "Σ",
        "ς",
        "_",
        "7",
        "日",
        "の",
        "😀",
        "-",
        *" " * 6,
    ]
    for _ in range(500):
        first = "".join(chance.choices(pieces, k=chance.randrange(60)))
        second = first[: chance.randrange(60)].upper() + "".join(chance.choices(pieces, k=9))
        sets = [shingle_set(text.encode()) for text in (first, second)]
        assert len(sets[0]) == len(plain_shingles(first))
        assert jaccard(*sets) == plain_jaccard(plain_shingles(first), plain_shingles(second))
    assert minhash.sketch(b"only four words here") is None


@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.9, 1.0])
def test_bands_reach_their_recall(threshold):
    bands, rows = minhash.banding_for(threshold)
    assert bands * rows <= minhash.LENGTH
    assert 1 - (1 - threshold**rows) ** bands >= 0.999


def brute_force_groups(texts, threshold):
    sets, kept, expected = list(map(plain_shingles, texts)), [], {}
    for index, own in enumerate(sets):
        matches = ((k, s) for k in kept if (s := plain_jaccard(own, sets[k])) >= threshold)
        if match := next(matches, None):
            expected[index] = match
        else:
            kept.append(index)
    return expected


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9, 1.0])
def test_groups_match_brute_force(threshold):
    chance, texts = random.Random(threshold), []
    for number in range(300):
        words = chance.choice(texts).split() if number % 10 else prose(number, 150).split()
        for _ in range(chance.randrange(3)):
            words[chance.randrange(len(words))] = prose(chance.random(), 1)
        grown = words + prose(chance.random(), chance.randrange(12)).split()
        texts.append(" ".join(chance.choice([words, grown, words[chance.randrange(12) :]])))
    expected = brute_force_groups(texts, threshold)
    signatures = minhash.unpack(b"".join(minhash.sketch(text.encode()) for text in texts))
    found = {}
    for cluster in candidate_clusters(
        minhash.band_keys(signatures, minhash.banding_for(threshold))
    ):
        for copy, first, value in match_in_order((texts[i].encode() for i in cluster), threshold):
            found[cluster[copy]] = (cluster[first], value)
    assert found == expected != {}


@pytest.mark.parametrize("threshold", [0.5, 0.75, 0.9, 1.0])
def test_pages_on_one_template_match_as_by_brute_force(threshold):
    chance, copies = random.Random(threshold), 0
    for round_ in range(30):
        template, texts = prose(round_, chance.randrange(3, 120)).split(), []
        for _ in range(chance.choice([2, 5, 80])):
            words = template.copy()
            for _ in range(chance.randrange(2 + round_ % 6)):
                at = chance.randrange(len(template))
                words[at : at + chance.randrange(3)] = chance.choices("abc", k=chance.randrange(4))
            texts.append(" ".join(words))
        found = match_in_order((text.encode() for text in texts), threshold)
        expected = brute_force_groups(texts, threshold)
        assert {copy: (kept, value) for copy, kept, value in found} == expected
        copies += len(expected)
    assert copies > 50
