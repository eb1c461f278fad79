"""The tables of the search index.

FTS5 holds the positions, and answers phrases. Scoring reads the same postings packed, a block of
pages a row, because FTS5 takes microseconds for each page that has a word and NumPy nanoseconds.
"""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import insert_columns, insert_rows, parse_integers, read_by_id
from crawlrank.storage.database import Connection

BLOCK = 1 << 14  # page ids
# FTS5 takes about 20 KB for each term of a phrase, so the rest is checked in the stored fields.
_MATCHED_TERMS = 16
_MERGED_PAGES = 2000  # of the file, in one transaction
TERM = np.dtype("<u4")
# `page` counts from the start of the block. The others say how often each field has the term.
POSTING = np.dtype([("page", "<u2"), ("title", "u1"), ("anchors", "u1"), ("text", "<u2")])


class Fields(NamedTuple):
    """Term ids, packed."""

    title: bytes
    anchors: bytes
    names: bytes
    text: bytes


def read_vocabulary(db: Connection) -> list[str]:
    """Every term, by its id. 0 is no term, and an id that is free has an empty one."""
    (last,) = db.execute("SELECT ifnull(max(id), 0) FROM search_terms").fetchone()
    vocabulary = [""] * int(last + 1)
    for number, term in db.execute("SELECT id, term FROM search_terms"):
        vocabulary[number] = term
    return vocabulary


def add_terms(db: Connection, ids: Sequence[int], vocabulary: Sequence[str]) -> None:
    insert_columns(db, "INSERT INTO search_terms", ids, [vocabulary[number] for number in ids])


def remove_terms(db: Connection, ids: NDArray[np.int64]) -> None:
    query = "DELETE FROM search_terms WHERE id IN (SELECT value FROM json_each(?))"
    db.execute(query, (json.dumps(ids.tolist()),))


def merge_some(db: Connection, *, is_first: bool) -> bool:
    """A step in merging FTS5's segments into one, which alone frees the room of removed pages.

    Returns whether there was work to do.
    """
    before = db.total_changes
    pages = -_MERGED_PAGES if is_first else _MERGED_PAGES  # the minus takes in every segment
    db.execute("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", (pages,))
    return db.total_changes - before > 1


def term_ids(db: Connection, terms: Iterable[str]) -> dict[str, int]:
    query = "SELECT term, s.id FROM json_each(?) CROSS JOIN search_terms AS s ON term = value"
    return dict(db.execute(query, (json.dumps(list(terms)),)))


def read_digests(db: Connection, first: int, end: int) -> dict[int, int]:
    query = "SELECT id, digest FROM search_pages WHERE id >= ? AND id < ?"
    return dict(db.execute(query, (first, end)))


