"""The live search page. Its whole state, marks included, is in its address."""

from collections.abc import Iterator
from typing import Any

from crawlrank.analysis.search.snippets import matches
from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.reading import Reader
from crawlrank.jobs.search.job import search
from crawlrank.jobs.search.options import Options
from crawlrank.storage.queries.listing import Row
from crawlrank.web.queries import Query
from crawlrank.web.text import shown, without_path

_RESULTS, _RESULTS_A_CLUSTER = 20, 10
_CLUSTER_CHOICES = (2, 3, 4, 5, 6, 8)
_LINKAGE = "complete"  # the others tend to leave one large cluster and a few lone pages
_MARKS = ("relevant", "irrelevant")


def search_values(reader: Reader, query: Query) -> dict[str, Any]:
    words, offset = query.text("q").strip(), query.count("offset")
    clusters = query.count("clusters")
    # A pressed button comes last, and overrules what the form carried.
    pressed = {url: name for name, url in query.pairs if name in (*_MARKS, "unmark")}
    marks = {url: name for url, name in pressed.items() if name in _MARKS}
    if query.text("marked_for", words) != words:  # marks belong to the query they were made for
        marks = {}
    relevant, irrelevant = ([url for url in marks if marks[url] == name] for name in _MARKS)
    size = max(_RESULTS, _RESULTS_A_CLUSTER * clusters)
    results: list[Row] = []
    problem = None
    if words:
        try:
            options = Options(relevant=relevant, irrelevant=irrelevant)
            rows = slice(offset, offset + size)
            results = search(reader, words, options, rows, clusters, _LINKAGE)
        except CrawlrankError as error:
            problem = without_path(error, reader.path)
    groups: dict[object, list[Row]] = {}
    for result in results:
        result["pieces"] = list(_pieces(shown(result["snippet"] or ""), words))
        groups.setdefault(result.get("cluster"), []).append(result)
    return {
        "words": words,
        "clusters": clusters,
        "cluster_choices": _CLUSTER_CHOICES,
        "marks": marks,
        "groups": list(groups.values()),
        "problem": problem,
        "pager": query.pager(size, len(results) == size),
    }


def _pieces(snippet: str, words: str) -> Iterator[tuple[str, bool]]:
    """The snippet in order, and whether each piece matches the query."""
    done = 0
    for start, end in matches(snippet, words):
        yield snippet[done:start], False
        yield snippet[start:end], True
        done = end
    yield snippet[done:], False
