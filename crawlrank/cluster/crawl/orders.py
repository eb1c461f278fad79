"""What the driver of a crawl and its shards say to each other."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from crawlrank.config.settings import DECLARATIONS, DEFAULTS
from crawlrank.crawler.engine.progress import Progress
from crawlrank.crawler.engine.run import Plan


class Assignment(NamedTuple):
    plan: Plan  # without secrets
    all_seeds: list[str]  # of this run and the earlier ones
    token: str  # tells a restart from a new run
    neighbours: int  # shards on the same node, this one among them


class Secrets(NamedTuple):
    """Sent as an argument of its own: Ray may spill a large one, such as many seeds, to disk."""

    settings: dict[str, Any]
    logins: dict[str, str]

    @classmethod
    def take_from(cls, plan: Plan) -> tuple[Plan, "Secrets"]:
        names = [name for name, declaration in DECLARATIONS.items() if declaration.secret]
        names.append("variables")
        secrets = cls(
            {name: getattr(plan.settings, name) for name in names},
            {origin: login for origin, login in plan.origins.items() if login},
        )
        settings = replace(plan.settings, **{name: getattr(DEFAULTS, name) for name in names})
        return plan._replace(settings=settings, origins=dict.fromkeys(plan.origins)), secrets

    def put_into(self, plan: Plan) -> Plan:
        settings = replace(plan.settings, **self.settings)
        return plan._replace(settings=settings, origins=plan.origins | self.logins)


class Orders(NamedTuple):
    allowance: float = 0  # the pages that the shard may take in this run
    restarts: int = 0  # of any shard, so far
    is_ending: bool = False  # start nothing new, and hand over what is in the outbox


class Report(NamedTuple):
    progress: Progress
    counts: Counter[str]
    taken: int  # pages fetched or under way
    # None while there is work. If two reports have the same mark, nothing happened in between.
    idle_mark: int | None
    has_read_sitemaps: bool


class Closing(NamedTuple):
    is_done: bool
    all_sitemaps_are_read: bool
