"""The live pages. Each answer comes from one snapshot of the database."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import Any, cast

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.audit.job import Audit
from crawlrank.jobs.audit.kinds import KINDS
from crawlrank.jobs.reading import Reader
from crawlrank.storage.database import Connection, connect, transaction
from crawlrank.storage.queries import overview
from crawlrank.web.overview import overview_page
from crawlrank.web.page_view import NoSuchPage, page_values
from crawlrank.web.problems import list_problems, problem_rows
from crawlrank.web.queries import Query
from crawlrank.web.rendering import render
from crawlrank.web.search_view import search_values
from crawlrank.web.site import Site, describe_site
from crawlrank.web.suggestions import suggestion_values
from crawlrank.web.text import without_path

_ROWS = 100


class _Cache:
    """What takes long to work out, kept for as long as the database stays the same.

    No connection stays open between requests, as one would keep a crawl from tidying away its log.
    So the audit is given this object, which passes its queries on to the request's connection.
    """

    def __init__(self, db: Connection, key: object) -> None:
        self.db, self.key, self.site = db, key, describe_site(db)

    def execute(self, *arguments: Any) -> Any:
        return self.db.execute(*arguments)

    @cached_property
    def audit(self) -> Audit:
        return Audit(cast(Connection, self))

    @cached_property
    def overview(self) -> str:
        return overview_page(self.db, self.site, self.audit, live=True)


class Views:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._lock = reader, Lock()
        self._cache: _Cache | None = None
        self._routes: dict[str, Callable[[Query], str]] = {
            "/": self._overview,
            "/audit": self._audit,
            "/pages": self._pages,
            "/page": self._page,
            "/search": self._search,
            "/suggest": self._suggest,
        }

    def answer(self, query: Query) -> tuple[int, str]:
        """The HTTP status and the page."""
        try:
            if query.path not in self._routes:
                raise NoSuchPage("there is nothing at this address")
            return 200, self._routes[query.path](query)
        except CrawlrankError as error:
            status = 400 if isinstance(error, UsageError) else 500
            message = without_path(error, self._reader.path)
            site = self._cache.site if self._cache else Site("crawlrank")
            page = render("error.html", live=True, site=site, message=message)
            return 404 if isinstance(error, NoSuchPage) else status, page

    @contextmanager
    def _reading(self) -> Iterator[_Cache]:
        with self._lock, connect(self._reader.path) as db, transaction(db, "DEFERRED"):
            key = overview.data_version(db)
            if self._cache is None or self._cache.key != key:
                self._cache = _Cache(db, key)
            self._cache.db = db
            yield self._cache

    def _overview(self, _: Query) -> str:
        with self._reading() as now:
            return now.overview

    def _audit(self, query: Query) -> str:
        kind, offset = query.choice("kind", KINDS, ""), query.count("offset")
        with self._reading() as now:
            problems = list_problems(now.audit)
            chosen = next((problem for problem in problems if problem.kind == kind), None)
            return render(
                "audit.html",
                live=True,
                site=now.site,
                problems=problems,
                chosen=chosen,
                rows=chosen and problem_rows(now.db, now.audit, chosen, _ROWS, offset),
                pager=chosen and query.pager(_ROWS, chosen.urls > offset + _ROWS),
            )

    def _pages(self, query: Query) -> str:
        order = query.choice("sort", overview.PAGE_ORDERS, "pagerank")
        descending = query.choice("order", ("ascending", "descending"), "descending")[0] == "d"
        with self._reading() as now:
            rows = overview.list_pages(
                now.db,
                _ROWS + 1,
                query.count("offset"),
                order=order,
                descending=descending,
                containing=query.text("q").strip(),
            )
        return render(
            "pages.html",
            live=True,
            site=now.site,
            query=query,
            order=order,
            descending=descending,
            pages=rows[:_ROWS],
            pager=query.pager(_ROWS, len(rows) > _ROWS),
        )

    def _page(self, query: Query) -> str:
        with self._reading() as now:
            values = page_values(now.db, query.text("url"), lambda: now.audit)
        return render("page.html", live=True, site=now.site, **values)

    def _suggest(self, query: Query) -> str:
        url = query.text("url") or None
        with self._reading() as now:
            suggestions = suggestion_values(now.db, url)
        return render("suggest.html", live=True, site=now.site, url=url, suggestions=suggestions)

    def _search(self, query: Query) -> str:
        with self._reading() as now:
            site = now.site
        return render("search.html", live=True, site=site, **search_values(self._reader, query))
