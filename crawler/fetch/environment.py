"""The variables that say how to reach the network. They travel to the shards in the settings."""

from collections.abc import Iterable
from dataclasses import replace

from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch import certificates, proxies
from crawlrank.crawler.urls import origin_of


def with_variables(settings: Settings, seeds: Iterable[str]) -> Settings:
    """Raises UsageError if one cannot be used, unless it names a proxy that no seed needs."""
    given = proxies.variables() | certificates.variables()
    settings = replace(settings, variables=tuple(given.items()))
    chosen = proxies.Proxies(settings)
    for origin in set(map(origin_of, seeds)):
        chosen.for_origin(origin)
    certificates.check_variables(settings)
    return settings
