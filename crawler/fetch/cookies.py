"""The cookies that sites set. They stay in memory, and a page gets only those that it needs.

A cookie can carry a language, or a session that lists the pages lately seen, and then a page would
depend on what was visited before it. So a page is first asked for without any. If it refuses, it is
asked again with those of the way to it: the first seed, the folders above it, and its redirects.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from crawlrank.config.statuses import GONE, PERMANENT, TEMPORARY, is_success
from crawlrank.crawler.extract.answers import SHORT, THIN, keeps_content
from crawlrank.crawler.hosts.job import Job, SetCookies
from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Purpose, Visit
from crawlrank.crawler.urls import MIXED_RUN, folders_above, without_query

T = TypeVar("T")
# By origin, the URLs that a later run asks for their cookies, and whether each is a seed's.
Setters = dict[str, dict[str, bool]]

_LOGIN_NAME = re.compile(r"(?i)sess|auth|log|token|sid|user|jwt|remember|account|identity|member")
_CHOSEN_BY_LINK = re.compile(
    r"(?i)[?&][^=&]*(key|token|auth|code|invite|secret|pass|preview|sess|sig)[^=&]*=|magic|log-?in"
    rf"|[/=]{MIXED_RUN}{{16,}}"
)
_REMEMBERED = 2000  # URLs that set cookies, and redirects
_LONGEST_CHAIN = 6
_PROOFS = 2  # pages that needed the first seed's cookies, after which all get them
# Second tries that may bring nothing: for one answer, and for all answers with one status.
_TRIES_PER_ANSWER, _TRIES_PER_STATUS = 4, 20


@dataclass(slots=True)
class _Site:
    first: list[SetCookies] = field(default_factory=list)  # from the first seed and its redirects
    latest: list[SetCookies] = field(default_factory=list)  # new values for those
    entrances: list[SetCookies] = field(default_factory=list)  # from links on thin pages
    thin: deque[tuple[Job, bytes]] = field(default_factory=lambda: deque(maxlen=_LONGEST_CHAIN))
    is_entered: bool = False  # that seed has answered
    proofs: int = 0
    names: set[frozenset[str]] = field(default_factory=set)  # of the cookies of its setters
    failed_tries: Counter[object] = field(default_factory=Counter)

    @property
    def needs_first(self) -> bool:
        return self.proofs >= _PROOFS


class Cookies:
    def __init__(self, setters: Setters) -> None:
        self.setters = setters
        self._to_ask = {origin: list(urls.items()) for origin, urls in setters.items()}
        self.has_new_setters = self._has_any = False
        self._sites: defaultdict[str, _Site] = defaultdict(_Site)
        self._by_folder: dict[str, SetCookies] = {}
        self._by_hop: dict[str, SetCookies] = {}  # by the URL without its query
        self._leads_to: dict[str, str] = {}
        self._led_from: dict[str, list[tuple[Job, bool]]] = {}  # and whether it is temporary

    def next_setter(self, host: Host) -> Job | None:
        """Cookies are never stored, so a run gets them again before it asks for a host's pages."""
        if not (waiting := self._to_ask.get(host.origin)):
            return None
        url, is_seed = waiting.pop(0)
        return Job(Purpose.SEED if is_seed else Purpose.PAGE, url, host, then=lambda _: None)

    def is_setter(self, job: Job) -> bool:
        return job.url in self.setters.get(job.host.origin, ())

    def opens_site(self, job: Job) -> bool:
        """Whether other pages must wait for this one, which may hand out a cookie."""
        return job.purpose is Purpose.SEED and not self._sites[job.host.site].is_entered

    def holds_login(self, host: Host) -> bool:
        if not self._has_any or not (site := self._sites.get(host.site)):
            return False
        return site.proofs > 0 or any(map(_LOGIN_NAME.search, _names(site.first)))

    def header_for(self, job: Job) -> str:
        site = self._sites.get(job.host.site)
        first = site.first if site and (site.needs_first or not site.is_entered) else []
        return _header(job.url, [*first, *job.cookies])

    def store(self, job: Job, visit: Visit) -> None:
        if visit.redirect_to:
            _remember(self._leads_to, job.url, visit.redirect_to)
        if is_opening := self.opens_site(job):
            self._enter(job, visit)
        elif visit.cookies:
            self._renew_session(job, visit)
        if not visit.cookies:
            return
        given = SetCookies(job.url, visit.cookies)
        is_hop = visit.redirect_to or job.url in self._led_from or self.is_setter(job)
        is_folder = job.url.endswith("/") and "?" not in job.url and not visit.redirect_to
        if job.then and not job.page and visit.redirect_to:  # asked for by `next_setter`
            self._sites[job.host.site].entrances = [given]
        if is_hop:
            _remember(self._by_hop, without_query(job.url), given)
        if is_folder:
            _remember(self._by_folder, job.url, given)
        if (is_hop or is_folder or is_opening) and (visit.status or 0) < 400:
            self._note_setter(job, given)

    def for_second_try(self, job: Job, visit: Visit) -> tuple[SetCookies, ...]:
        """The cookies that might get a better answer than this one."""
        if not self._has_any or visit.has_failed:
            return ()
        site, status = self._sites[job.host.site], visit.status or 0
        if _is_out_of_tries(site, visit):
            return ()
        cookies = [] if job.purpose is Purpose.SEED else site.first.copy()
        if visit.redirect_to or (400 <= status < 500 and status not in (*GONE, 408, 429)):
            cookies += filter(None, map(self._by_folder.get, folders_above(job.url)[::-1]))
            cookies += [*self._of_redirects(job.url), *site.latest]
        elif status not in GONE:  # the first pages show whether the site says less without them
            page = visit.document
            if page and len(page.text) < THIN and site.entrances and not site.proofs:
                cookies += site.entrances
            elif site.needs_first and job.cookie_header:
                return ()
            if not page or (len(page.text) >= THIN and site.failed_tries[status] >= _PROOFS):
                return ()
        is_new = _header(job.url, cookies) not in ("", job.cookie_header)
        return tuple(cookies) if is_new else ()

    def choose(self, job: Job, without: Visit, visit: Visit) -> Visit:
        """Of the answers without and with cookies, the second only if they opened the page."""
        site = self._sites[job.host.site]
        before, after = without.document, visit.document
        if before and after and visit.redirect_to == without.redirect_to:
            is_open = not keeps_content(before.title, before.text, after)
            # A link that sets a cookie may be a gate's, or a switch to another language.
            if is_entrance := any(given in site.entrances for given in job.cookies):
                is_open &= len(after.text) > 3 * len(before.text)
            if is_entrance and is_open:
                site.first, site.proofs = list(job.cookies), _PROOFS
                return visit
        else:
            is_open = visit.status == 304 or is_success(visit.status)
            is_open |= visit.status in GONE + PERMANENT and visit.status != without.status
        if not is_open or visit.has_failed:
            site.failed_tries.update((without.status, _answer_key(without)))
            return without
        del site.failed_tries[_answer_key(without)]
        if job.purpose is Purpose.SEED:
            site.first += job.cookies
        elif _header(job.url, job.cookies) == _header(job.url, site.first):
            site.proofs += 1
        return visit

    def refused_before(self, job: Job, visit: Visit) -> list[Job]:
        """The pages whose redirects led to this visit, if its cookies may now open them."""
        if target := visit.redirect_to:
            earlier = self._led_from.get(target, [])[-100:]
            _remember(self._led_from, target, [*earlier, (job, visit.status not in PERMANENT)])
        refused = {source.page: source for source in self._gates_before(job, visit)}
        urls = [job.url] if visit.cookies else []
        for _ in range(_LONGEST_CHAIN if urls else 0):
            sources = [source for url in urls for source in self._led_from.get(url, ())]
            urls = [source.url for source, _ in sources if source.page not in refused]
            for source, is_temporary in sources:
                is_detour = is_temporary or visit.status in TEMPORARY or source.url == target
                has_tries = self._sites[source.host.site].failed_tries[302] < _TRIES_PER_STATUS
                if is_detour and has_tries and source is not job:
                    refused[source.page] = source
        return list(refused.values())

    def _gates_before(self, job: Job, visit: Visit) -> list[Job]:
        """The thin pages that link to this redirect, as an age check does."""
        site, page = self._sites[job.host.site], visit.document
        if page and len(page.text) < THIN and len(page.targets) < SHORT:
            site.thin.append((job, page.targets))
        if not (visit.cookies and visit.redirect_to) or site.entrances:
            return []
        gates = [gate for gate, urls in site.thin if job.url.encode() in urls.split(b"\n")]
        if gates:
            site.entrances.append(SetCookies(job.url, visit.cookies))
        return gates

    def _of_redirects(self, url: str) -> list[SetCookies]:
        way, before, after = [url], url, url
        for _ in range(_LONGEST_CHAIN):
            before = self._led_from[before][-1][0].url if before in self._led_from else before
            after = self._leads_to.get(after, after)
            way += (before, after)
        return list(filter(None, map(self._by_hop.get, dict.fromkeys(map(without_query, way)))))

    def _enter(self, job: Job, visit: Visit) -> None:
        site = self._sites[job.host.site]
        if visit.cookies and (visit.status or 0) < 400:
            site.first.append(SetCookies(job.url, visit.cookies))
            # A link with a key in it: the user wants the site as that cookie shows it.
            if _CHOSEN_BY_LINK.search(job.url, len(job.host.origin)):
                site.proofs = _PROOFS
        site.is_entered = not visit.redirect_to and (visit.status or 400) < 400

    def _note_setter(self, job: Job, given: SetCookies) -> None:
        """Only the first for the same cookies, as some sites set them on every page."""
        site, names = self._sites[job.host.site], frozenset(_names([given]))
        urls = self.setters.get(job.host.origin, {})
        if job.page and names not in site.names and len(urls) < _LONGEST_CHAIN:
            self.setters[job.host.origin] = urls | {job.url: job.purpose is Purpose.SEED}
            self.has_new_setters = True
        self._has_any = True
        site.names.add(names if len(site.names) < _REMEMBERED else frozenset())

    def _renew_session(self, job: Job, visit: Visit) -> None:
        """A site that needs its session cookie may replace it as the crawl goes on."""
        site = self._sites[job.host.site]
        if site.proofs:
            sessions = set(filter(_LOGIN_NAME.search, _names(site.first)))
            if renewed := [header for header in visit.cookies if _name(header) in sessions]:
                site.first = [*site.first[:_LONGEST_CHAIN], SetCookies(job.url, renewed)]
        known = _names(site.first)
        if changed := [header for header in visit.cookies if _name(header) in known]:
            site.latest = [SetCookies(job.url, changed)]  # only for a page that refuses the old


