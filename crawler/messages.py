"""What the coordinator and its workers say to each other."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from crawlrank.config.causes import INTERRUPTIONS, NO_CONNECTION, Cause, cause_of_status
from crawlrank.config.statuses import is_retried
from crawlrank.storage.crawl.batch import Fetch
from crawlrank.storage.document import Document

Endpoint = tuple[str, int]

Alternate = tuple[str, str, str]  # a page, a language, and the page in that language


class Listing(NamedTuple):
    pages: list[str]
    sitemaps: list[str]
    problem: str | None = None
    alternates: Sequence[Alternate] = ()


class Purpose(IntEnum):
    PAGE = 0
    SEED = 1  # a page that may turn out to be a sitemap
    STATUS = 2
    ROBOTS = 3
    SITEMAP = 4


class Problem(NamedTuple):
    cause: Cause
    reason: str


REDIRECT_LOOP = Problem(Cause.REDIRECT_LOOP, "redirect loop")


class Request(NamedTuple):
    ticket: int
    url: str
    purpose: int
    headers: dict[str, str]
    report_sending: bool
    trusted: Sequence[Endpoint]
    session_params: tuple[str, ...]


class Sent(NamedTuple):
    ticket: int
    time: float  # monotonic, which all processes share


class Visit(NamedTuple):
    ticket: int = 0
    status: int | None = None
    cause: Cause | None = None
    reason: str | None = None
    latency: float = 0.0
    content_type: str | None = None
    redirect_to: str | None = None
    canonical: str | None = None
    noindex: bool = False
    etag: str | None = None
    last_modified: str | None = None
    retry_after: str | None = None
    cookies: Sequence[str] = ()
    digest: int | None = None  # of all that is stored from the content
    document: Document | None = None
    error_document: Document | None = None  # what came with an error status; never stored
    listing: Listing | None = None
    body: bytes = b""  # of robots.txt

    @property
    def has_failed(self) -> bool:
        """Whether there was no usable answer. Any HTTP status is one."""
        return self.cause is not None and self.cause is not Cause.BAD_REDIRECT

    @property
    def is_error(self) -> bool:
        return self.has_failed or (self.status or 0) >= 400

    @property
    def is_transient(self) -> bool:
        """Whether a failure says more about the moment than about the page. A lone 500 does not."""
        if self.has_failed:
            return self.cause in INTERRUPTIONS or self.cause in NO_CONNECTION
        return self.status != 500 and is_retried(self.status)

    @property
    def problem(self) -> Problem:
        """For an error."""
        cause = self.cause or cause_of_status(self.status or 0)
        return Problem(cause, self.reason or f"HTTP {self.status}")

    def as_fetch(self, page: int, fetched_at: str) -> Fetch:
        """Without the order, and the ids of the pages that it names."""
        return Fetch(
            page,
            status=None if self.has_failed else self.status,
            reason=self.reason,
            cause=self.cause,
            content_type=self.content_type,
            fetched_at=fetched_at,
            noindex=int(self.noindex),
            etag=self.etag,
            last_modified=self.last_modified,
            digest=self.digest,
        )
