"""From a shard's file to its part of the graph to rank, with the same result as on one machine."""

from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_digest

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.analysis.ranking.depth import shorten_depths
from crawlrank.analysis.ranking.folding import Folding, fold_links
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.cluster.rank.duplicates import group_across_shards
from crawlrank.cluster.rank.exchange import Exchange, GraphPeers, Names, RemoteRows
from crawlrank.cluster.rank.folding import fold_across_shards, move_outlinks
from crawlrank.config.settings import Settings
from crawlrank.jobs.rank.build_graph import Folded, GraphBuilder, Pointers, required_flags
from crawlrank.jobs.rank.duplicates import Copies, Precedence
from crawlrank.jobs.rank.reachability import pathless
from crawlrank.storage.codes import FOREIGN
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.links import Links
from crawlrank.storage.database import Connection
from crawlrank.storage.queries.snapshot import PageColumns


class ShardGraphBuilder(GraphBuilder):
    def __init__(
        self,
        exchange: Exchange,
        db: Connection,
        settings: Settings,
        pages: PageColumns,
        links: Links,
    ) -> None:
        super().__init__(db, settings, pages, links)
        self._exchange = exchange
        self._is_own = ~np.isin(pages.state, FOREIGN)
        self._is_own[0] = False
        self._names = _name_pages(exchange, db, pages.host, self._is_own)
        self._foreign = np.flatnonzero(exchange.is_foreign(self._names))
        self._remote = RemoteRows(exchange, self._names[self._foreign])

    def _click_depths(self, graph: Graph, redirects: Ints, starts: Ints) -> Ints:
        """Each round takes the shortest paths into one more shard."""
        depths = super()._click_depths(graph, redirects, starts)
        while True:
            offered = depths.copy()
            self._remote.push(depths[self._foreign], offered, np.minimum)
            nearer = np.flatnonzero(offered < depths).astype(np.int32)
            if not self._exchange.total(len(nearer)):
                return depths
            shorten_depths(graph, redirects, depths, nearer, offered[nearer])

    def _pathless(self, depths: Ints) -> Mask:
        """Always looked for, since only the head's file tells of refreshes."""
        return pathless(
            self._db, self._pages, self._links, depths, self._click_depths, self._exchange.total
        )

    def _named_as_canonical(self, canonicals: Ints) -> Mask:
        is_named = super()._named_as_canonical(canonicals)
        self._remote.push(is_named[self._foreign], is_named, np.logical_or)
        return is_named

    def _group_duplicates(self, is_node: Mask, precedence: Precedence) -> Copies:
        threshold = self._settings.similarity
        return group_across_shards(self._exchange, self._db, is_node, precedence, threshold)

    def _known_pages(self) -> Mask:
        return self._is_own

    def _fold(self, is_node: Mask, sites: Ints, pointers: Pointers) -> Folded:
        exchange, names, is_own = self._exchange, self._names, self._is_own
        stands_for, gives_outlinks = fold_across_shards(exchange, names, is_node, sites, pointers)
        nodes = np.flatnonzero(is_own & (stands_for == names)).astype(np.int32)
        self._links, sources, targets = move_outlinks(
            exchange, self._links, stands_for, gives_outlinks & is_own
        )
        ghosts = np.unique(targets[exchange.is_foreign(targets)])
        peers = GraphPeers(exchange, nodes, ghosts)
        source_nodes, target_nodes = (
            _number(exchange, n, nodes, ghosts) for n in (sources, targets)
        )
        size, flags = len(nodes) + len(ghosts), required_flags(self._settings)
        graph = fold_links(self._links, source_nodes, target_nodes, size, flags)
        _, node_sites = np.unique(
            peers.with_ghosts(exchange.name(sites[nodes])), return_inverse=True
        )
        node_of = np.where(is_own, target_nodes[: len(names)], np.int32(-1))
        return (
            Folding(nodes, node_of, gives_outlinks),
            replace(graph, offsets=graph.offsets[: len(nodes) + 1], peers=peers),
            node_sites.astype(np.int32),
            np.concatenate([nodes, -ghosts]),
        )


def _name_pages(exchange: Exchange, db: Connection, hosts: Ints, is_own: Mask) -> Names:
    """By page id. A URL that is still on its way to its owner has no name."""
    digests = (b"".join(map(xxh3_64_digest, urls)) for urls in resume.read_urls(db))
    hashes = np.frombuffer(b"".join([bytes(8), *digests]), np.int64)
    owners = np.array(
        [0, *(exchange.part.owner(origin) for _, origin, *_ in resume.read_hosts(db))]
    )
    own, foreign = np.flatnonzero(is_own), np.flatnonzero(~is_own)[1:]
    own = own[np.argsort(hashes[own])]
    known, own_names = np.append(hashes[own], 0), np.append(exchange.name(own), 0)
    by_owner = [foreign[rows] for rows in exchange.split(owners[hosts[foreign]])]
    answers = []
    for asked in exchange.swap([hashes[rows] for rows in by_owner]):
        places = np.searchsorted(known[:-1], asked)
        answers.append(np.where(known[places] == asked, own_names[places], 0))
    names = np.zeros(len(hashes), np.int64)
    names[own] = own_names[:-1]
    for rows, found in zip(by_owner, exchange.swap(answers), strict=True):
        names[rows] = found
    return names


def _number(exchange: Exchange, names: Names, nodes: Ints, ghosts: Names) -> Ints:
    """The named nodes' places in this part of the graph, or -1."""
    numbers = np.searchsorted(nodes, names // exchange.count).astype(np.int32)
    is_foreign = exchange.is_foreign(names)
    numbers[is_foreign] = len(nodes) + np.searchsorted(ghosts, names[is_foreign])
    numbers[names == 0] = -1
    return numbers
