"""The files of an evaluation: queries, TREC judgements and TREC runs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.formats.cells import printable
from crawlrank.storage.formats.delimited import bad_row, header_word, open_text, read_rows

_TABBED = re.compile(r'("?)([^\s"]+)\1 *(\t)\s*(.*)')
_QUERY = re.compile(r'("?)([^\s,;|:"]+)\1(?: *+([,;|:]) *| +)(.*)')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_GRADE = re.compile(r"[-+]?\d+(?:[.,]0*)?")
_IDS = ("id", "qid", "queryid", "query", "topic", "topicid", "num", "number")
_GRADES = ("rel", "relevance", "relevant", "grade", "score", "label", "judgement", "judgment")
_DOCUMENTS = ("url", "doc", "docid", "docno", "document", "documentid", "corpusid", "page")


def read_queries(path: Path) -> dict[str, str]:
    """Not read as a table: a query may hold any separator, and its quotes mean a phrase."""
    with open_text(path) as file:
        written = [(line, text) for line, text in enumerate(file, 1) if text.strip(" \t,;|\r\n")]
    lines = [(n, text.strip()) for n, text in written if not text.startswith(("#", "sep="))]
    rows = [(n, _TABBED.fullmatch(text) or _QUERY.fullmatch(text)) for n, text in lines]
    separators = Counter(found[3] for _, found in rows if found)
    separator = max(separators, key=lambda s: (separators[s], s is not None), default=None)
    queries: dict[str, str] = {}
    for line, found in rows:
        # Above the first query stand a title or a header, if anything.
        if not found or (found[3] != separator and not re.search(r"\d", found[2])):
            if queries:
                raise bad_row(path, line, "a query is an id, a tab and a text")
            continue
        quoted, name, _, text = found.groups()
        text = text.rstrip(separator or "")
        cell = _QUOTED.fullmatch(text)
        if cell and (
            quoted or '""' in cell[1] or separator in (",", ";")
        ):  # as spreadsheets write it
            text = cell[1].replace('""', '"')
        if name in queries:
            raise bad_row(path, line, f"the id {name!r} is used twice")
        if queries or header_word(name) not in _IDS:
            queries[name] = text
    if not queries:
        raise CrawlrankError(f"{path} holds no queries; each line is an id, a tab and a text")
    return queries


def read_judgements(path: Path) -> dict[str, dict[str, int]]:
    """For each query, the grade of each judged page. The second of four columns is ignored."""
    judged: dict[str, dict[str, int]] = defaultdict(dict)
    for line, query, url, grade in _judgement_rows(path):
        if judged[query].setdefault(url, grade) != grade:
            raise bad_row(path, line, f"{url} has two grades for the query {query!r}")
    if not judged:
        raise CrawlrankError(f"{path} holds no judgements; each line is: query 0 url grade")
    return judged


def _judgement_rows(path: Path) -> Iterator[tuple[int, str, str, int]]:
    columns, has_begun = None, False
    with read_rows(path) as rows:
        for line, cells in rows:
            cells = cells[0].split() if len(cells) == 1 else cells
            while cells and not cells[-1]:
                cells.pop()
            if not has_begun and (named := _named_columns(cells)):
                columns = named
                continue
            places = columns or {3: (0, 1, 2), 4: (0, 2, 3)}.get(len(cells))
            if places and max(places) < len(cells) and _GRADE.fullmatch(cells[places[2]]):
                query, url, grade = (cells[place] for place in places)
                has_begun = True
                yield line, query, url, int(re.split("[.,]", grade)[0])
            elif has_begun or (places and "://" in " ".join(cells)):
                raise bad_row(path, line, "a judgement is: query 0 url grade, a whole number")


def _named_columns(cells: Sequence[str]) -> tuple[int, ...] | None:
    header = list(map(header_word, cells))
    found = [
        [header.index(w) for w in words if w in header] for words in (_IDS, _DOCUMENTS, _GRADES)
    ]
    return tuple(places[0] for places in found) if all(found) else None


def write_run(path: Path, rankings: Mapping[str, Sequence[tuple[str, float]]]) -> None:
    """Scores fall strictly even in single precision, since trec_eval orders ties its own way."""
    lines = []
    for query, ranking in rankings.items():
        last = np.float32("inf")
        for rank, (url, score) in enumerate(ranking, 1):
            last = min(np.float32(score), np.nextafter(last, np.float32("-inf")))
            name = re.sub(r"\s", lambda space: quote(space[0]), url)
            lines.append(f"{query} Q0 {name} {rank} {last:.9g} crawlrank\n")
    try:
        path.write_text(printable("".join(lines)), encoding="utf-8")
    except OSError as error:
        raise CrawlrankError(f"cannot write {path}: {error.strerror}") from None