def _is_out_of_tries(site: _Site, visit: Visit) -> bool:
    if site.failed_tries[_answer_key(visit)] >= _TRIES_PER_ANSWER:
        return True
    return site.failed_tries[visit.status] >= _TRIES_PER_STATUS and visit.status not in (401, 403)


def _answer_key(visit: Visit) -> object:
    title = visit.document and visit.document.title
    return visit.status, without_query(visit.redirect_to or ""), title


def _header(url: str, cookies: Sequence[SetCookies]) -> str:
    if not cookies:
        return ""
    from aiohttp import CookieJar  # slow to import, and few crawls need it
    from yarl import URL

    jar = CookieJar(unsafe=True, quote_cookie=False)
    try:
        for origin, headers in cookies:
            jar.update_cookies_from_headers(headers, URL(origin, encoded=True))
        sent = jar.filter_cookies(URL(url, encoded=True))
    except ValueError:
        return ""
    header = "; ".join(f"{name}={sent[name].coded_value}" for name in sorted(sent))
    return header if header.isprintable() else ""


def _names(cookies: Iterable[SetCookies]) -> set[str]:
    return {_name(header) for _, headers in cookies for header in headers}


def _name(set_cookie: str) -> str:
    return set_cookie.partition("=")[0].strip()


def _remember(recent: dict[str, T], key: str, value: T) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]
