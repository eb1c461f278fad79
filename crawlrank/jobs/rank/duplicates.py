"""Grouping the stored pages into near-duplicates, and choosing which of each group is kept."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.analysis.duplicates import minhash
from crawlrank.analysis.duplicates.groups import candidate_clusters, match_in_order
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.codes import Flag
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import snapshot

Copies = dict[int, tuple[int, float]]
Precedence = Callable[[int, str], tuple[object, ...]]  # of a page and its URL; the least is kept


def group_duplicates(
    db: Connection, is_node: Mask, precedence: Precedence, threshold: float
) -> Copies:
    sketched, keys = read_band_keys(db, is_node, threshold)
    copies: Copies = {}
    for cluster in candidate_clusters(keys):
        urls = read_by_id(db, "urls", "url", sketched[cluster])
        ordered = [page for page, _ in sorted(urls, key=lambda row: precedence(*row))]
        texts = (text.encode() for _, text in read_by_id(db, "texts", "text", ordered))
        for copy, kept, similarity in match_in_order(texts, threshold):
            copies[ordered[copy]] = (ordered[kept], similarity)
    return copies


def precedence_in(pages: snapshot.PageColumns, is_named: Mask, depths: Ints) -> Precedence:
    def precedence(page: int, url: str) -> tuple[object, ...]:
        noindex, in_sitemap = pages.noindex.item(page), pages.flags.item(page) & Flag.IN_SITEMAP
        standing = pages.refused.item(page), noindex, not is_named.item(page), not in_sitemap
        return *standing, depths.item(page), len(url), url

    return precedence


def read_band_keys(
    db: Connection, is_node: Mask, threshold: float
) -> tuple[Ints, NDArray[np.int64]]:
    """The nodes that have a signature, and a row of keys for each."""
    banding = minhash.banding_for(threshold)
    pages, keys = [np.zeros(0, np.int32)], [np.zeros((0, banding.bands), np.int64)]
    for ids, signatures in snapshot.read_signatures(db):
        pages.append(ids[is_node[ids]])
        keys.append(minhash.band_keys(minhash.unpack(signatures), banding)[is_node[ids]])
    return np.concatenate(pages), np.concatenate(keys)
