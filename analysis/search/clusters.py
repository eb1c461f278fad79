"""Grouping results by hierarchical clustering on the TF-IDF cosine of title and snippet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from crawlrank.analysis.search.priors import Numbers
from crawlrank.analysis.text import terms

Result = tuple[str, str, str | None]  # title, snippet and language

TITLE_WEIGHT = 2
# Japanese words are told by their script; hiragana is mostly grammar.
_WRITTEN = re.compile(r"[\u30a1-\u30fc]+|[\u3400-\u9fff]+|[^\s\d!-@\[-`{-~\u2000-\u9fff]+")
_LONGEST_SHOWN = 8  # characters of a script without spaces
_LABEL_WORDS = 3


def cluster(
    results: Sequence[Result], query: Sequence[str], count: int, linkage: str
) -> list[tuple[int, str]]:
    """For each result: its cluster, numbered in order of appearance, and the label."""
    vectors, spellings = _vectors(results, query)
    groups = [0] * len(results)
    if len(results) > 1:
        distances = np.maximum(1 - (vectors @ vectors.T).toarray(), 0)
        tree = hierarchy.linkage(squareform(distances, checks=False), linkage)
        groups = _cut(tree, min(count, len(results)))
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups), 1)}
    labels = {g: _label(vectors, np.equal(groups, g), spellings) for g in numbers}
    return [(numbers[group], labels[group]) for group in groups]


def _cut(tree: Numbers, count: int) -> list[int]:
    """Exactly this many groups: SciPy cuts at a height, and tied merges would give fewer."""
    tree[:, 2] = np.arange(len(tree))
    return list(hierarchy.fcluster(tree, count, "maxclust"))


def _vectors(results: Sequence[Result], query: Sequence[str]) -> tuple[sparse.csr_array, list[str]]:
    """A row of length 1 for each result, and the usual spelling of each column's term."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    columns: dict[str, int] = {}
    counts: Counter[tuple[int, int]] = Counter()
    for row, (title, snippet, lang) in enumerate(results):
        language = terms.language_of(lang)
        asked = {terms.term_of(word, language) for word in query}  # they tell no result apart
        for text, weight in ((title, TITLE_WEIGHT), (snippet, 1)):
            for written, term in _terms(text, language):
                if term not in asked:
                    spellings[term][written] += 1
                    counts[row, columns.setdefault(term, len(columns))] += weight
    rows, places = np.array(list(counts), np.int64).reshape(-1, 2).T
    weights = np.array(list(counts.values())) * np.log2(len(results) / np.bincount(places)[places])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows] + 1e-300
    matrix = sparse.csr_array((weights, (rows, places)), shape=(len(results), len(columns)))
    return matrix, [spellings[term].most_common(1)[0][0] for term in columns]


def _terms(text: str, language: str) -> Iterator[tuple[str, str]]:
    """Each with the word as written. Beyond English, short words are taken for stop words."""
    for written in _WRITTEN.findall(text):
        for word in terms.words(written):
            is_unspaced = terms.is_unspaced(word)
            shortest = 2 if is_unspaced or language == terms.ENGLISH else 4
            if len(word) >= shortest and not terms.is_stop_word(word):
                is_cut = is_unspaced and len(written) > _LONGEST_SHOWN
                yield word if is_cut else written.lower(), terms.term_of(word, language)


def _label(
    vectors: sparse.csr_array, members: np.typing.NDArray[np.bool_], words: list[str]
) -> str:
    """The words that weigh more in the cluster than outside, and that many members share."""
    inside, outside = vectors[members], vectors[~members]
    lead = inside.sum(axis=0) / inside.shape[0] - outside.sum(axis=0) / max(outside.shape[0], 1)
    telling = lead * (inside > 0).sum(axis=0)
    best = (words[at] for at in np.argsort(-telling, kind="stable") if telling[at] > 0)
    return ", ".join(list(dict.fromkeys(best))[:_LABEL_WORDS])
