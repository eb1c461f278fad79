"""Which proxy a request takes: `--proxy`, or else the variables as curl reads them."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from itertools import chain
from urllib.parse import urlsplit

from crawlrank.config import values
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.addresses import endpoint
from crawlrank.crawler.urls import host_of, name_and_port, origin_of
from crawlrank.storage.database import Connection, get_meta, set_meta

log = logging.getLogger(__name__)

# The first that is set counts. HTTP_PROXY does not: under CGI, a request's header can set it.
_FOR_SCHEME = {
    "http": ("http_proxy", "all_proxy", "ALL_PROXY"),
    "https": ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"),
}
_EXCEPTIONS = ("no_proxy", "NO_PROXY")
_ALWAYS_DIRECT = "localhost 127.0.0.0/8 ::1"
_DEFAULT_PORT = 1080


def variables() -> dict[str, str]:
    names = chain(*_FOR_SCHEME.values(), _EXCEPTIONS)
    return {name: os.environ[name] for name in names if os.environ.get(name)}


class Proxies:
    def __init__(self, settings: Settings) -> None:
        self.from_variables: dict[str, str] = {}
        self._by_scheme: dict[str, str | UsageError] = {}
        self._direct_domains: list[str] = []
        self._direct_networks: list[IPv4Network | IPv6Network] = []
        if settings.proxy is None:
            given = dict(settings.variables)
            has_proxy = any(name in given for name in chain(*_FOR_SCHEME.values()))
            self._read(given if has_proxy else os.environ)  # on a cluster, the node's own
        elif settings.proxy != values.NO_PROXY:
            self._by_scheme = dict.fromkeys(_FOR_SCHEME, settings.proxy)

    def for_origin(self, origin: str) -> str | None:
        """Raises UsageError if the variable that counts for it cannot be used."""
        proxy = self._by_scheme.get(origin.partition(":")[0])
        if proxy is None or self._is_direct(name_and_port(origin)[0]):
            return None
        if isinstance(proxy, UsageError):
            raise UsageError(str(proxy))
        return proxy

    def _read(self, environment: Mapping[str, str]) -> None:
        def first(names: Iterable[str]) -> tuple[str, str]:
            found = ((name, environment.get(name, "").strip()) for name in names)
            return next((pair for pair in found if pair[1]), ("", ""))

        if (exceptions := first(_EXCEPTIONS)[1]) == "*":
            return
        for scheme, names in _FOR_SCHEME.items():
            name, value = first(names)
            try:
                if value:
                    self._by_scheme[scheme] = self.from_variables[name] = _proxy_url(name, value)
            except UsageError as error:
                self._by_scheme[scheme] = error
        for entry in f"{_ALWAYS_DIRECT} {exceptions}".replace(",", " ").lower().split():
            try:
                self._direct_networks.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                self._direct_domains.append("." + entry.strip("."))

    def _is_direct(self, name: str) -> bool:
        with suppress(ValueError):
            address = ip_address(endpoint(name, 0)[0])
            return any(address in network for network in self._direct_networks)
        return f".{name.rstrip('.')}".endswith(tuple(self._direct_domains))


def _proxy_url(variable: str, value: str) -> str:
    try:
        url = values.proxy_url(value)
    except ValueError as error:
        raise UsageError(
            f"the variable {variable} {error}; correct it, or give --proxy URL or --proxy none"
        ) from None
    parts = urlsplit(url)
    has_port = parts.port is not None or parts.scheme == "https"
    return url if has_port else f"{url.rstrip('/')}:{_DEFAULT_PORT}"


def require_proxy_as_before(db: Connection, settings: Settings, seeds: Iterable[str]) -> None:
    """Once a crawl has used `--proxy`, it goes direct only when told to."""
    proxies = Proxies(settings)
    if settings.proxy is not None:
        set_meta(db, needs_proxy=settings.proxy != values.NO_PROXY)
    elif get_meta(db, "needs_proxy"):
        hosts = {host_of(origin_of(url)) for url in seeds}
        if not all(proxies.for_origin(f"{s}://{host}") for host in hosts for s in _FOR_SCHEME):
            raise CrawlrankError(
                "this crawl went through a proxy, which is never stored: "
                "give --proxy URL again, or --proxy none to connect directly"
            )
    for variable, url in proxies.from_variables.items():
        log.info("%s names the proxy %s", variable, urlsplit(url).netloc.rpartition("@")[2])
