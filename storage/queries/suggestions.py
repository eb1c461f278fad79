"""What `suggest` reads. Call these inside one transaction."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import Column, read_by_id, read_integers
from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.database import Connection

_IN_CONTENT = f"flags & {LinkFlag.IN_CONTENT} AND anchor != ''"


def text_sizes(db: Connection, size: int) -> NDArray[np.int32]:
    """By page id, in bytes."""
    sizes = np.zeros(size, np.int32)
    read_integers(db, "texts", {"length(CAST(text AS BLOB))": sizes})
    return sizes


def encoded_texts(db: Connection, pages: Column) -> Iterator[tuple[int, bytes]]:
    return read_by_id(db, "(SELECT id, CAST(text AS BLOB) AS text FROM texts)", "text", pages)


def description_of(db: Connection, page: int) -> tuple[str, str, str]:
    """Title, h1 and text."""
    row: tuple[str, str, str] = db.execute(
        "SELECT ifnull(title, ''), ifnull(h1, ''), ifnull(text, '')"
        " FROM frontier LEFT JOIN fetches USING (id) LEFT JOIN texts USING (id) WHERE id = ?",
        (page,),
    ).fetchone()
    return row


def common_anchors(db: Connection, page: int, limit: int) -> list[str]:
    """Of the links to the page from other pages' content."""
    query = f"""
        SELECT anchor FROM edges WHERE target = ?1 AND source != ?1 AND {_IN_CONTENT}
        GROUP BY anchor ORDER BY count(*) DESC, anchor LIMIT ?2"""
    return [anchor for (anchor,) in db.execute(query, (page, limit))]


def anchors_on(db: Connection, page: int) -> list[str]:
    """Of the links in the page's content."""
    query = f"SELECT anchor FROM edges WHERE source = ? AND {_IN_CONTENT}"
    return [anchor for (anchor,) in db.execute(query, (page,))]
