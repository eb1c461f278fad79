"""Headers, logins and cookies, and which origins may see them. All of it stays in memory."""

import base64
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings

if TYPE_CHECKING:
    from aiohttp import CookieJar

_HARMLESS = ("accept", "cache-control", "dnt", "from", "pragma", "referer", "user-agent")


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


def holds_credential(headers: Mapping[str, str]) -> bool:
    return any(not name.lower().startswith(_HARMLESS) for name in headers)


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None  # aiohttp is slow to import, and few crawls need a jar

    def header_for(self, url: str) -> str:
        if self._jar is None:
            return ""
        from yarl import URL

        try:
            cookies = self._jar.filter_cookies(URL(url, encoded=True))
        except ValueError:
            return ""
        header = "; ".join(f"{cookie.key}={cookie.coded_value}" for cookie in cookies.values())
        return header if header.isprintable() else ""

    def store(self, url: str, set_cookies: Sequence[str]) -> None:
        from aiohttp import CookieJar
        from yarl import URL

        if self._jar is None:
            self._jar = CookieJar(unsafe=True, quote_cookie=False)
        self._jar.update_cookies_from_headers(set_cookies, URL(url, encoded=True))
