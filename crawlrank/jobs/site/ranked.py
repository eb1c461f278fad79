"""A crawl and its ranking as arrays that agree with each other."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Floats, Ints, Mask
from crawlrank.analysis.ranking.folding import Folding, follow
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.pagerank import pagerank
from crawlrank.config.settings import Settings
from crawlrank.jobs.rank import build_graph
from crawlrank.jobs.rank.duplicates import Copies
from crawlrank.storage.bulk import Column
from crawlrank.storage.codes import NO_DEPTH, LinkFlag, State, Trait
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.links import Links, read_links
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import audits, snapshot
from crawlrank.storage.queries.urls import url_of, urls_of
from crawlrank.storage.remembered import settings_for
from crawlrank.storage.results import paths

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RankedSite:
    """Arrays are indexed by page id, unless they say otherwise. It needs the open transaction."""

    db: Connection
    settings: Settings
    pages: snapshot.PageColumns
    links: Links
    depths: Ints
    copies: Copies
    folding: Folding
    scores: Floats  # by node
    pathless: Mask

    @classmethod
    def read(cls, db: Connection) -> "RankedSite":
        """Where the stored ranking is missing or out of date, one is worked out in memory."""
        pages = snapshot.read_pages(db)
        links = read_links(db, len(pages.state))
        revision, ranked_with = get_meta(db, "rank_basis", (None, None))
        settings = Settings(**ranked_with) if ranked_with else settings_for(db, {}).settings
        if revision == get_meta(db, "revision"):
            folding = build_graph.last_folding(db)
            scores = resume.read_pageranks(db, len(pages.state))[folding.pages]
            copies = snapshot.read_copies(db)
            pathless = paths.read_pathless(db, len(pages.state))
            return cls(db, settings, pages, links, pages.depth, copies, folding, scores, pathless)
        problem = "are out of date" if ranked_with else "are missing"
        log.warning("the stored scores %s, so this ranks afresh: run `crawlrank rank`", problem)
        return cls.rank(db, settings, pages, links)

    @classmethod
    def rank(
        cls, db: Connection, settings: Settings, pages: snapshot.PageColumns, links: Links
    ) -> "RankedSite":
        built = build_graph.GraphBuilder(db, settings, pages, links).build()
        depths = pages.depth.copy()
        depths[built.moved] = built.depths
        scores = pagerank(built.graph, damping=settings.damping).scores
        copies, folding = built.copies, built.folding
        return cls(db, settings, pages, links, depths, copies, folding, scores, built.pathless)

    @property
    def size(self) -> int:
        return len(self.depths)

    @cached_property
    def ids(self) -> Ints:
        return np.arange(self.size, dtype=np.int32)

    @cached_property
    def graph(self) -> Graph:
        return self.folding.graph(self.links, self._ranked_flags)

    @property
    def _ranked_flags(self) -> int:
        return build_graph.required_flags(self.settings)

    @cached_property
    def pageranks(self) -> Floats:
        """A folded page has the score of the page that it stands for."""
        return np.append(self.scores, 0.0)[self.folding.node_of]

    @cached_property
    def is_node(self) -> Mask:
        return self.mask(self.folding.pages)

    @cached_property
    def succeeded(self) -> Mask:
        return self.pages.succeeded

    @cached_property
    def is_imported(self) -> Mask:
        return np.asarray(self.pages.state == State.IMPORTED)

    @cached_property
    def is_reached(self) -> Mask:
        """By a click path from a seed."""
        return np.asarray(self.depths != NO_DEPTH)

    @cached_property
    def counts_for_rank(self) -> Mask:
        """By link."""
        return np.asarray(self.links.flags & self._ranked_flags == self._ranked_flags)

    @cached_property
    def not_current(self) -> Mask:
        return self.pathless | self.pages.refused

    @cached_property
    def is_html(self) -> Mask:
        return self.succeeded & audits.read_is_html(self.db, self.size)

    @cached_property
    def traits(self) -> NDArray[np.uint8]:
        return audits.read_traits(self.db, self.size)

    @cached_property
    def may_link(self) -> Mask:
        """The pages on which a new link would be followed."""
        is_nofollow = self.traits & Trait.NOFOLLOW != 0
        # A format-1 file does not say, so go by whether every link on the page is nofollow.
        followed = self.count_flagged(LinkFlag.FOLLOWED)
        is_unknown = self.traits & Trait.UNKNOWN != 0
        is_nofollow |= is_unknown & (followed == 0) & (np.diff(self.links.offsets) > 0)
        return np.asarray((self.is_html & ~is_nofollow) | self.is_imported)

    @cached_property
    def sites(self) -> Ints:
        return build_graph.sites_of(self.db, self.pages)

    @cached_property
    def destinations(self) -> Ints:
        """Where each page's redirects end, or enter a loop."""
        return follow(self.pages.redirect_to)

    def mask(self, pages: Column) -> Mask:
        marked = np.zeros(self.size, np.bool_)
        marked[np.asarray(pages, np.int64)] = True
        return marked

    def count_links(self, wanted: Mask) -> Ints:
        """How many of the wanted links each page holds."""
        before = np.searchsorted(np.flatnonzero(wanted), self.links.offsets)
        return np.diff(before).astype(np.int32)

    def count_flagged(self, flag: int) -> Ints:
        return self.count_links(self.links.flags & flag != 0)

    def sources_at(self, positions: Column) -> Ints:
        """The page that holds each of these links."""
        return (np.searchsorted(self.links.offsets, positions, "right") - 1).astype(np.int32)

    def url(self, page: int) -> str:
        return url_of(self.db, page)

    def urls(self, pages: Column) -> list[str]:
        return urls_of(self.db, pages)
