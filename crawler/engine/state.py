"""The parts of one crawl, taken up from its file and saved back to it together."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future

import numpy as np
from xxhash import xxh3_64_hexdigest

from crawlrank.analysis.arrays import Ints
from crawlrank.analysis.ranking.depth import click_depths
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.config.causes import Cause
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings
from crawlrank.crawler.engine.near_duplicates import NearDuplicates
from crawlrank.crawler.engine.seeds import ends_in_failure, may_be_notice
from crawlrank.crawler.fetch.cookies import Cookies
from crawlrank.crawler.frontier.actions import Actions
from crawlrank.crawler.frontier.discovery import Discovery
from crawlrank.crawler.frontier.frontier import Frontier
from crawlrank.crawler.frontier.scope import Rules
from crawlrank.crawler.frontier.sessions import SessionParams
from crawlrank.crawler.frontier.sitemap_requests import SitemapRequests
from crawlrank.crawler.frontier.traps import Traps
from crawlrank.crawler.hosts.robots_requests import RobotsRequests
from crawlrank.crawler.hosts.schedule import Host, Hosts
from crawlrank.crawler.urls import parameter_filter
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl import resume, suspects
from crawlrank.storage.crawl.checkpoint import Checkpoint
from crawlrank.storage.crawl.links import Links, read_links, read_redirects
from crawlrank.storage.database import get_meta, transaction

_UNFINISHED_REFRESH = ("refreshing", "refresh_is_left")
_STORED = (State.FETCHED, State.FAILED)
_CHECKED = (State.CHECKED, State.CHECK_FAILED)


class CrawlState:
    def __init__(
        self, settings: Settings, store: Checkpoint, run: int, rules: Rules | None = None
    ) -> None:
        self.settings, self.store, self.run = settings, store, run
        self.frontier = Frontier(settings.order)
        self.frontier.load(store.db)
        self.hosts = Hosts(settings, self.frontier.best_priority)
        self.hosts.load(stored_hosts := resume.read_hosts(store.db))
        # Why an earlier run left each of these hosts.
        self._left_by = {host: cause for host, *_, cause in stored_hosts if cause}
        self.rules = rules or Rules(settings)
        self.discovery = Discovery(self.frontier, self.hosts, self.rules, store)
        self.actions = Actions(settings, self.frontier, self.discovery, store)
        self.sitemaps = SitemapRequests(
            settings, self.hosts, self.rules.scope, self.discovery, store
        )
        self.robots = RobotsRequests(settings, self.hosts, self.sitemaps.request_for)
        self.near_duplicates = NearDuplicates(store, settings.similarity)
        self.traps = Traps(settings, store)
        self.sessions = SessionParams(settings, self.hosts, store)
        self.headers: dict[str, dict[str, str]] = {}  # the user's, by origin
        self.cookies = Cookies(get_meta(store.db, "cookie_givers", {}))
        self.unconfirmed = suspects.read_unconfirmed(store.db)
        self.earlier_states = self.frontier.rows["state"].copy()
        self.counts: Counter[str] = Counter()  # of this run
        self.is_refresh = False
        self._cut_short: list[int] = []  # hosts that stopped the last refresh
        self.seeds: dict[int, str] = {}  # as the user gave them, in any run
        self._fetch_order = self.earlier_fetches = get_meta(store.db, "fetch_order", 0)
        self._judged_under = get_meta(store.db, "rules")

    def load_seeds(self) -> None:
        for page, url, given in resume.read_seeds(self.store.db):
            self.rules.scope.add_seed(url)
            if given:
                self.seeds[page] = url

    def begin(self, new_seeds: Sequence[str], *, new_logins: set[str]) -> None:
        """Add the seeds, apply this run's settings to what is stored, and fill the queues."""
        frontier, db = self.frontier, self.store.db
        self.load_seeds()
        added = self.discovery.add_seeds(new_seeds)
        if (frontier.state[added] == State.IMPORTED).any():
            raise CrawlrankError("that seed is a node of an imported graph: crawl into a new file")
        self.seeds |= zip(added.tolist(), new_seeds, strict=True)
        frontier.fund(added[frontier.state[added] == State.QUEUED])

        state = frontier.rows["state"]
        # Any other row that is NEW, and has no flags, was withdrawn.
        unjudged = (state >= State.ROBOTS) | ((state == State.NEW) & (frontier.rows["flags"] != 0))
        frontier.set_state(_where(unjudged), State.NEW)
        is_new_round = self.settings.refresh and not get_meta(db, "refreshing")
        if is_new_round:
            self._begin_refresh()
        self.is_refresh = is_new_round or any(get_meta(db, key) for key in _UNFINISHED_REFRESH)
        frontier.change_flags(np.array(list(self.unconfirmed), np.int32), add=Flag.DUE)
        self._retry_seeds(new_logins)
        self._judge(unjudged)
        if not self.apply_rules():
            self._requeue()
        in_doubt = len(self._hosts_due()) > 0 or bool(self._left_by)
        self.sitemaps.load(list(self.seeds.values()), read_again=is_new_round, in_doubt=in_doubt)
        fetched = np.bincount(frontier.rows["host"][np.isin(state, _STORED)])
        for host in np.flatnonzero(fetched).tolist():
            self.hosts.by_id[host].pace.pages += int(fetched[host])

    def apply_rules(self) -> bool:
        """If the rules have changed, judge all unrequested URLs again. Nothing may be in flight."""
        rules = xxh3_64_hexdigest(json.dumps(self.rules.describe()).encode())
        if rules == self._judged_under:
            return False
        self._judged_under = self.store.batch.meta["rules"] = rules
        self.traps.forget_closures()
        state = self.frontier.rows["state"]
        self._judge(np.isin(state, (State.QUEUED, State.TO_CHECK)) | (state > State.CHECK_FAILED))
        checked = _where(np.isin(state, _CHECKED))
        self.discovery.judge(row for row in self._urls(checked) if row[1] in self.rules.scope)
        self._requeue()
        return True

    def update_depths(self) -> bool:
        """Make depths exact. Returns whether that brought any URL within --max-depth."""
        frontier = self.frontier
        links, redirects = self.stored_links()
        frontier.set_depths(self._click_depths(Graph(links.offsets, links.targets), redirects))
        if self.settings.max_depth is None:
            return False
        rows = frontier.rows
        within = (rows["state"] == State.TOO_DEEP) & (rows["depth"] <= self.settings.max_depth)
        self._judge(within)
        return bool(within.any())

    def stored_links(self) -> tuple[Links, Ints]:
        """All links so far, and where each page redirects."""
        self.flush()
        db, limit = self.store.db, self.frontier.limit
        return read_links(db, limit), read_redirects(db, limit)

    def commit(self, *, may_journal: bool = False) -> Future[None]:
        batch = self.store.batch
        self.frontier.save(batch, may_journal=may_journal)
        self.hosts.save(batch)
        batch.meta |= {"fetch_order": self._fetch_order, "refreshing": int(self.is_refresh)}
        if self.cookies.has_new_setters:
            self.cookies.has_new_setters = False
            batch.meta["cookie_givers"] = self.cookies.setters.copy()
        return self.store.start_commit()

    def flush(self) -> None:
        """Commit, and wait until the file has it all."""
        self.commit()
        self.store.wait()

    def doubt(self, page: int) -> None:
        """Have the next run ask for the page again, unless it is confirmed before."""
        self.unconfirmed.add(page)
        self.store.batch.unconfirmed[page] = True

    def confirm(self, page: int) -> None:
        if page in self.unconfirmed:
            self.unconfirmed.remove(page)
            self.store.batch.unconfirmed[page] = False

    def clean(self, host: Host, url: str) -> str:
        return parameter_filter(self.settings, host.session_params)(url)

    def next_fetch_order(self) -> int:
        self._fetch_order += 1
        return int(self._fetch_order)

    def renumber_fetches(self, after: int) -> None:
        """Some were revoked. Nothing may be in flight."""
        self.flush()
        with transaction(self.store.db):
            resume.number_fetches(self.store.db, after)
        self._fetch_order = get_meta(self.store.db, "fetch_order")

    def was_banned(self, page: int) -> bool:
        """By robots.txt, when an earlier run gave it its turn."""
        states = self.earlier_states
        return page < len(states) and states.item(page) == State.ROBOTS

    def restore_bans(self) -> None:
        """On a host that was left before their turn came, they are no more to fetch than before."""
        rows = self.frontier.rows[: len(self.earlier_states)]
        is_left = (rows["state"] == State.QUEUED) & np.isin(rows["host"], self.hosts.parked_ids())
        is_left &= rows["flags"] & Flag.SEED == 0
        for state in (State.ROBOTS, State.ACTION):
            self.frontier.set_state(_where(is_left & (self.earlier_states == state)), state)

    def end_refresh(self) -> None:
        """A plain run goes on with the hosts that were left, and `--refresh` begins anew."""
        self.is_refresh = False
        is_left = any(host.parked or host.note for host in self.hosts.by_id.values())
        self.store.batch.meta["refresh_is_left"] = int(is_left and len(self._hosts_due()) > 0)
        if (listed := self.sitemaps.all_listed()) is not None:
            unlisted = np.setdiff1d(self._pages_with(Flag.IN_SITEMAP), listed)
            self.frontier.change_flags(unlisted, remove=Flag.IN_SITEMAP)
            self.sitemaps.drop_unlisted_alternates()
            self.store.batch.graph_changed |= len(unlisted) > 0

    def _click_depths(self, graph: Graph, redirects: Ints) -> Ints:
        return click_depths(graph, redirects, np.array(list(self.seeds), np.int32))

    def _begin_refresh(self) -> None:
        frontier = self.frontier
        state = frontier.rows["state"]
        frontier.begin_round()
        rows, due = frontier.rows, set(self._hosts_due().tolist())
        causes = {host: cause for host, cause in self._left_by.items() if host in due}
        self._cut_short = list(causes)
        # A host that only had the last refresh wait goes on from where it was.
        unfinished = [host for host, cause in causes.items() if cause == Cause.LONG_WAIT]
        stored = _where(np.isin(state, _STORED) & ~np.isin(rows["host"], unfinished))
        frontier.change_flags(stored, add=Flag.DUE)
        if self.settings.check_external:
            frontier.change_flags(_where(np.isin(state, _CHECKED)), add=Flag.DUE)

    def _retry_seeds(self, new_logins: set[str]) -> None:
        """The user may have come back with a login, or the site may be up again."""
        rows = self.frontier.rows
        is_waiting = (rows["state"] == State.QUEUED) | (rows["flags"] & Flag.DUE != 0)
        is_waiting[list(self.unconfirmed)] = False
        doubts_notices = Cause.WALL in self._left_by.values() or not is_waiting.any()
        for page in self._pages_with(Flag.SEED).tolist():
            fetch, origin = self.store.fetch(page), self.hosts.by_id[rows["host"][page]].origin
            if not fetch or rows["flags"][page] & Flag.STRUCK:
                continue
            has_failed = ends_in_failure(fetch, self.store)
            if has_failed and fetch.redirect_to:  # such a redirect is not worth keeping
                self.doubt(page)
            is_wanted = doubts_notices and may_be_notice(fetch, self.store, self.frontier)
            if has_failed or fetch.reason or origin in new_logins or is_wanted:
                self.frontier.change_flags(page, add=Flag.DUE)

    def _hosts_due(self) -> Ints:
        return np.unique(self.frontier.host[self._pages_with(Flag.DUE)])

    def _pages_with(self, flag: int) -> Ints:
        return _where(self.frontier.rows["flags"] & flag != 0)

    def _requeue(self) -> None:
        limit = self.frontier.limit
        importance = resume.read_pageranks(self.store.db, limit) if self.is_refresh else None
        if importance is not None and self._cut_short:  # or a wall would stop it at the same pages
            ages = resume.read_ages(self.store.db, limit)
            is_cut_short = np.isin(self.frontier.rows["host"], self._cut_short)
            importance[is_cut_short] = ((ages + importance) / (ages.max() + 1))[is_cut_short]
        for host in self.frontier.requeue(importance):
            self.hosts.wake(self.hosts.by_id[host])

    def _judge(self, chosen: np.typing.NDArray[np.bool_]) -> None:
        self.discovery.judge(self._urls(_where(chosen)))

    def _urls(self, pages: Ints) -> Iterator[tuple[int, str]]:
        # Imported nodes may have any label for a name, and those have no host.
        return self.store.urls(pages[self.frontier.host[pages] != 0])


def _where(chosen: np.typing.NDArray[np.bool_]) -> Ints:
    """The ids of the chosen rows. Row 0 is no page."""
    return (np.flatnonzero(chosen[1:]) + 1).astype(np.int32)
