"""Every setting, declared once. Flags, variables, crawlrank.toml and the API derive from this."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from crawlrank.config import values
from crawlrank.config.values import Parser, choice, number, optional

VERSION = "0.2.0"
T = TypeVar("T")


@dataclass(frozen=True)
class Declaration:
    parse: Parser
    metavar: str
    help: str
    ranking: bool  # an option of `rank` as well as of `crawl`
    remembered: bool
    stricter: Callable[[Any, Any], bool] | None  # remembered only when stricter than the default
    secret: bool


def _setting(
    default: T,
    parse: Parser,
    metavar: str,
    help: str,
    *,
    ranking: bool = False,
    remembered: bool = False,
    stricter: Callable[[Any, Any], bool] | None = None,
    secret: bool = False,
) -> T:
    declaration = Declaration(parse, metavar, help, ranking, remembered, stricter, secret)
    return field(default=default, repr=not secret, metadata={"declaration": declaration})


def _switch(default: bool, help: str, **traits: Any) -> bool:
    return _setting(default, values.switch, "", help, **traits)


def _one_of(words: str, help: str, **traits: Any) -> str:
    """A choice among `a|b|c`, of which the first is the default."""
    return _setting(words.split("|")[0], choice(*words.split("|")), words, help, **traits)


def _list(metavar: str, help: str) -> tuple[str, ...]:
    return _setting((), values.texts, metavar, help, remembered=True)


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


_count = number(1, whole=True)


@dataclass(frozen=True)
class Settings:
    order: str = _one_of("opic|bfs|dfs|pagerank", "Which queued page is fetched next.")
    scope: str = _one_of(
        "site|path|domain|web", "How far from the seeds the crawl goes.", remembered=True
    )
    include: tuple[str, ...] = _list("GLOB", "Fetch only URLs that match.")
    exclude: tuple[str, ...] = _list("GLOB", "Do not fetch URLs that match.")
    drop_param: tuple[str, ...] = _list("NAME", "Remove this query parameter from URLs.")
    keep_param: tuple[str, ...] = _list("NAME", "Never take this for a tracking or session id.")
    allow_trap: tuple[str, ...] = _list("GLOB", "Fetch URLs that match even in a trap.")
    allow_action: tuple[str, ...] = _setting(
        (), values.texts, "GLOB", "Follow links that match even if they look as if they act."
    )
    max_pages: int | None = _setting(None, optional(_count), "N", "Pages to fetch in this run.")
    max_pages_per_host: int | None = _setting(
        None, optional(_count), "N", "Pages to fetch from one host, over all runs.", remembered=True
    )
    max_depth: int | None = _setting(
        None, optional(number(0, whole=True)), "N", "Most clicks from a seed.", remembered=True
    )
    max_time: float | None = _setting(
        None, optional(values.positive_seconds), "T", "Stop after this long: 90s, 10m, 2h."
    )
    delay: float = _setting(
        0.25,
        values.seconds,
        "S",
        "Least time between request starts for one host.",
        stricter=lambda value, default: value > default,
    )
    per_host: int = _setting(
        2,
        _count,
        "N",
        "Requests in flight for one host.",
        stricter=lambda value, default: value < default,
    )
    per_address: int = _setting(
        8,
        _count,
        "N",
        "Requests in flight for all hosts on one address and port; never below --per-host.",
        stricter=lambda value, default: value < default,
    )
    concurrency: int = _setting(256, _count, "N", "Requests in flight in all.")
    workers: int | None = _setting(
        None, optional(number(1, 256, whole=True)), "N", "Worker processes; one a core if unset."
    )
    timeout: float = _setting(30.0, values.positive_seconds, "S", "Limit for one whole request.")
    max_bytes: int = _setting(15_000_000, values.size, "N", "Limit for one decoded body.")
    content_selector: str | None = _setting(
        None, optional(values.text), "CSS", "Where the main content is.", remembered=True
    )
    header: tuple[tuple[str, str], ...] = _setting(
        (), values.headers, "'NAME: VALUE'", "A header for the seeds' origins.", secret=True
    )
    auth: str | None = _setting(
        None, optional(values.login), "USER:PASSWORD", "Login for the seeds' origins.", secret=True
    )
    user_agent: str = _setting(
        f"crawlrank/{VERSION}",
        values.text,
        "TEXT",
        "The name sent, and looked up in robots.txt.",
        remembered=True,
    )
    proxy: str | None = _setting(
        None, values.proxy, "URL", "HTTP proxy, or none. If unset, as for curl.", secret=True
    )
    save_warc: str | None = _setting(
        None, optional(values.text), "FILE", "Append the responses to this WARC file."
    )
    refresh: bool = _switch(False, "Fetch stored pages again, the most important first.")
    accept_changes: bool = _switch(False, "Store what would be held back as a wall.")
    sitemaps: bool = _switch(True, "Look for sitemaps and crawl what they list.")
    check_external: bool = _switch(False, "Ask off-site link targets for their status.")
    allow_private: bool = _switch(False, "Connect to private addresses beyond the seeds' own.")
    ignore_robots: bool = _switch(False, "Do not read robots.txt.")
    rank: bool = _switch(True, "Rank when the crawl ends.")
    ray: str | None = _setting(
        None, optional(values.text), "ADDRESS", "Run on a Ray cluster: HOST:PORT, auto or local."
    )
    shards: int | None = _setting(
        None, optional(number(1, 1024, whole=True)), "N", "Crawlers on the cluster; fixed at first."
    )
    shard_dir: str | None = _setting(
        None, optional(values.text), "FOLDER", "Where each node keeps its shards' files."
    )

    similarity: float = _setting(
        0.9, number(0.5, 1), "J", "Near-duplicate threshold.", ranking=True, remembered=True
    )
    damping: float = _setting(
        0.85, number(0, 0.999), "D", "Chance of following a link.", ranking=True, remembered=True
    )
    include_unfetched: bool = _switch(False, "Rank every known URL.", ranking=True)
    content_only: bool = _switch(
        False, "Rank without navigation links.", ranking=True, remembered=True
    )
    keep_duplicates: bool = _switch(
        False, "Rank near-duplicates as pages of their own.", ranking=True, remembered=True
    )
    site_votes: str = _one_of(
        "auto|on|off",
        "For HITS, drop same-site links and let one site cast one vote.",
        ranking=True,
        remembered=True,
    )

    # No setting: the proxy and certificate variables of the process that started the crawl.
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def public(self, *, ranking_only: bool = False) -> dict[str, Any]:
        """The settings that may be written down."""
        return {
            name: getattr(self, name)
            for name, declaration in DECLARATIONS.items()
            if not declaration.secret and (declaration.ranking or not ranking_only)
        }


DECLARATIONS: dict[str, Declaration] = {
    f.name: f.metadata["declaration"] for f in fields(Settings) if f.metadata
}
DEFAULTS = Settings()
PLACEMENT = ("ray", "shard_dir")  # where the shards are, for every command that needs them


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
