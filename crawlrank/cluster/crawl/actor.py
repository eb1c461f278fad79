"""A shard's actor during a crawl."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from crawlrank.cluster.crawl.orders import Assignment, Closing, Orders, Report, Secrets
from crawlrank.cluster.runtime import Actor
from crawlrank.cluster.shard import Shard
from crawlrank.storage.shards.outbox import Numbered

if TYPE_CHECKING:
    from crawlrank.cluster.crawl.session import Session


class ShardCrawler(Shard):
    _session: "Session | None" = None

    def start(self, job: Assignment, secrets: Secrets, shards: Sequence[Actor]) -> None:
        from crawlrank.cluster.crawl.session import Session  # the driver need not load Numba

        with self._mutex:
            self._claim()
            self._session = self._session or Session(self._path, self._part, job, secrets, shards)

    def poll(self, orders: Orders) -> tuple[Report | None, list[tuple[int, str]]]:
        """No report means that it has not been started, or has been restarted since."""
        return self._session.poll(orders) if self._session else None, self.take_log()

    def deliver(self, sender: int, messages: Sequence[Numbered]) -> int:
        return self._session.deliver(sender, messages) if self._session else 0

    def finish(self, closing: Closing) -> Report | None:
        return self._session.finish(closing) if self._session else None

    def close(self) -> None:
        if self._session:
            with suppress(Exception):  # the driver has been told
                self._session.finish()
        super().close()
