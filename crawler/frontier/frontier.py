"""The frontier: the standing of every known URL, and OPIC's cash (Abiteboul, Preda and Cobena).

Invariant: the cash of all pages and of the virtual page adds up to exactly TOTAL_CASH. Cash is an
integer so that this holds to the last unit. The URLs themselves stay in SQLite.
"""

from collections.abc import Iterable

import numpy as np

from crawlrank.analysis.arrays import Floats, Ints
from crawlrank.crawler.frontier import queues
from crawlrank.crawler.frontier.visited import VisitedSet
from crawlrank.storage.bulk import id_limit
from crawlrank.storage.codes import TOTAL_CASH, Flag, LinkFlag, State
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.batch import Batch
from crawlrank.storage.crawl.frontier import BALANCE, FrontierChanges, read_frontier
from crawlrank.storage.database import Connection, get_meta

LINKS_PERCENT = 85
FOLLOWED = bytes([LinkFlag.FOLLOWED])

_FIRST = 4.0 * TOTAL_CASH  # a priority that no cash reaches
_JOURNAL_FROM, _JOURNAL_UP_TO = 12_000, 300_000  # rows in which only the cash has changed
_JOURNAL_ENTRIES = 30


class Frontier:
    def __init__(self, order: str) -> None:
        self.virtual_cash = TOTAL_CASH
        self.visits = 0
        self.queued = 0
        self._order = order
        self._journal_entries = 0
        self._history = 0  # of all pages
        self._visited = VisitedSet()
        self._roots = np.zeros(64, np.int32)
        self._rows = np.zeros(0, queues.ROW)
        self._make_room()

    def load(self, db: Connection) -> None:
        """Take up a stored crawl. Nothing is queued until `requeue`."""
        self._visited = VisitedSet(expected=id_limit(db))
        for urls in resume.read_urls(db):
            self._visited.add(urls)
        self._make_room()
        self._dirty[read_frontier(db, self.rows)] = queues.JOURNALLED
        self.virtual_cash = get_meta(db, "opic_virtual_cash", TOTAL_CASH)
        self.visits = get_meta(db, "opic_visits", 0)
        self._history = int(self.rows["history"].sum(dtype=np.float64))

    def save(self, batch: Batch, *, may_journal: bool) -> None:
        """Put all that changed since the last call into the batch."""
        pages = np.flatnonzero(self.rows["dirty"])
        dirty, balances = self._dirty[pages], None
        self._dirty[pages] = 0
        only_paid = np.count_nonzero(dirty & queues.CHANGED == 0)
        has_room = only_paid < _JOURNAL_UP_TO and self._journal_entries < _JOURNAL_ENTRIES
        if may_journal and has_room and only_paid > _JOURNAL_FROM:
            fresh = pages[dirty != queues.JOURNALLED]
            balances = np.empty(len(fresh), BALANCE)
            balances["page"], balances["cash"] = fresh, self._cash[fresh]
            self._dirty[pages[dirty & queues.CHANGED == 0]] = queues.JOURNALLED
            pages = pages[dirty & queues.CHANGED != 0]
        self._journal_entries = 0 if balances is None else self._journal_entries + 1
        batch.frontier = FrontierChanges(pages, self._rows[pages], balances)
        total = float(self._history + TOTAL_CASH - self.virtual_cash)
        batch.meta |= {
            "opic_visits": self.visits,
            "opic_total": total,
            "opic_virtual_cash": self.virtual_cash,
        }

    @property
    def limit(self) -> int:
        """One more than the highest page id."""
        return self._visited.limit

    @property
    def rows(self) -> queues.Rows:
        return self._rows[: self.limit]

    def identify(self, urls: Iterable[bytes]) -> Ints:
        """The id of each URL. An unknown one gets a row in the state NEW."""
        pages = self._visited.add(urls)
        if self._visited.limit > len(self._rows):
            self._make_room()
        return pages

    def reach(self, pages: Ints, link_flags: bytes, flags: int, depth: int, hops: int) -> list[int]:
        """Note a path to each page. Returns the positions of the new and the skipped that gain."""
        changed = queues.reach(self._rows, self._roots, pages, link_flags, flags, depth, hops)
        return changed.tolist()  # type: ignore[no-any-return]

    def set_state(self, pages: int | Ints, state: State) -> None:
        self.state[pages] = int(state)  # NumPy takes microseconds to inspect an enum
        self._dirty[pages] = queues.CHANGED
        if state > State.IMPORTED:  # cash would lie idle there
            self.virtual_cash += int(self._cash[pages].sum())
            self._cash[pages] = 0

    def change_flags(self, pages: int | Ints, *, add: int = 0, remove: int = 0) -> None:
        self.flags[pages] = self.flags[pages] & (0xFF ^ remove) | add
        self._dirty[pages] = queues.CHANGED

    def withdraw(self, page: int) -> None:
        """Leave its row as that of an unknown URL."""
        self.virtual_cash += self._cash.item(page)
        self._history -= self._histories.item(page)
        self._cash[page] = self._histories[page] = self.flags[page] = 0
        self.set_state(page, State.NEW)

    def set_depths(self, depths: Ints) -> None:
        self.rows["dirty"][1:][self.rows["depth"][1:] != depths[1:]] = queues.CHANGED
        self.rows["depth"] = depths

    def push(self, pages: Ints) -> list[int]:
        """Queue the pages. Returns their hosts."""
        hosts = list(set(self.host[pages].tolist()))
        if hosts and max(hosts) >= len(self._roots):
            self._roots = np.pad(self._roots, (0, max(hosts) + 1))
        self.queued += queues.push(self._rows, self._roots, pages)
        return hosts

    def put_next(self, page: int, source: int) -> None:
        """Give a page that is in its queue the place that the source had."""
        if self._rows["before"].item(page):
            self._priority[page] = max(self._priority.item(page), self._priority.item(source))
            self.push(np.array([page], np.int32))

    def pop(self, host: int) -> int:
        """The best page of a host that has some."""
        self.queued -= 1
        return queues.pop(self._rows, self._roots, host)

    def has_pages(self, host: int) -> bool:
        return self.best_priority(host) is not None

    def best_priority(self, host: int) -> float | None:
        top = self._roots.item(host) if host < len(self._roots) else 0
        return self._priority.item(top) if top else None

    def requeue(self, importance: Floats | None = None) -> list[int]:
        """Rebuild the queues from the states. Nothing may be in flight. Returns the hosts.

        `importance`, where it is above 0, orders the pages that are due for a refresh.
        """
        rows = self.rows
        due = rows["flags"] & Flag.DUE != 0
        by_order = {"bfs": 0.0, "dfs": -1 / (1.0 + rows["depth"])}
        rows["priority"] = by_order.get(self._order, rows["cash"])
        if importance is not None:
            opic = (rows["history"][due] + rows["cash"][due]) / (self._history + float(TOTAL_CASH))
            rows["priority"][due] = np.where(importance[due], importance[due], opic) * TOTAL_CASH
        rows["priority"][rows["flags"] & Flag.SEED != 0] = _FIRST
        waiting = due | (rows["state"] == State.QUEUED) | (rows["state"] == State.TO_CHECK)
        return self._rebuild_queues(np.flatnonzero(waiting).astype(np.int32))

    def reorder(self, scores: Floats) -> None:
        """Order the queued pages by these scores, as if their cash were shared out that way."""
        rows = self.rows
        queued = np.flatnonzero(rows["before"]).astype(np.int32)
        free = queued[rows["flags"][queued] & (Flag.SEED | Flag.DUE) == 0]
        if total := scores[free].sum():
            rows["priority"][free] = scores[free] * (rows["cash"][free].sum() / total)
        self._rebuild_queues(queued)

    def fund(self, seeds: Ints) -> None:
        """Share the virtual page's cash among new seeds."""
        self.virtual_cash -= self._pay(0, seeds, FOLLOWED * len(seeds), self.virtual_cash)

    def credit(self, pages: Ints, amounts: Iterable[int]) -> None:
        """Take in cash from outside. What a page cannot use goes to the virtual page."""
        for index, amount in enumerate(amounts):
            self.virtual_cash += amount - self._pay(0, pages[index : index + 1], FOLLOWED, amount)

    def visit(self, page: int, targets: Ints, link_flags: bytes, percent: int) -> None:
        """Bank a fetched page's cash, pass a part to its links, and return the rest."""
        self.visits += 1
        drawn = self.virtual_cash // (self.visits + 1)
        held = self._cash.item(page) + drawn
        self._cash[page] = 0
        self._dirty[page] = queues.CHANGED
        history = self._histories.item(page)
        banked = min(held, 4 * TOTAL_CASH - history)  # stays within 64 bits
        self._histories[page] = history + banked
        self._history += banked
        paid = self._pay(page, targets, link_flags, held * percent // 100)
        self.virtual_cash += held - drawn - paid

    def begin_round(self) -> None:
        """Before a refresh. Halving the history bounds it, and lets recent visits weigh most."""
        self.rows["history"] //= 2
        self.rows["dirty"][1:] = queues.CHANGED
        self._history //= 2
        self.visits = 0

    def _rebuild_queues(self, pages: Ints) -> list[int]:
        self.rows["child"] = self.rows["sibling"] = self.rows["before"] = 0
        self._roots[:] = self.queued = 0
        return self.push(pages)

    def _pay(self, source: int, pages: Ints, link_flags: bytes, amount: int) -> int:
        interest = 0.0 if self._order in ("bfs", "dfs") else 1.0
        floor = float(self.visits) if self._order == "dfs" else 0.0
        return queues.pay(
            self._rows, self._roots, source, pages, link_flags, amount, interest, floor
        )

    def _make_room(self) -> None:
        rows = np.zeros(4 * self.limit + 1024, queues.ROW)  # untouched rows take no memory
        rows[: len(self.rows)] = self.rows
        self._rows = rows
        self.state, self.flags, self.host = rows["state"], rows["flags"], rows["host"]
        self.depth, self.hops = rows["depth"], rows["hops"]
        self._cash, self._histories = rows["cash"], rows["history"]
        self._priority, self._dirty = rows["priority"], rows["dirty"]
