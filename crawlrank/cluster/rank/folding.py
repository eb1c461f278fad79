"""Redirects and canonicals that lead from one shard to another.

What a page folds into depends only on the pages that its chain of pointers reaches. So a shard
fetches those from their owners, and then folds in the ordinary way.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.analysis.ranking.folding import fold_pages
from crawlrank.cluster.rank.exchange import Exchange, Names
from crawlrank.jobs.rank.build_graph import Pointers
from crawlrank.storage.crawl.links import Links

_CLAIM = np.dtype([("name", "i8"), ("is_node", "?"), ("site", "i8"), ("pointers", "i8", 3)])


def fold_across_shards(
    exchange: Exchange, names: Names, is_node: Mask, sites: Ints, pointers: Pointers
) -> tuple[Names, Mask]:
    """By page id: the name of the node that it stands for, and whether that gets its outlinks."""
    others = _fetch_claims(exchange, names, is_node, sites, pointers)

    def row_of(named: Names) -> Ints:
        rows, is_foreign = (named // exchange.count).astype(np.int32), exchange.is_foreign(named)
        rows[is_foreign] = len(names) + np.searchsorted(others["name"], named[is_foreign])
        return rows

    rows = row_of(names)
    _, foreign_sites = np.unique(others["site"], return_inverse=True)
    folding = fold_pages(
        np.concatenate([is_node, others["is_node"]]),
        np.concatenate([sites, -1 - foreign_sites.astype(np.int32)]),
        *(np.concatenate([rows[pointers[n]], row_of(others["pointers"][:, n])]) for n in range(3)),
    )
    node_names = np.append(np.concatenate([names, others["name"]])[folding.pages], 0)
    return node_names[folding.node_of[rows]], folding.gives_outlinks[rows]


def _fetch_claims(
    exchange: Exchange, names: Names, is_node: Mask, sites: Ints, pointers: Pointers
) -> NDArray[Any]:
    """Of the other shards' pages that this one knows, and of all that they lead to, by name."""

    def answer(asked: Names) -> NDArray[Any]:
        # With the chains that stay in this shard, or a long one would take a round for each step.
        is_told, pages = np.zeros(len(names), np.bool_), asked // exchange.count
        while len(pages):
            is_told[pages] = True
            pages = np.concatenate([pointer[pages] for pointer in pointers])
            is_own = (names[pages] != 0) & ~exchange.is_foreign(names[pages])
            pages = np.unique(pages[is_own & ~is_told[pages]])
        pages = np.flatnonzero(is_told)
        claims = np.empty(len(pages), _CLAIM)
        claims["name"], claims["is_node"] = names[pages], is_node[pages]
        claims["site"] = exchange.name(sites[pages])
        claims["pointers"] = np.column_stack([names[pointer[pages]] for pointer in pointers])
        return claims

    known, wanted = np.empty(0, _CLAIM), names[exchange.is_foreign(names)]
    while exchange.total(len(wanted)):
        questions = exchange.swap([wanted[rows] for rows in exchange.split(wanted)])
        known = np.concatenate([known, *exchange.swap(list(map(answer, questions)))])
        known = known[np.unique(known["name"], return_index=True)[1]]
        leads = known["pointers"][exchange.is_foreign(known["pointers"])]
        wanted = np.setdiff1d(leads, known["name"])
    return known


def move_outlinks(
    exchange: Exchange, links: Links, stands_for: Names, gives_outlinks: Mask
) -> tuple[Links, Names, Names]:
    """Send the links of pages that fold into another shard's node to that shard.

    Returns the links to rank here, and each row's node as a source and as a target.
    """
    sources = np.where(gives_outlinks, stands_for, 0)
    leaving = np.flatnonzero(exchange.is_foreign(sources))
    counts = links.offsets[leaving + 1] - links.offsets[leaving]
    at = np.repeat(links.offsets[leaving + 1] - np.cumsum(counts), counts) + np.arange(counts.sum())
    origins, ends, flags = exchange.route(
        np.repeat(sources[leaving], counts), stands_for[links.targets[at]], links.flags[at]
    )
    sources[leaving] = 0
    if not len(origins):
        return links, sources, stands_for
    # A link that has arrived gets a row that links to itself: from one node, to another.
    steps = np.arange(len(origins), dtype=np.int32)
    joined = Links(
        np.concatenate([links.offsets, links.offsets[-1] + 1 + steps]),
        np.concatenate([links.targets, len(sources) + steps]),
        np.concatenate([links.flags, flags]),
        None,
    )
    return joined, np.concatenate([sources, origins]), np.concatenate([stands_for, ends])
