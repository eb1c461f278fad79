"""Grouping results by hierarchical clustering on the TF-IDF cosine of title and snippet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from crawlrank.analysis.arrays import Numbers, highest_positive
from crawlrank.analysis.text import terms, tfidf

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
        distances = np.maximum(1 - vectors.pairwise_cosines().astype(np.float64), 0)
        tree = hierarchy.linkage(squareform(distances, checks=False), linkage)
        groups = _cut(tree, min(count, len(results)))
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups), 1)}
    labels = {g: _label(vectors, np.equal(groups, g), spellings) for g in numbers}
    return [(numbers[group], labels[group]) for group in groups]


def _cut(tree: Numbers, count: int) -> list[int]:
    """Exactly this many groups: SciPy cuts at a height, and tied merges would give fewer."""
    tree[:, 2] = np.arange(len(tree))
    return list(hierarchy.fcluster(tree, count, "maxclust"))


def _vectors(results: Sequence[Result], query: Sequence[str]) -> tuple[tfidf.Vectors, list[str]]:
    """A row of length 1 for each result, and the usual spelling of each column's term."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    columns: dict[str, int] = {}
    documents = []
    for title, snippet, lang in results:
        document = []
        language = terms.language_of(lang)
        asked = {terms.term_of(word, language) for word in query}  # they tell no result apart
        for text, weight in ((title, TITLE_WEIGHT), (snippet, 1)):
            for written, term in _terms(text, language):
                if term not in asked:
                    spellings[term][written] += 1
                    document += [columns.setdefault(term, len(columns))] * weight
        documents.append(np.array(document, np.int64))
    having = np.bincount(np.concatenate(list(map(np.unique, documents))))
    vectors = tfidf.Vectors.of(documents, tfidf.inverse_frequencies(len(results), having))
    return vectors, [spellings[term].most_common(1)[0][0] for term in columns]


def _terms(text: str, language: str) -> Iterator[tuple[str, str]]:
    """Each with the word as written. Beyond English, short words are taken for stop words."""
    for written in _WRITTEN.findall(text):
        for word in terms.words(written):
            is_unspaced = terms.is_unspaced(word)
            shortest = 2 if is_unspaced or language == terms.ENGLISH else 4
            if len(word) >= shortest and not terms.is_stop_word(word):
                is_cut = is_unspaced and len(written) > _LONGEST_SHOWN
                yield word if is_cut else written.lower(), terms.term_of(word, language)


def _label(vectors: tfidf.Vectors, members: np.typing.NDArray[np.bool_], words: list[str]) -> str:
    """The words that weigh more in the cluster than outside, and that many members share."""
    inside, outside = (
        np.bincount(vectors.terms, vectors.weights * side[vectors.rows]) / max(side.sum(), 1)
        for side in (members, ~members)
    )
    lead = (inside - outside) * np.bincount(vectors.terms, members[vectors.rows])
    best = (words[at] for at in highest_positive(lead))
    return ", ".join(list(dict.fromkeys(best))[:_LABEL_WORDS])
