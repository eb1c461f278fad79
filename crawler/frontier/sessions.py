"""Learning which query parameters of a host are session ids, whatever they are called."""

import logging
import re
from dataclasses import dataclass, field

from crawlrank.config.settings import Settings
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.schedule import Host, Hosts
from crawlrank.crawler.urls import MIXED_RUN, parameter_filter
from crawlrank.storage.crawl.checkpoint import Checkpoint
from crawlrank.storage.database import get_meta
from crawlrank.storage.document import Document

log = logging.getLogger(__name__)

_SUSPECT = re.compile(
    rf"(?i)([\w.-]+)=(?:{MIXED_RUN}{{8,}}|(?=\D*\d)[\w-]{{12,}}|[a-z]{{20,}})"
    r"|(sid|\w*sess\w*)=.+"
)
_PAGES_AS_PROOF = 3
_REMEMBERED_PAGES = 10_000


@dataclass(slots=True)
class _Evidence:
    contents: dict[str, int] = field(default_factory=dict)  # by the URL without the parameter
    unaffected: set[str] = field(default_factory=set)
    matters: bool = False


class SessionParams:
    """A parameter is dropped once three different pages have each been seen the same under two
    random-looking values of it. One page that differs with its value clears it for good.
    """

    def __init__(self, settings: Settings, hosts: Hosts, store: Checkpoint) -> None:
        self._store = store
        self._is_kept = parameter_filter(settings).keeps
        self._evidence: dict[tuple[Host, str], _Evidence] = {}
        self._learned: dict[str, list[str]] = get_meta(store.db, "session_params", {})
        for origin, names in self._learned.items():
            hosts.at(origin).session_params = tuple(n for n in names if not self._is_kept(n))

    def observe(self, job: Job, page: Document) -> None:
        if "?" not in job.url:
            return
        host = job.host
        path, _, query = job.url.partition("?")
        pairs = query.split("&")
        for pair in pairs:
            if not (found := _SUSPECT.fullmatch(pair)):
                continue
            name = found[1] or found[2]
            evidence = self._evidence.setdefault((host, name), _Evidence())
            if evidence.matters or name in host.session_params or self._is_kept(name):
                continue
            rest = "&".join([path, *(other for other in pairs if other != pair)])
            content = hash((page.title, page.text.replace(pair.partition("=")[2].encode(), b"")))
            if rest not in evidence.contents:
                if len(evidence.contents) < _REMEMBERED_PAGES:
                    evidence.contents[rest] = content
            elif evidence.contents[rest] != content and not job.is_duplicate:
                evidence.matters = True
            else:
                evidence.unaffected.add(rest)
                distinct = {evidence.contents[same] for same in evidence.unaffected}
                if len(distinct) >= _PAGES_AS_PROOF:
                    host.session_params += (name,)
                    self._learned = {**self._learned, host.origin: list(host.session_params)}
                    self._store.batch.meta["session_params"] = self._learned
                    log.info("dropping the session parameter %r on %s", name, host.origin)
                    return
