"""From the stored crawl to the graph to rank: depths, near-duplicate groups and folds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.analysis.ranking.depth import click_depths
from crawlrank.analysis.ranking.folding import Folding, believable, fold_pages, make_folding
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.config.settings import Settings
from crawlrank.crawler.urls import host_of, site_of
from crawlrank.jobs.rank import reachability
from crawlrank.jobs.rank.duplicates import Copies, Precedence, group_duplicates, precedence_in
from crawlrank.storage.bulk import id_limit
from crawlrank.storage.codes import LinkFlag, State
from crawlrank.storage.crawl import history, resume
from crawlrank.storage.crawl.links import Links, read_links
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import snapshot

Pointers = tuple[Ints, Ints, Ints]  # by page id: its redirect, its canonical and its original
Folded = tuple[Folding, Graph, Ints, NDArray[np.integer]]  # the first fields of a `BuiltGraph`


@dataclass(frozen=True)
class BuiltGraph:
    folding: Folding
    graph: Graph
    sites: Ints  # of each node
    node_pages: NDArray[np.integer]  # what `folds` calls each node, and then each ghost
    hosts: Ints  # of each node
    has_imported_links: bool
    copies: Copies
    moved: NDArray[np.int64]  # the pages whose depth has changed
    depths: Ints  # of those
    pathless: Mask  # by page id


class GraphBuilder:
    """Use it inside a transaction. A shard overrides the steps that need the other shards.

    The pages and links may differ from the stored ones. NEW pages are unknown.
    """

    def __init__(
        self, db: Connection, settings: Settings, pages: snapshot.PageColumns, links: Links
    ) -> None:
        self._db, self._settings, self._pages, self._links = db, settings, pages, links

    def build(self) -> BuiltGraph:
        db, pages = self._db, self._pages
        linked = Graph(self._links.offsets, self._links.targets)
        depths = self._click_depths(linked, pages.redirect_to, given_seeds(db))
        moved = np.flatnonzero(depths[1:] != pages.depth[1:]) + 1
        pathless, sites = self._pathless(depths), sites_of(db, pages)

        is_node = (pages.succeeded & ~pathless) | (pages.state == State.IMPORTED)
        canonicals = believable(pages.canonical, is_node, sites)
        # A live page must not vanish into a forbidden one.
        canonicals[pages.refused[canonicals]] = 0
        precedence = precedence_in(pages, self._named_as_canonical(canonicals), depths)
        copies = self._group_duplicates(is_node, precedence)
        pointers = pages.redirect_to, canonicals, self._originals_to_fold_into(copies, sites)

        if self._settings.include_unfetched:
            is_node[1:] = (self._known_pages() & ~pathless)[1:]
        folding, graph, node_sites, node_pages = self._fold(is_node, sites, pointers)
        return BuiltGraph(
            folding,
            graph,
            node_sites,
            node_pages,
            _group_origins(db, host_of)[pages.host[folding.pages]],
            bool(self._links.flags.max(initial=0) & LinkFlag.IMPORTED),
            copies,
            moved,
            depths[moved],
            pathless,
        )

    def _click_depths(self, graph: Graph, redirects: Ints, starts: Ints) -> Ints:
        return click_depths(graph, redirects, starts)

    def _pathless(self, depths: Ints) -> Mask:
        if not history.was_refreshed(self._db):  # only a refresh takes links away
            return np.zeros(len(depths), np.bool_)
        return reachability.pathless(self._db, self._pages, self._links, depths)

    def _named_as_canonical(self, canonicals: Ints) -> Mask:
        is_named = np.zeros(len(canonicals), np.bool_)
        is_named[canonicals] = True
        return is_named

    def _group_duplicates(self, is_node: Mask, precedence: Precedence) -> Copies:
        return group_duplicates(self._db, is_node, precedence, self._settings.similarity)

    def _originals_to_fold_into(self, copies: Copies, sites: Ints) -> Ints:
        originals = np.zeros(len(sites), np.int32)
        for page, (kept, _) in () if self._settings.keep_duplicates else copies.items():
            # One in another shard is negative, and on another site.
            is_near = kept > 0 and sites[page] == sites[kept]
            if is_near and not snapshot.are_alternates(self._db, page, kept):
                originals[page] = kept
        return originals

    def _known_pages(self) -> Mask:
        return np.asarray(self._pages.state != State.NEW)

    def _fold(self, is_node: Mask, sites: Ints, pointers: Pointers) -> Folded:
        folding = fold_pages(is_node, sites, *pointers)
        graph = folding.graph(self._links, required_flags(self._settings))
        return folding, graph, sites[folding.pages], folding.pages


def required_flags(settings: Settings) -> int:
    return LinkFlag.FOLLOWED | (LinkFlag.IN_CONTENT if settings.content_only else 0)


def given_seeds(db: Connection) -> Ints:
    return np.array([page for page, _, given in resume.read_seeds(db) if given], np.int32)


def sites_of(db: Connection, pages: snapshot.PageColumns) -> Ints:
    """By page id, a number that the pages of one site share."""
    return _group_origins(db, site_of)[pages.host]


def last_ranked_graph(db: Connection) -> tuple[Folding, Graph]:
    """The graph that `ranked_links` shows. Call this inside a transaction."""
    folding = last_folding(db)
    links = read_links(db, len(folding.node_of))
    return folding, folding.graph(links, get_meta(db, "ranked_flags"))


def last_folding(db: Connection) -> Folding:
    size = id_limit(db)
    folded, nodes, gives = snapshot.read_folds(db, get_meta(db, "generation"))
    is_node, gives_outlinks = np.zeros(size, np.bool_), np.ones(size, np.bool_)
    stands_for = np.arange(size, dtype=np.int32)
    is_node[nodes], stands_for[folded], gives_outlinks[folded] = True, nodes, gives
    return make_folding(is_node, stands_for, gives_outlinks)


def _group_origins(db: Connection, name_of: Callable[[str], str]) -> Ints:
    """For each row of `hosts`, the first that goes by the same name."""
    hosts = resume.read_hosts(db)
    groups = np.zeros(len(hosts) + 1, np.int32)
    numbers: dict[str, int] = {}
    for host, origin, *_ in hosts:
        groups[host] = numbers.setdefault(name_of(origin), host)
    return groups
