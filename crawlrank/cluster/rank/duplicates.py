"""Near-duplicates across shards.

Each band key goes to the shard that it hashes to, where equal keys meet. The clusters that they
connect are the same as on one machine, and each is then searched whole by one shard.
"""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter

import numpy as np

from crawlrank.analysis.arrays import Mask
from crawlrank.analysis.duplicates.groups import components, equal_pairs, match_in_order
from crawlrank.cluster.rank.exchange import Exchange, Names, RemoteRows
from crawlrank.jobs.rank.duplicates import Copies, Precedence, read_band_keys
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.database import Connection

Member = tuple[int, tuple[object, ...], int, bytes]  # cluster, precedence, name and text

_PAGES_PER_ROUND = 2000  # whose texts a shard sends at once
_ALONE = np.iinfo(np.int64).max


def group_across_shards(
    exchange: Exchange, db: Connection, is_node: Mask, precedence: Precedence, threshold: float
) -> Copies:
    """For this shard's pages. A kept page in another shard is given as minus its name."""
    clusters = _label_clusters(exchange, db, is_node, threshold)
    candidates = np.flatnonzero(clusters != _ALONE)
    rounds = -(-int(exchange.largest(len(candidates))) // _PAGES_PER_ROUND)
    turns = clusters[candidates] // exchange.count % max(rounds, 1)
    copies: Copies = {}
    for turn in range(rounds):
        pages = candidates[turns == turn]
        rows = zip(
            *(read_by_id(db, t, c, pages) for t, c in (("urls", "url"), ("texts", "text"))),
            strict=True,
        )
        members: list[list[Member]] = [[] for _ in range(exchange.count)]
        for name, ((page, url), (_, text)) in zip(exchange.name(pages).tolist(), rows, strict=True):
            cluster = clusters.item(page)
            members[cluster % exchange.count].append(
                (cluster, precedence(page, url), name, text.encode())
            )
        matches: list[list[tuple[int, int, float]]] = [[] for _ in range(exchange.count)]
        for match in _match(sorted(chain(*exchange.swap(members))), threshold):
            matches[match[0] % exchange.count].append(match)
        for copy, kept, similarity in chain(*exchange.swap(matches)):
            is_own = kept % exchange.count == exchange.part.number
            copies[copy // exchange.count] = (
                kept // exchange.count if is_own else -kept,
                similarity,
            )
    return copies


def _label_clusters(exchange: Exchange, db: Connection, is_node: Mask, threshold: float) -> Names:
    """By page id, the least name in its cluster."""
    sketched, keys = read_band_keys(db, is_node, threshold)
    pairs = []
    for band in keys.T:
        met, names = exchange.route(band, exchange.name(sketched))
        pairs.append(names[np.array(equal_pairs(met))])
    names, ends = np.unique(np.hstack(pairs), return_inverse=True)
    firsts, seconds = ends.reshape(2, -1)
    groups = components(len(names), [(firsts, seconds)])
    remote, labels = RemoteRows(exchange, names), np.full(len(is_node), _ALONE)
    least = names[groups]
    while True:  # a page in groups on two shards passes the lesser label from one to the other
        remote.push(least, labels, np.minimum)
        lowered = least.copy()
        np.minimum.at(lowered, groups, remote.pull(labels))
        if not exchange.total(np.count_nonzero(lowered[groups] != least)):
            return labels
        least = lowered[groups]


def _match(members: list[Member], threshold: float) -> Iterator[tuple[int, int, float]]:
    for _, cluster in groupby(members, itemgetter(0)):
        _, _, names, texts = zip(*cluster, strict=True)
        for copy, kept, similarity in match_in_order(texts, threshold):
            yield names[copy], names[kept], similarity
