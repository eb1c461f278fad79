"""One run of one shard's crawler, on a thread of its own."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import uvloop

from crawlrank.cluster.crawl.delivery import Delivery
from crawlrank.cluster.crawl.engine import Request, ShardEngine
from crawlrank.cluster.crawl.orders import Assignment, Closing, Orders, Report, Secrets
from crawlrank.cluster.crawl.state import ShardState
from crawlrank.cluster.partition import Part
from crawlrank.cluster.runtime import Actor
from crawlrank.config.settings import cores
from crawlrank.crawler.engine.run import Plan, begin
from crawlrank.crawler.fetch.descriptors import allow_many_connections
from crawlrank.crawler.workers.forkserver import FORKSERVER
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.checkpoint import Checkpoint, open_checkpoint
from crawlrank.storage.database import connect, get_meta, require_writable
from crawlrank.storage.shards.outbox import Numbered


class Session:
    def __init__(
        self, path: Path, part: Part, job: Assignment, secrets: Secrets, shards: Sequence[Actor]
    ) -> None:
        self._path, self._part, self._job, self._shards = path, part, job, shards
        self._plan = secrets.put_into(job.plan)
        self._requests: deque[Request] = deque()
        self._stop = threading.Event()
        self._closing = Closing(False, False)
        self._running: tuple[ShardEngine, Delivery] | None = None
        self._ended: Future[Report] = Future()
        threading.Thread(target=self._run, name="crawlrank", daemon=True).start()

    def poll(self, orders: Orders) -> Report:
        reply: Future[Report] = Future()
        self._requests.append((orders, reply))
        if self._running:
            self._running[0].wake()
        wait([reply, self._ended], return_when=FIRST_COMPLETED)
        return (reply if reply.done() else self._ended).result()

    def deliver(self, sender: int, messages: Sequence[Numbered]) -> int:
        return self._running[1].receive(sender, messages) if self._running else 0

    def finish(self, closing: Closing | None = None) -> Report:
        self._closing = closing or self._closing
        self._stop.set()
        return self._ended.result()

    def _run(self) -> None:
        try:
            allow_many_connections()
            with (
                FORKSERVER.in_use(),
                open_checkpoint(self._path, shard=True) as store,
                connect(self._path, sharded=True) as reader,
                closing(Delivery(reader, self._part, self._shards)) as delivery,
            ):
                report = uvloop.run(self._crawl(store, delivery))
            self._ended.set_result(report)
        except BaseException as error:
            self._ended.set_exception(error)

    async def _crawl(self, store: Checkpoint, delivery: Delivery) -> Report:
        is_restart = get_meta(store.db, "token") == self._job.token
        plan = self._own_plan(store, is_restart)
        crawl = ShardState(plan.settings, store, plan.run, delivery)
        crawl.take_share_of_cash(self._job.all_seeds)
        crawl.counts.update(get_meta(store.db, "counts") if is_restart else {})
        if get_meta(store.db, "is_crawling"):
            crawl.wait_out_lost_requests(self._stop)
        store.batch.meta |= {"token": self._job.token, "is_crawling": 1}
        begin(crawl, plan)
        store.wait()
        engine = ShardEngine(crawl, self._stop, delivery, self._requests)
        self._running = engine, delivery
        await engine.run()
        crawl.commit()
        if not self._closing.all_sitemaps_are_read:
            crawl.sitemaps.forget_listed()
        engine.close(is_done=self._closing.is_done)
        report = engine.report()
        store.batch.meta["is_crawling"] = 0
        crawl.commit().result()
        return report

    def _own_plan(self, store: Checkpoint, is_restart: bool) -> Plan:
        plan, settings = self._plan, self._plan.settings
        if settings.save_warc:
            require_writable(Path(settings.save_warc))
        known = {url for _, url, given in resume.read_seeds(store.db) if given}
        seeds = [url for url in self._job.all_seeds if url not in known]
        own = replace(
            settings,
            refresh=settings.refresh and not is_restart,
            workers=settings.workers or max(cores() // self._job.neighbours, 1),
            # The hosts on one address may be spread over all the shards.
            per_address=max(settings.per_address // self._part.of, 1),
        )
        seeds = seeds if is_restart else list(dict.fromkeys([*plan.seeds, *seeds]))
        return plan._replace(settings=own, seeds=seeds)