def replace_pages(
    db: Connection,
    outdated: Sequence[int],
    pages: Sequence[tuple[int, int, Fields]],
    spell: Callable[[bytes], str],
) -> None:
    """Take pages out, and put others in with their digests. `spell` turns term ids into text."""

    def row(page: int, fields: Fields) -> tuple[int, str, str, str]:
        return page, spell(fields.title), spell(fields.anchors), spell(fields.text)

    columns = "rowid, title, anchors, text"
    db.executemany(  # an index without content must be told what it is to forget
        f"INSERT INTO search_index (search_index, {columns}) VALUES ('delete', ?, ?, ?, ?)",
        [row(page, fields) for page, fields in read_fields(db, outdated)],
    )
    db.executemany("DELETE FROM search_pages WHERE id = ?", [(page,) for page in outdated])
    insert_rows(db, f"INSERT INTO search_index ({columns})", (row(p, f) for p, _, f in pages))
    insert_rows(db, "INSERT INTO search_pages", ((p, digest, *f) for p, digest, f in pages))
    blocks = {(page // BLOCK,) for page in [*outdated, *(page for page, *_ in pages)]}
    db.executemany("INSERT OR IGNORE INTO search_stale_blocks VALUES (?)", blocks)


def read_fields(db: Connection, pages: Iterable[int]) -> Iterator[tuple[int, Fields]]:
    """For those of the pages that are in the index, in the order given."""
    rows = db.execute(
        "SELECT s.id, title, anchors, names, text"
        " FROM json_each(?) CROSS JOIN search_pages AS s ON s.id = value",
        (json.dumps(list(pages)),),
    )
    return ((page, Fields(*fields)) for page, *fields in rows)


def read_leads(db: Connection, pages: Sequence[int], terms: int) -> dict[int, bytes]:
    """The title of each page, and then the start of its text."""
    rows = db.execute(
        "SELECT s.id, title, substr(text, 1, ?)"
        " FROM json_each(?) CROSS JOIN search_pages AS s ON s.id = value",
        (terms * TERM.itemsize, json.dumps(pages)),
    )
    return {page: title + (text or b"") for page, title, text in rows}


def stale_blocks(db: Connection) -> list[int]:
    return [block for (block,) in db.execute("SELECT block FROM search_stale_blocks")]


def write_block(db: Connection, block: int, terms: NDArray[Any], postings: NDArray[Any]) -> None:
    """The postings of a block of pages, sorted by their terms."""
    db.execute("DELETE FROM search_postings WHERE id >= ? AND id < ?", _span(block))
    starts = np.flatnonzero(np.diff(terms, prepend=0))
    data, bounds = postings.tobytes(), np.append(starts, len(terms)) * POSTING.itemsize
    rows = list(map(data.__getitem__, map(slice, bounds[:-1].tolist(), bounds[1:].tolist())))
    insert_columns(db, "INSERT INTO search_postings", terms[starts] + _span(block)[0], rows)
    db.execute("DELETE FROM search_stale_blocks WHERE block = ?", (block,))


def read_block(db: Connection, block: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """The term of each posting, and the postings."""
    query = "SELECT id, postings FROM search_postings WHERE id >= ? AND id < ?"
    ids, postings = _unpacked(db.execute(query, _span(block)).fetchall())
    return ids & 0xFFFFFFFF, postings


def read_postings(
    db: Connection, words: Sequence[Sequence[int]], size: int
) -> list[tuple[NDArray[np.int64], NDArray[Any]]]:
    """For each word, given as terms: the pages with ids below `size` that have it, and postings."""
    blocks = range(size // BLOCK + 1)
    wanted = [[block << 32 | term for term in word for block in blocks] for word in words]
    stored = dict(read_by_id(db, "search_postings", "postings", list(chain.from_iterable(wanted))))
    rows = [[(key, stored[key]) for key in keys if key in stored] for keys in wanted]
    ids, postings = _unpacked(list(chain.from_iterable(rows)))
    pages = (ids >> 32) * BLOCK + postings["page"]
    sizes = (sum(len(data) for _, data in each) // POSTING.itemsize for each in rows)
    spans = starmap(slice, pairwise(accumulate(sizes, initial=0)))
    return [(pages[span], postings[span]) for span in spans]


def pages_with_phrase(db: Connection, terms: Sequence[str]) -> NDArray[np.int64]:
    """The pages in which the terms stand in a row."""
    match = f'"{" ".join(terms[:_MATCHED_TERMS])}"'  # no term holds a quote
    query = "SELECT group_concat(rowid) FROM search_index WHERE search_index MATCH ?"
    pages = parse_integers(db.execute(query, (match,)).fetchone()[0])
    if len(terms) <= _MATCHED_TERMS or not len(pages):
        return pages
    ids = term_ids(db, set(terms))
    phrase = np.array([ids.get(term, 0) for term in terms], TERM).tobytes()
    having = (
        page
        for page, fields in read_fields(db, pages.tolist())
        if any(_holds(field, phrase) for field in (fields.title, fields.anchors, fields.text))
    )
    return np.fromiter(having, np.int64)


def _holds(field: bytes, phrase: bytes) -> bool:
    place = field.find(phrase)
    while place > 0 and place % TERM.itemsize:  # it starts in the middle of an id
        place = field.find(phrase, place + 1)
    return place >= 0


def write_arrays(db: Connection, arrays: Iterable[tuple[str, NDArray[Any]]]) -> None:
    db.execute("DELETE FROM search_arrays")
    for name, array in arrays:
        np.save(file := io.BytesIO(), array)
        db.execute("INSERT INTO search_arrays VALUES (?, ?)", (name, file.getbuffer()))


def read_array(db: Connection, name: str) -> NDArray[Any] | None:
    row = db.execute("SELECT data FROM search_arrays WHERE name = ?", (name,)).fetchone()
    return np.load(io.BytesIO(row[0])) if row else None


def _span(block: int) -> tuple[int, int]:
    return block << 32, block + 1 << 32


def _unpacked(rows: list[tuple[int, bytes]]) -> tuple[NDArray[np.int64], NDArray[Any]]:
    ids = np.array([key for key, _ in rows], np.int64)
    counts = np.array([len(data) for _, data in rows], np.int64) // POSTING.itemsize
    return np.repeat(ids, counts), np.frombuffer(b"".join(data for _, data in rows), POSTING)
