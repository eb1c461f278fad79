"""Headers and logins, and which origins may see them. No credential is ever stored."""

import base64
from collections.abc import Iterable, Mapping, Sequence

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import Settings
from crawlrank.crawler.urls import origin_of, site_of
from crawlrank.storage.crawl.checkpoint import Checkpoint
from crawlrank.storage.database import get_meta

_REMEMBERED = ("Accept", "User-Agent")
_HARMLESS = ("accept", "cache-control", "dnt", "from", "pragma", "referer", "user-agent")


def holds_credential(header_names: Iterable[str]) -> bool:
    return any(not name.lower().startswith(_HARMLESS) for name in header_names)


def only_site(settings: Settings, stored_seeds: Sequence[str]) -> list[str]:
    """The origins for headers that come without a seed. A credential is for one site alone."""
    origins = list(dict.fromkeys(map(origin_of, stored_seeds)))
    sites = list(dict.fromkeys(map(site_of, origins)))
    if len(sites) > 1 and (settings.auth or holds_credential(name for name, _ in settings.header)):
        named = ", ".join(sites[:3]) + " and others" * (len(sites) > 3)
        raise UsageError(
            f"which site is the --auth or --header for? This crawl has seeds on {named}:"
            " give the seed that is meant"
        )
    return origins


def headers_by_origin(
    settings: Settings, logins: Mapping[str, str | None], needed: Sequence[str]
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """The user's headers for each origin, and the origins for which they hold a credential.

    `logins` has the origins that may see them, each with its seed's own `user:password` if any.
    `needed` has the origins that earlier runs sent credentials to.
    """
    headers: dict[str, dict[str, str]] = {}
    for origin, login in logins.items():
        headers[origin] = {name.title(): value for name, value in settings.header}
        if pair := login or settings.auth:
            headers[origin]["Authorization"] = "Basic " + base64.b64encode(pair.encode()).decode()
    with_credentials = [origin for origin, named in headers.items() if holds_credential(named)]
    if missing := sorted(set(needed) - set(with_credentials)):
        raise CrawlrankError(
            f"this crawl sent credentials to {missing[0]} and they are never stored: "
            "give that seed again with its --auth or --header"
        )
    return headers, with_credentials


def with_remembered(
    headers: dict[str, dict[str, str]], store: Checkpoint
) -> dict[str, dict[str, str]]:
    """Those that choose a language or the like hold for a whole crawl. An empty one is dropped."""
    remembered = get_meta(store.db, "headers", {})
    merged = {
        origin: {
            name: value
            for name, value in (remembered.get(origin, {}) | headers.get(origin, {})).items()
            if value or not name.startswith(_REMEMBERED)
        }
        for origin in remembered | headers
    }
    store.batch.meta["headers"] = {
        origin: kept
        for origin, named in merged.items()
        if (kept := {name: named[name] for name in named if name.startswith(_REMEMBERED)})
    }
    return merged
