"""What the search index is made from, and what results show."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from crawlrank.storage.bulk import parse_integers, read_integers
from crawlrank.storage.codes import IMPORTED_OR_2XX, NO_DEPTH, LinkFlag, State
from crawlrank.storage.crawl.resume import read_scores
from crawlrank.storage.database import IS_PUBLISHED, Connection
from crawlrank.storage.queries.freshness import ID_IS_CURRENT

# A page that names another as its canonical is its duplicate, once `rank` has accepted that.
_SEARCHABLE = f"""
    FROM frontier JOIN urls USING (id) LEFT JOIN fetches USING (id) LEFT JOIN texts USING (id)
    WHERE frontier.id >= ? AND frontier.id < ?
        AND {IMPORTED_OR_2XX}
        AND redirect_to IS NULL AND noindex IS NOT 1 AND id NOT IN (SELECT id FROM copies)
        AND {ID_IS_CURRENT}
        AND NOT (canonical NOTNULL AND EXISTS (
            SELECT 1 FROM stand_ins JOIN fetches AS other ON other.id = node
            WHERE page = frontier.id AND node != page AND other.noindex IS NOT 1))"""
_TEXT = "coalesce(nullif(text, ''), description, '')"
_IN_ORDER = """FROM json_each(?) CROSS JOIN urls ON urls.id = value
    LEFT JOIN fetches ON fetches.id = value LEFT JOIN texts ON texts.id = value"""


def read_sources(db: Connection, first: int, end: int) -> Iterator[tuple[int, str, str, str, str]]:
    """Page, URL, language, title and text."""
    query = f"SELECT id, url, lang, ifnull(title, ''), {_TEXT} {_SEARCHABLE}"
    return db.execute(query, (first, end))


def read_anchors(db: Connection, first: int, end: int) -> dict[int, Counter[str]]:
    """How many followed links use each anchor for a page, or for one folded into it."""
    anchors: dict[int, Counter[str]] = defaultdict(Counter)
    voting = f"flags & {LinkFlag.FOLLOWED} AND source != target AND anchor != ''"
    for query in (
        f"""SELECT target, json_group_array(anchor) FROM edges
            WHERE target >= ? AND target < ? AND {voting} GROUP BY target""",
        f"""SELECT node, json_group_array(anchor) FROM stand_ins CROSS JOIN edges ON target = page
            WHERE node >= ? AND node < ? AND node != page AND node != source AND {voting}
            GROUP BY node""",
    ):
        for page, listed in db.execute(query, (first, end)):
            anchors[page].update(json.loads(listed))
    return anchors


def read_orphans(db: Connection, size: int) -> NDArray[np.bool_]:
    """The ranked pages without inlinks, and the crawled ones that no click path leads to."""
    orphans = np.zeros(size, np.bool_)
    table = f"""(SELECT page AS id, inlinks, state, depth FROM ranks JOIN frontier ON id = page
        WHERE {IS_PUBLISHED})"""
    is_cut_off = (
        f"depth = {NO_DEPTH} AND state = {State.FETCHED:d} AND EXISTS (SELECT 1 FROM seeds)"
    )
    read_integers(db, table, {f"inlinks = 0 OR {is_cut_off}": orphans})
    return orphans


def read_topic_ranks(db: Connection, topic: int, size: int) -> NDArray[np.float64]:
    return read_scores(db, f"SELECT * FROM topic_ranks WHERE topic = {topic:d}", size)


def read_shown(db: Connection, pages: Sequence[int]) -> Iterator[tuple[str, str | None, str, str]]:
    """URL, title, language, and the text or else the description, in the order given."""
    return db.execute(f"SELECT url, title, lang, {_TEXT} {_IN_ORDER}", (json.dumps(pages),))


def read_titles(db: Connection, pages: Sequence[int]) -> Iterator[tuple[str, str | None]]:
    return db.execute(f"SELECT url, title {_IN_ORDER}", (json.dumps(pages),))


def page_shown_for(db: Connection, page: int) -> int | None:
    """The page itself if it is in the index, or else the one that it is folded into or copies."""
    row = db.execute(
        """SELECT id FROM search_pages WHERE id IN (
            ?1,
            (SELECT node FROM stand_ins WHERE page = ?1),
            (SELECT original FROM copies WHERE id = ?1)
        ) ORDER BY id != ?1""",
        (page,),
    ).fetchone()
    return row[0] if row else None


def links_among(db: Connection, pages: Sequence[int]) -> list[NDArray[np.int64]]:
    """The sources and the targets of the followed links between the pages, also through folds."""
    ends = db.execute(
        f"""SELECT group_concat(source), group_concat(node) FROM (
            SELECT source, ifnull((SELECT node FROM stand_ins WHERE page = target), target) AS node
            FROM json_each(?1) CROSS JOIN edges ON source = value WHERE flags & {LinkFlag.FOLLOWED}
        ) WHERE source != node AND node IN (SELECT value FROM json_each(?1))""",
        (json.dumps(pages),),
    )
    return [parse_integers(joined) for joined in ends.fetchone()]
