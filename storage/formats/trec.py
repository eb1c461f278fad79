"""The files of an evaluation: queries, TREC judgements and TREC runs."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.formats.blocks import Cells
from crawlrank.storage.formats.cells import printable
from crawlrank.storage.formats.delimited import Rows, all_rows, bad_row, open_text
from crawlrank.storage.formats.files import written_whole
from crawlrank.storage.formats.headers import Header, cells_at, header_word, split_table

_A_QUERY = "a query is an id, a tab and a text"
_NUMBERED = re.compile(r"[^\s\d]*\d\S*").fullmatch  # an id, and no word of a title
_TABBED = re.compile(r'("?)([^\s"]+)\1 *(\t)\s*(.*)')
_QUERY = re.compile(r'("?)([^\s,;|:"]+)\1(?: *+([,;|:]) *| +)(.*)')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_GRADE = re.compile(r"[-+]?\d+(?:[.,]0*)?")
_IDS = ("id", "qid", "queryid", "query", "topic", "topicid", "num", "number")
_TEXTS = ("text", "querytext", "query", "question", "title")
_GRADES = ("rel", "relevance", "relevant", "grade", "score", "label", "judgement", "judgment")
_DOCUMENTS = ("url", "doc", "docid", "docno", "document", "documentid", "corpusid", "page")
_JUDGED = (_IDS, _DOCUMENTS, _GRADES)
_PLACES = {3: (0, 1, 2), 4: (0, 2, 3)}  # of those without a header, by the width of the row


def read_queries(path: Path) -> dict[str, str]:
    queries: dict[str, str] = {}
    for line, name, text in _query_rows(path):
        if not name or not text:
            raise bad_row(path, line, _A_QUERY)
        if name in queries:
            raise bad_row(path, line, f"the id {name!r} is used twice")
        queries[name] = text
    if not queries:
        raise CrawlrankError(f"{path} holds no queries; each line is an id, a tab and a text")
    return queries


def _query_rows(path: Path) -> Iterator[tuple[int, str, str]]:
    """A query may hold any separator, and its quotes mean a phrase. So the file is read as a table
    only if its header has further columns, or another order.
    """
    with open_text(path) as file:
        written = list(file)
    lines = {
        line: text.strip()
        for line, text in enumerate(written, 1)
        if text.strip(" \t,;|\r\n") and not text.startswith(("#", "sep=", "```"))
    }
    roughly = [(line, re.split("[\t,;|]", text.rstrip(",;|"))) for line, text in lines.items()]
    _, header, rows = split_table(roughly, _query_columns, lambda cells: _NUMBERED(cells[0]))
    if len(header) > 2 or _query_columns(header) == [1, 0]:
        table = Rows(path, io.StringIO("".join(written), newline=""))
        _, header, rows = split_table(list(table), _query_columns)
        for line, cells in rows:
            if any(cells[len(header) :]):
                raise bad_row(path, line, "there are more columns than the header names")
            name, text = cells_at(cells, _query_columns(header))
            yield line, name, text
    else:
        yield from _query_lines(path, [(n, lines[n]) for n, _ in (rows if header else roughly)])


def _query_columns(header: Header) -> list[int]:
    """`query` may name either."""
    ids, texts = header.columns(_IDS), header.columns(_TEXTS)
    return next(([name, text] for name in ids for text in texts if name != text), [])


def _query_lines(path: Path, lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    rows = [(n, _TABBED.fullmatch(text) or _QUERY.fullmatch(text)) for n, text in lines]
    separators = Counter(found[3] for _, found in rows if found)
    separator = max(separators, key=lambda s: (separators[s], s is not None), default=None)
    has_begun = False
    for line, found in rows:
        # Above the first query stand a title or a header, if anything.
        if not found or (found[3] != separator and not _NUMBERED(found[2])):
            if has_begun:
                raise bad_row(path, line, _A_QUERY)
            continue
        quoted, name, _, text = found.groups()
        text = text.rstrip(separator or "")
        cell = _QUOTED.fullmatch(text)
        # A spreadsheet's quotes, as against those of a phrase.
        if cell and (quoted or '""' in cell[1] or separator in (",", ";")):
            text = cell[1].replace('""', '"')
        if has_begun or _NUMBERED(name) or (text and header_word(name) not in _IDS):
            has_begun = True
            yield line, name, text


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
    every = [(line, _filled(cells)) for line, cells in all_rows(path)]
    _, header, rows = split_table(
        every, lambda header: header.find(*_JUDGED), lambda cells: _judgement(cells, []), None
    )
    places, has_begun = header.find(*_JUDGED), False
    for line, cells in rows if header else every:
        if found := _judgement(cells, places):
            has_begun = True
            yield line, *found
        elif has_begun or ((header or len(cells) in _PLACES) and "://" in " ".join(cells)):
            raise bad_row(path, line, "a judgement is: query 0 url grade, a whole number")


def _filled(cells: list[str]) -> list[str]:
    """Without the empty cells at the end. A line may be split by spaces where others are not."""
    cells = cells[0].split() if len(cells) == 1 else cells
    while not cells[-1]:
        cells.pop()
    return cells


def _judgement(cells: Cells, places: Sequence[int]) -> tuple[str, str, int] | None:
    if places := places or _PLACES.get(len(cells), ()):
        query, url, grade = cells_at(cells, places)
        if query and url and _GRADE.fullmatch(grade):
            return query, url, int(re.split("[.,]", grade)[0])
    return None


def write_run(path: Path, rankings: Mapping[str, Sequence[tuple[str, float]]]) -> None:
    """Scores fall strictly even in single precision, since trec_eval orders ties its own way."""
    lines = []
    for query, ranking in rankings.items():
        last = np.float32("inf")
        for rank, (url, score) in enumerate(ranking, 1):
            last = min(np.float32(score), np.nextafter(last, np.float32("-inf")))
            name = re.sub(r"\s", lambda space: quote(space[0]), url)
            lines.append(f"{query} Q0 {name} {rank} {last:.9g} crawlrank\n")
    with written_whole(path) as file:
        file.write(printable("".join(lines)).encode())
