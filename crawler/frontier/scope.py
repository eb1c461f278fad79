"""Which URLs a crawl takes on."""

import re

from crawlrank.config import limits
from crawlrank.config.globs import url_matcher
from crawlrank.config.settings import Settings
from crawlrank.crawler.urls import domain_of, origin_of, path_of, site_of, without_query
from crawlrank.storage.codes import Flag, State

_FILE_NAME = re.compile(r"\.[a-zA-Z]\w*$")  # `3.12` is a folder


class Scope:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._folders: dict[str, set[str]] = {}  # by site
        self._domains: set[str] = set()
        self._origins: dict[str, bool] = {}

    def add_seed(self, url: str) -> None:
        origin = origin_of(url)
        path = without_query(path_of(url))
        folder, _, name = path.rpartition("/")
        self._folders.setdefault(site_of(origin), set()).add(
            f"{folder}/" if _FILE_NAME.search(name) or not name else f"{path}/"
        )
        if self._kind == "domain":
            self._domains.add(domain_of(origin))
        self._origins.clear()

    def is_home(self, origin: str) -> bool:
        """Whether the origin is on a seed's site, or for the domain scope, in its domain."""
        if (home := self._origins.get(origin)) is None:
            home = self._origins[origin] = site_of(origin) in self._folders or (
                self._kind == "domain" and domain_of(origin) in self._domains
            )
        return home

    def __contains__(self, url: str) -> bool:
        if self._kind == "web":
            return True
        origin = origin_of(url)
        if self._kind != "path" or not self.is_home(origin):
            return self.is_home(origin)
        path = without_query(path_of(url)) + "/"
        return path.startswith(tuple(self._folders[site_of(origin)]))

    def describe(self) -> list[str]:
        folders = self._folders.items()
        return [self._kind, *sorted(site + path for site, paths in folders for path in paths)]


class Rules:
    def __init__(self, settings: Settings) -> None:
        self.scope = Scope(settings.scope)
        self._settings = settings
        self._included = url_matcher(settings.include)
        self._excluded = url_matcher(settings.exclude)

    def judge(self, url: str, flags: int, depth: int, hops: int) -> State:
        """The state for a URL that has not been requested."""
        settings = self._settings
        if len(url) > limits.URL_LENGTH:
            return State.TOO_LONG
        if hops > limits.REDIRECTS:
            return State.TOO_MANY_REDIRECTS
        if flags & Flag.SEED:
            return State.QUEUED
        excluded = settings.exclude and self._excluded(url)
        if url not in self.scope:
            wanted = settings.check_external and flags & Flag.LINKED and not excluded
            return State.TO_CHECK if wanted else State.OUT_OF_SCOPE
        if excluded or (settings.include and not self._included(url)):
            return State.EXCLUDED
        if not flags & Flag.FOLLOWED:
            return State.NOFOLLOW
        if settings.max_depth is not None and depth > settings.max_depth:
            return State.TOO_DEEP
        return State.QUEUED

    def describe(self) -> list[object]:
        """All that decides a URL's fate. While this stays the same, stored verdicts hold."""
        s = self._settings
        lists = (s.include, s.exclude, s.drop_param, s.keep_param, s.allow_trap)
        return [self.scope.describe(), *map(list, lists), s.max_depth, s.check_external]
