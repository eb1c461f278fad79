"""The variables that say how to reach the network. They travel to the shards in the settings."""

from dataclasses import replace

from crawlrank.config.settings import Settings
from crawlrank.crawler import certificates, proxies


def with_variables(settings: Settings) -> Settings:
    """Raises UsageError if one cannot be used."""
    given = proxies.variables() | certificates.variables()
    settings = replace(settings, variables=tuple(given.items()))
    proxies.Proxies(settings)
    certificates.check_variables(settings)
    return settings
