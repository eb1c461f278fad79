"""Grouping results by hierarchical clustering on the TF-IDF cosine of title and snippet."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from crawlrank.analysis.search import terms
from crawlrank.analysis.search.priors import Numbers

TITLE_WEIGHT = 2
_LABEL_WORDS = 3


def cluster(
    results: Sequence[tuple[str, str]], query: Sequence[str], count: int, linkage: str
) -> list[tuple[int, str]]:
    """For each title and snippet: its cluster, numbered in order of appearance, and the label."""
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


def _vectors(
    results: Sequence[tuple[str, str]], query: Sequence[str]
) -> tuple[sparse.csr_array, list[str]]:
    """A row of length 1 for each result, and the usual spelling of each column's term."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    columns: dict[str, int] = {}
    counts: Counter[tuple[int, int]] = Counter()
    asked = set(map(terms.term_of, query))  # they tell no result from another
    for row, (title, snippet) in enumerate(results):
        for text, weight in ((title, TITLE_WEIGHT), (snippet, 1)):
            for word in terms.words(text):
                term = terms.term_of(word)
                if len(word) > 1 and not terms.is_stop_word(word) and term not in asked:
                    spellings[term][word] += 1
                    counts[row, columns.setdefault(term, len(columns))] += weight
    rows, places = np.array(list(counts), np.int64).reshape(-1, 2).T
    weights = np.array(list(counts.values())) * np.log2(len(results) / np.bincount(places)[places])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows] + 1e-300
    matrix = sparse.csr_array((weights, (rows, places)), shape=(len(results), len(columns)))
    return matrix, [spellings[term].most_common(1)[0][0] for term in columns]


def _label(
    vectors: sparse.csr_array, members: np.typing.NDArray[np.bool_], words: list[str]
) -> str:
    """The words that weigh more in the cluster than outside, and that many members share."""
    inside, outside = vectors[members], vectors[~members]
    lead = inside.sum(axis=0) / inside.shape[0] - outside.sum(axis=0) / max(outside.shape[0], 1)
    telling = lead * (inside > 0).sum(axis=0)
    best = (at for at in np.argsort(-telling, kind="stable") if telling[at] > 0)
    return ", ".join([words[at] for at in best if not words[at].isdigit()][:_LABEL_WORDS])
