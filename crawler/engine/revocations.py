"""Taking back a visit that was recorded, and forgetting the URLs that only it had named."""

from functools import partial

from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.frontier.discovery import REACHED
from crawlrank.crawler.hosts.job import Job
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl import suspects
from crawlrank.storage.crawl.batch import Fetch


class Revocations:
    def __init__(self, crawl: CrawlState) -> None:
        self._crawl = crawl
        self._frontier, self._store, self._discovery = crawl.frontier, crawl.store, crawl.discovery
        self._first_new = crawl.frontier.limit
        self._revoked_orders: list[int] = []
        self._named_by_walls: set[int] = set()

    def keep(self, page: int) -> None:
        """A redirect that stands has led to it."""
        self._named_by_walls.discard(page)

    def fetch_target_next(self, job: Job, url: str) -> int:
        """Fetch next the target of a redirect that is not recorded yet. Returns its id."""
        frontier, url = self._frontier, self._crawl.clean(job.host, url)
        target = self._discovery.add_one(url, REACHED, frontier.depth.item(job.page), hops=1)
        if not self._store.fetch(target):
            self._named_by_walls.add(target)  # unless the redirect is recorded in the end
            frontier.put_next(target, job.page)
        return target

    def revoke(self, job: Job, found: range = range(0)) -> bool:
        """Undo a page's visit, if that still stands. `found` are the URLs that it brought."""
        page, frontier, store = job.page, self._frontier, self._store
        fetch = store.fetch(page)
        if not fetch or frontier.state.item(page) not in (State.FETCHED, State.FAILED):
            return False
        self._crawl.counts["pages"] -= 1
        self._crawl.counts["errors"] -= not fetch.status or fetch.status >= 400
        self._crawl.counts["duplicates"] -= job.is_duplicate
        self._crawl.counts["new"] -= self._crawl.is_refresh
        job.host.pace.pages -= 1
        self._erase(page)
        frontier.set_state(page, State.QUEUED)
        frontier.change_flags(page, remove=Flag.DUE)
        self._named_by_walls.update(found)
        return True

    def close(self) -> None:
        """Clear up after what was revoked. Nothing may be in flight."""
        if self._named_by_walls:
            self._withdraw_unnamed()
        if self._revoked_orders:
            self._crawl.renumber_fetches(min(self._revoked_orders) - 1)

    def doubt_targets(self, previous: Fetch) -> None:
        """The answer that is replaced may have been a wall's, and so may all that it led to."""
        targets = self._store.followed_targets(previous.id).tolist()
        for target in [previous.redirect_to] if previous.redirect_to else targets:
            fetch = self._store.fetch(target)
            is_page = fetch and fetch.succeeded and not fetch.metadata.login_form
            is_sound = is_page and target not in self._crawl.unconfirmed
            if not is_sound and target not in self._crawl.seeds:
                self._named_by_walls.add(target)
                self._frontier.change_flags(target, remove=Flag.SEED)

    def _withdraw_unnamed(self) -> None:
        """Forget the URLs to which nothing but a wall has led."""
        self._crawl.flush()
        found = self._named_by_walls
        for page in suspects.named_only_by_walls(self._store.db, found, self._first_new):
            self._erase(page)
            self._frontier.withdraw(page)
            self._store.batch.further_writes.append(partial(suspects.forget_seed, page=page))
        self._frontier.requeue()

    def _erase(self, page: int) -> None:
        if (fetch := self._store.fetch(page)) and fetch.fetch_order:
            self._revoked_orders.append(fetch.fetch_order)
        self._crawl.near_duplicates.forget(page)
        self._crawl.confirm(page)
        self._store.batch.revoke(page, self._crawl.run)
