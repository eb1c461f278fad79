"""Bringing the search index up to date. Only pages that have changed are read into terms again.

Each step is a short transaction, so a crawl can go on, and a killed update goes on later.
"""

import logging
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from crawlrank.analysis.search.encoding import Encoder, anchor_text, invert
from crawlrank.analysis.search.priors import link_prior
from crawlrank.analysis.text import terms, tfidf
from crawlrank.config.wording import counted
from crawlrank.storage.bulk import id_limit
from crawlrank.storage.crawl import resume
from crawlrank.storage.database import Connection, connect, get_meta, set_meta, transaction
from crawlrank.storage.locks import Turns
from crawlrank.storage.queries import search_sources, snapshot
from crawlrank.storage.results import search_index
from crawlrank.storage.results.search_index import BLOCK, Fields
from crawlrank.storage.results.topics import matching_pages, read_topics
from crawlrank.storage.waiting import cutting_waits_short

log = logging.getLogger(__name__)

_IDS_PER_STEP = 1024
_SECONDS_BETWEEN_LINES = 5
_ANNOUNCED_FROM = 1000  # known URLs
_MOST_REMOVED = 0.2  # as a share of the pages; FTS5 keeps those until it is merged


def basis_of(db: Connection) -> list[int]:
    """All that the index depends on."""
    return [get_meta(db, "revision"), get_meta(db, "generation")]


def update_index(db: Connection, path: Path) -> None:
    """Only one may run on a file at a time."""
    started, turns = time.time(), Turns(db)
    with transaction(db):
        basis, size = basis_of(db), id_limit(db)
        set_meta(db, search=None)
    if size > _ANNOUNCED_FROM:
        log.info("bringing the search index up to date")
    encoder = Encoder(search_index.read_vocabulary(db))
    pages, languages = _update_pages(db, turns, path, encoder, size)
    for block in search_index.stale_blocks(db):
        postings = invert(search_index.read_fields(db, range(block * BLOCK, (block + 1) * BLOCK)))
        with turns.take():
            search_index.write_block(db, block, *postings)
    if get_meta(db, "search_removed", 0) > _MOST_REMOVED * pages:
        _merge(db, turns)
    is_used = np.zeros(len(encoder.vocabulary), np.bool_)
    with transaction(db, "DEFERRED"):
        arrays = [*_statistics(db, encoder.vocabulary, size, pages, is_used), *_ranks(db, size)]
    summary = {"basis": basis, "pages": pages, "size": size, "languages": sorted(languages)}
    summary |= {"version": uuid.uuid4().hex, "started": started, "finished": time.time()}
    with transaction(db):
        search_index.remove_terms(db, np.flatnonzero(~is_used))
        search_index.write_arrays(db, arrays)
        set_meta(db, search=summary)
    if size > _ANNOUNCED_FROM and pages:
        log.info("indexed %s in %.1f s", counted(pages, "page"), time.time() - started)


def _merge(db: Connection, turns: Turns) -> None:
    for step in count():
        with turns.take():
            if not search_index.merge_some(db, is_first=step == 0):
                set_meta(db, search_removed=0)
                return


def _update_pages(
    db: Connection, turns: Turns, path: Path, encoder: Encoder, size: int
) -> tuple[int, set[str]]:
    """Returns how many pages the index now has, and their languages."""

    def write(added: list[int], outdated: list[int], fresh: list[tuple[int, int, Fields]]) -> None:
        with turns.take():
            search_index.add_terms(db, added, encoder.vocabulary)
            search_index.replace_pages(db, outdated, fresh, encoder.spell)
            set_meta(db, search_removed=get_meta(db, "search_removed", 0) + len(outdated))

    languages: set[str] = set()
    pages, told = 0, time.monotonic()
    with connect(path) as reader, _writing_thread(path) as writer:  # FTS5 works meanwhile
        writing = writer.submit(lambda: None)
        for first in range(0, size, _IDS_PER_STEP):
            with transaction(reader, "DEFERRED"):
                end = min(first + _IDS_PER_STEP, size)
                outdated, fresh, kept = _changes(reader, encoder, first, end, languages)
            pages += len(fresh) + kept
            if time.monotonic() - told > _SECONDS_BETWEEN_LINES:
                told = time.monotonic()
                log.info(
                    "indexing: %s, %d%% of the URLs", counted(pages, "page"), 100 * end // size
                )
            if outdated or fresh:
                writing.result()
                writing = writer.submit(write, encoder.take_added(), outdated, fresh)
        writing.result()
    return pages, languages


