"""Links that act, such as Delete and Log out, which a crawl with a login never requests.

The URL may tell (`actions.urls`), and is read when a page's turn comes. What only a link tells
(`actions.links`) is kept as the flag ACTS. Markup is not stored, so its marks set the flag in any
crawl. Anchors are, so reading them waits for the first login and costs an anonymous crawl nothing.
"""

from collections.abc import Iterator

import numpy as np

from crawlrank.analysis.arrays import Ints
from crawlrank.config.globs import url_matcher
from crawlrank.config.settings import Settings
from crawlrank.crawler.extract.actions.links import MARKS, acting_links, link_acts
from crawlrank.crawler.extract.actions.phrases import has_letters
from crawlrank.crawler.extract.actions.urls import Address
from crawlrank.crawler.frontier.discovery import Discovery
from crawlrank.crawler.frontier.frontier import Frontier
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl.checkpoint import Checkpoint
from crawlrank.storage.crawl.links import read_anchored_links
from crawlrank.storage.database import get_meta
from crawlrank.storage.document import Document

_UNMARKED = bytes(marks for marks in range(256) if not marks & MARKS)


class Actions:
    """A link to its own page never counts: `href="#"` only holds a script. And a URL such as
    `/items/7` acts only if every link to it does, since Show and Delete may share it.
    """

    def __init__(
        self, settings: Settings, frontier: Frontier, discovery: Discovery, store: Checkpoint
    ) -> None:
        self._frontier, self._discovery, self._store = frontier, discovery, store
        self._is_allowed = url_matcher(settings.allow_action)
        self._reads_anchors = bool(get_meta(store.db, "reads_anchors"))

    def forbids(self, url: str, page: int = 0) -> bool:
        """For a request with a login. A redirect or a sitemap may have a token just for access."""
        self.expect_login()
        address, frontier = Address(url), self._frontier
        has_token = page and not frontier.hops[page] and address.has_token
        acts = has_token or frontier.flags.item(page) & Flag.ACTS or address.acts
        return bool(acts) and not self._is_allowed(url)

    def expect_login(self) -> None:
        """From now on, in all runs, read the anchors. Begin with those that are stored."""
        if self._reads_anchors:
            return
        self._reads_anchors = self._store.batch.meta["reads_anchors"] = True
        acts, is_plain = np.zeros((2, self._frontier.limit), np.bool_)
        shared: set[int] = set()
        for page, targets, urls, anchors in self._stored_links():
            found = acting_links(urls, anchors, bytes(len(urls)))
            acts[[targets[at] for at in found if targets[at] != page]] = True
            is_plain[np.delete(targets, list(found))] = True
            shared.update(targets[at] for at in found if Address(urls[at]).may_be_shared)
        acts[[page for page in shared if is_plain[page]]] = False
        self._frontier.change_flags(np.flatnonzero(acts).astype(np.int32), add=Flag.ACTS)

    def note_links(self, page: int, read: Document, targets: Ints, first_new: int) -> None:
        marks = read.link_marks
        if not marks or not (self._reads_anchors or marks.translate(None, _UNMARKED)):
            return
        urls, anchors = read.targets.decode().split("\n"), read.anchors.split("\n")
        if self._reads_anchors:
            found = acting_links(urls, anchors, marks)
            flagged = np.flatnonzero(self._frontier.flags[targets] & Flag.ACTS).tolist()
            for at in set(flagged) - found:
                if has_letters(anchors[at]) and Address(urls[at]).may_be_shared:
                    self._release(targets.item(at), urls[at])
        else:
            marked = np.flatnonzero(np.frombuffer(marks, np.uint8) & MARKS).tolist()
            found = {at for at in marked if link_acts(urls[at], anchors[at], marks[at])}
        for at in found:
            target = targets.item(at)
            if target == page or self._frontier.flags.item(target) & Flag.ACTS:
                continue
            if target >= first_new or not Address(urls[at]).may_be_shared:
                self._frontier.change_flags(target, add=Flag.ACTS)

    def note_unchanged(self, page: int, read: Document) -> None:
        """Marks are no part of what counts as a change, and older files have none."""
        if read.link_marks.translate(None, _UNMARKED):
            limit = self._frontier.limit
            self.note_links(page, read, self._frontier.identify(read.targets.split(b"\n")), limit)

    def _release(self, page: int, url: str) -> None:
        self._frontier.change_flags(page, remove=Flag.ACTS)
        if self._frontier.state[page] == State.ACTION:
            self._discovery.judge([(page, url)])

    def _stored_links(self) -> Iterator[tuple[int, Ints, list[str], list[str]]]:
        store = self._store
        store.wait()
        yield from read_anchored_links(store.db)
        for page, content in store.batch.contents.items():
            if urls := [store.url(target) for target in content.targets.tolist()]:
                yield page, content.targets, urls, content.document.anchors.split("\n")
