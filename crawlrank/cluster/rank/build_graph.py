"""From a shard's file to its part of the graph to rank, with the same result as on one machine."""

from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_digest

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.ranking.depth import click_depths, shorten_depths
from crawlrank.analysis.ranking.folding import Folding, Mask, fold_links
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.cluster.rank.duplicates import group_duplicates
from crawlrank.cluster.rank.exchange import Exchange, GraphPeers, Names, Wires
from crawlrank.cluster.rank.folding import fold_across_shards, move_outlinks
from crawlrank.config.settings import Settings
from crawlrank.jobs.rank import build_graph, reachability
from crawlrank.jobs.rank.build_graph import Settled
from crawlrank.storage.codes import FOREIGN, NO_DEPTH
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.links import read_links
from crawlrank.storage.database import Connection
from crawlrank.storage.queries import snapshot


def settle_part(exchange: Exchange, db: Connection, settings: Settings) -> Settled:
    """Call this inside a transaction."""
    pages = snapshot.read_pages(db)
    is_own = ~np.isin(pages.state, FOREIGN)
    is_own[0] = False
    names = _name_pages(exchange, db, pages.host, is_own)
    foreign = np.flatnonzero(exchange.is_foreign(names))
    wires = Wires(exchange, names[foreign])

    links = read_links(db, len(names))
    graph = Graph(links.offsets, links.targets)
    depths = click_depths(graph, pages.redirect_to, build_graph.given_seeds(db))
    _follow_paths_across(exchange, wires, foreign, graph, pages.redirect_to, depths)
    moved = np.flatnonzero(depths[1:] != pages.depth[1:]) + 1

    def spread(ways: Graph, starts: Mask) -> Mask:
        steps = np.where(reachability.spread(ways, starts), np.int32(0), np.int32(NO_DEPTH))
        _follow_paths_across(exchange, wires, foreign, ways, np.zeros_like(steps), steps)
        return np.asarray(steps != NO_DEPTH)

    pathless = reachability.pathless(db, pages, links, depths, spread, exchange.total)
    sites, is_node, canonicals, is_named = build_graph.read_claims(db, pages, pathless)
    wires.push(is_named[foreign], is_named, np.logical_or)
    precedence = build_graph.precedence_in(pages, is_named, depths)
    copies = group_duplicates(exchange, db, is_node, precedence, settings.similarity)
    nearby = ((page, match) for page, match in copies.items() if match[0] > 0)  # sites are whole
    originals = build_graph.originals_to_fold_into(db, settings, nearby, sites)
    is_node = is_own & ~pathless if settings.include_unfetched else is_node
    pointers = pages.redirect_to, canonicals, originals
    stands_for, gives_outlinks = fold_across_shards(exchange, names, is_node, sites, pointers)

    nodes = np.flatnonzero(is_own & (stands_for == names)).astype(np.int32)
    links, sources, targets = move_outlinks(exchange, links, stands_for, gives_outlinks & is_own)
    ghosts = np.unique(targets[exchange.is_foreign(targets)])
    peers = GraphPeers(exchange, nodes, ghosts)
    source_nodes, target_nodes = (_number(exchange, n, nodes, ghosts) for n in (sources, targets))
    flags = build_graph.required_flags(settings)
    graph = fold_links(links, source_nodes, target_nodes, len(nodes) + len(ghosts), flags)
    _, node_sites = np.unique(peers.with_ghosts(exchange.name(sites[nodes])), return_inverse=True)
    return Settled(
        Folding(nodes, np.where(is_own, target_nodes[: len(names)], np.int32(-1)), gives_outlinks),
        replace(graph, offsets=graph.offsets[: len(nodes) + 1], peers=peers),
        pages.host[nodes],
        node_sites.astype(np.int32),
        False,
        copies,
        moved,
        depths[moved],
        pathless,
        -ghosts,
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


def _follow_paths_across(
    exchange: Exchange, wires: Wires, foreign: Names, graph: Graph, redirects: Ints, depths: Ints
) -> None:
    """Each round takes the shortest paths over one more border."""
    while True:
        offered = depths.copy()
        wires.push(depths[foreign], offered, np.minimum)
        nearer = np.flatnonzero(offered < depths).astype(np.int32)
        if not exchange.total(len(nearer)):
            return
        shorten_depths(graph, redirects, depths, nearer, offered[nearer])


def _number(exchange: Exchange, names: Names, nodes: Ints, ghosts: Names) -> Ints:
    """The named nodes' places in this part of the graph, or -1."""
    numbers = np.searchsorted(nodes, names // exchange.count).astype(np.int32)
    is_foreign = exchange.is_foreign(names)
    numbers[is_foreign] = len(nodes) + np.searchsorted(ghosts, names[is_foreign])
    numbers[names == 0] = -1
    return numbers
