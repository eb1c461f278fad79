"""One thing to fetch, as the coordinator keeps track of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Purpose, Visit
from crawlrank.storage.crawl.batch import Fetch


class SetCookies(NamedTuple):
    url: str
    headers: Sequence[str]


@dataclass(slots=True)
class Job:
    purpose: Purpose
    url: str
    host: Host
    page: int = 0  # 0 for robots.txt and sitemaps
    previous: Fetch | None = None  # what an earlier visit stored
    owner: Host | None = None  # whose robots.txt this is
    hops: int = 0  # redirects for robots.txt; nesting for a sitemap
    attempts: int = 0
    asked_at: float = 0.0
    awaits_sending: bool = False
    cookie_header: str = ""  # as it was last sent
    cookies: tuple[SetCookies, ...] = ()  # for a second try
    without_cookies: Visit | None = None  # what the first try gave
    ask_next_run: bool = False  # although its outcome stands
    is_duplicate: bool = False  # as it was recorded
    overwrites: bool = False  # whatever it brings replaces what is stored
    then: Callable[[Visit], None] | None = None  # takes the visit of a probe, which is no page's

    @property
    def is_page(self) -> bool:
        """Whether it counts as one, in the budget and in the queue."""
        return self.purpose <= Purpose.SEED and not self.then