@contextmanager
def _writing_thread(path: Path) -> Iterator[ThreadPoolExecutor]:
    thread = ThreadPoolExecutor(1)
    try:
        yield thread
    finally:
        with cutting_waits_short(path):  # it has work left only after an error or Ctrl-C
            thread.shutdown()


def _changes(
    db: Connection, encoder: Encoder, first: int, end: int, languages: set[str]
) -> tuple[list[int], list[tuple[int, int, Fields]], int]:
    """The pages to take out, those to put in, and how many stay as they are."""
    outdated, fresh, kept = search_index.read_digests(db, first, end), [], 0
    inlinks = search_sources.read_anchors(db, first, end)
    for page, url, lang, title, text in search_sources.read_sources(db, first, end):
        anchors = anchor_text(inlinks[page]) if page in inlinks else []
        if not (title or text or anchors):
            continue
        languages.add(language := terms.language_of(lang, url))
        digest = xxh3_64_intdigest("\0".join([language, title, text, *anchors]).encode()) >> 1
        if outdated.get(page) == digest:
            del outdated[page]
            kept += 1
        else:
            fresh.append((page, digest, encoder.fields(language, title, text, anchors)))
    return list(outdated), fresh, kept


def _statistics(
    db: Connection, vocabulary: list[str], size: int, pages: int, is_used: NDArray[np.bool_]
) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each term's log2(N/df), each page's lengths, and the norm of its TF-IDF vector.

    On the way it marks in `is_used` the terms that any page has.
    """
    marks = (terms.STOP_MARK, terms.NAME_MARK)
    is_content_word = np.array([not term.startswith(marks) for term in vocabulary])
    blocks = range(size // BLOCK + 1)
    having = np.zeros(len(vocabulary))
    lengths = np.zeros((3, len(blocks), BLOCK), np.float32)
    for block in blocks:
        ids, postings = search_index.read_block(db, block)
        is_used[ids] = True
        having += np.bincount(ids, postings["title"] | postings["text"] > 0, len(having))
        for row, field in enumerate(("title", "anchors", "text")):
            counts = postings[field] * is_content_word[ids]
            lengths[row, block] = np.bincount(postings["page"], counts, BLOCK)
    idf = tfidf.inverse_frequencies(pages, having) * is_content_word
    norms = np.zeros((len(blocks), BLOCK), np.float32)
    for block in blocks:
        ids, postings = search_index.read_block(db, block)
        counts = postings["title"] + postings["text"].astype(np.int32)
        norms[block] = tfidf.Vectors.weighted(BLOCK, postings["page"], ids, counts, idf).norms()
    yield "idf", idf.astype(np.float32)
    yield "lengths", lengths.reshape(3, -1)[:, :size]
    yield "norms", norms.ravel()[:size]


def _ranks(db: Connection, size: int) -> Iterator[tuple[str, NDArray[Any]]]:
    """What links say of each page, in general and for each topic. It takes its node's scores."""
    known = id_limit(db)
    folded, nodes, _ = snapshot.read_folds(db, get_meta(db, "generation"))
    node_of = np.zeros(known, np.int64)
    node_of[folded] = nodes
    pageranks, orphans = resume.read_pageranks(db, known), search_sources.read_orphans(db, known)
    yield "prior", link_prior(pageranks[node_of][:size], orphans[node_of][:size])
    for topic in read_topics(db):
        scores = search_sources.read_topic_ranks(db, topic.id, known)
        if scores.any():
            members = np.array([*topic.pages, *matching_pages(db, topic.globs)], np.int64)
            yield f"topic {topic.id}", scores[node_of][:size].astype(np.float32)
            yield f"members {topic.id}", np.unique(node_of[members][node_of[members] < size])
