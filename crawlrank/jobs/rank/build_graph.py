"""From the stored crawl to the graph to rank: depths, near-duplicate groups and folds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.duplicates import minhash
from crawlrank.analysis.duplicates.groups import candidate_clusters, match_in_order
from crawlrank.analysis.ranking.depth import click_depths
from crawlrank.analysis.ranking.folding import Folding, Mask, believable, fold_pages, make_folding
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.config.settings import Settings
from crawlrank.crawler.urls import host_of, site_of
from crawlrank.jobs.rank import reachability
from crawlrank.storage.bulk import id_limit, read_by_id
from crawlrank.storage.codes import Flag, LinkFlag, State
from crawlrank.storage.crawl import history, resume
from crawlrank.storage.crawl.links import Links, read_links
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import snapshot

Copies = dict[int, tuple[int, float]]
Precedence = Callable[[int, str], tuple[object, ...]]  # of a page and its URL; the least is kept


@dataclass(frozen=True)
class Settled:
    folding: Folding
    graph: Graph
    hosts: Ints  # of each node
    sites: Ints  # of each node
    has_imported_links: bool
    copies: Copies
    moved: NDArray[np.int64]  # the pages whose depth has changed
    depths: Ints  # of those
    pathless: Mask  # by page id
    ghosts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def node_pages(self) -> NDArray[np.int64]:
        """What `folds` calls each node. In a part of a graph, the `ghosts` follow its own."""
        return np.concatenate([self.folding.pages, self.ghosts])


def required_flags(settings: Settings) -> int:
    return LinkFlag.FOLLOWED | (LinkFlag.IN_CONTENT if settings.content_only else 0)


def settle(db: Connection, settings: Settings) -> Settled:
    """Call this inside a transaction."""
    pages = snapshot.read_pages(db)
    return settle_pages(db, settings, pages, read_links(db, len(pages.state)))


def settle_pages(
    db: Connection, settings: Settings, pages: snapshot.PageColumns, links: Links
) -> Settled:
    """`settle` for pages and links that may differ from the stored ones. NEW pages are unknown."""
    depths = click_depths(Graph(links.offsets, links.targets), pages.redirect_to, given_seeds(db))
    moved = np.flatnonzero(depths[1:] != pages.depth[1:]) + 1

    pathless = np.zeros(len(depths), np.bool_)
    if history.was_refreshed(db):  # only a refresh takes links away
        pathless = reachability.pathless(db, pages, links, depths)
    sites, is_node, canonicals, is_named = read_claims(db, pages, pathless)
    precedence = precedence_in(pages, is_named, depths)
    copies = _group_duplicates(db, is_node, precedence, settings.similarity)
    originals = originals_to_fold_into(db, settings, copies.items(), sites)
    if settings.include_unfetched:
        is_node[1:] = ((pages.state != State.NEW) & ~pathless)[1:]
    folding = fold_pages(is_node, sites, pages.redirect_to, canonicals, originals)
    return Settled(
        folding,
        folding.graph(links, required_flags(settings)),
        _group_origins(db, host_of)[pages.host[folding.pages]],
        sites[folding.pages],
        bool(links.flags.max(initial=0) & LinkFlag.IMPORTED),
        copies,
        moved,
        depths[moved],
        pathless,
    )


def given_seeds(db: Connection) -> Ints:
    return np.array([page for page, _, given in resume.read_seeds(db) if given], np.int32)


def sites_of(db: Connection, pages: snapshot.PageColumns) -> Ints:
    """By page id, a number that the pages of one site share."""
    return _group_origins(db, site_of)[pages.host]


def read_claims(
    db: Connection, pages: snapshot.PageColumns, pathless: Mask
) -> tuple[Ints, Mask, Ints, Mask]:
    """Each page's site, whether it is a node, its canonical, and whether it is named as one."""
    sites = sites_of(db, pages)
    is_node = (pages.succeeded & ~pathless) | (pages.state == State.IMPORTED)
    canonicals = believable(pages.canonical, is_node, sites)
    canonicals[pages.refused[canonicals]] = 0  # a live page must not vanish into a forbidden one
    is_named = np.zeros(len(canonicals), np.bool_)
    is_named[canonicals] = True
    return sites, is_node, canonicals, is_named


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


def originals_to_fold_into(
    db: Connection, settings: Settings, copies: Iterable[tuple[int, tuple[int, float]]], sites: Ints
) -> Ints:
    originals = np.zeros(len(sites), np.int32)
    for page, (kept, _) in () if settings.keep_duplicates else copies:
        if sites[page] == sites[kept] and not snapshot.are_alternates(db, page, kept):
            originals[page] = kept
    return originals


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


def _group_duplicates(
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
