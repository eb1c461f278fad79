"""One thing to fetch, as the coordinator keeps track of it."""

from dataclasses import dataclass

from crawlrank.crawler.hosts import Host
from crawlrank.crawler.messages import Purpose
from crawlrank.storage.batch import Fetch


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
