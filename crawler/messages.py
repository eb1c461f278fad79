"""What the coordinator and its workers say to each other."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from crawlrank.crawler.addresses import Endpoint
from crawlrank.crawler.sitemaps import Listing


class Purpose(IntEnum):
    PAGE = 0
    SEED = 1  # a page that may turn out to be a sitemap
    STATUS = 2
    ROBOTS = 3
    SITEMAP = 4


class Trouble(IntEnum):
    """Why there was no usable answer."""

    NO_CONNECTION = 1
    NO_TRUST = 2  # TLS or the proxy refused: the whole host is out of reach
    CUT_OFF = 3
    NO_ANSWER = 4
    UNUSABLE = 5  # asking again would not help
    WORKER_LOST = 6
    KILLED_WORKER = 7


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


class Page(NamedTuple):
    """What was read from an HTML response. The links are parallel lists, packed for speed."""

    title: str | None
    text: bytes
    description: str | None = None
    h1: str | None = None
    lang: str | None = None
    signature: bytes | None = None
    targets: bytes = b""  # one URL a line
    anchors: str = ""  # one a line
    link_flags: bytes = b""
    bad_hrefs: Sequence[tuple[str, str]] = ()
    hreflangs: Sequence[tuple[str, str]] = ()
    login_form: bool = False
    images: int = 0  # a hash of the addresses of those in the content; 0 without any
    traits: int = 0


class Visit(NamedTuple):
    ticket: int = 0
    status: int | None = None
    trouble: Trouble | None = None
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
    page: Page | None = None
    listing: Listing | None = None
    body: bytes = b""  # of robots.txt
