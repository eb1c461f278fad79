"""One run of the crawler on one file, from checking its arguments to its verdict."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import uvloop
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import Settings
from crawlrank.crawler.engine.outcome import Outcome
from crawlrank.crawler.engine.progress import CrawlSummary, Ending, Progress
from crawlrank.crawler.fetch import certificates, proxies
from crawlrank.crawler.fetch.credentials import headers_by_origin, only_site, with_remembered
from crawlrank.crawler.fetch.descriptors import allow_many_connections
from crawlrank.crawler.urls import origin_of, parameter_filter, parse_typed
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.checkpoint import open_checkpoint
from crawlrank.storage.database import (
    Connection,
    connect,
    get_meta,
    require_writable,
    set_meta,
    transaction,
)
from crawlrank.storage.document import LATER_COLUMNS
from crawlrank.storage.locks import exclusive
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.seeds import seed_outcomes
from crawlrank.storage.remembered import announce_inherited, remember, settings_for
from crawlrank.storage.runs import finish_run, start_run

if TYPE_CHECKING:
    from crawlrank.crawler.engine.state import CrawlState

log = logging.getLogger(__name__)

T = TypeVar("T")

_CHANGES = ("new", "changed", "unchanged", "gone", "kept")
_EXTRACTION_VERSION = "3"  # raised when the same page comes to give another text


class Plan(NamedTuple):
    settings: Settings
    seeds: list[str]  # those given to this run
    origins: dict[str, str | None]  # that may see the user's headers, each with its own login
    needed: list[str]  # the origins that earlier runs sent credentials to
    run: int


class Place:
    """Where a crawl runs and keeps its pages. This one is this machine and the file itself."""

    def __init__(self, path: Path, db: Connection) -> None:
        self.path, self.db = path, db

    def ask(self, question: Callable[..., T], *arguments: Any) -> list[T]:
        """`question(db, *arguments)` for each file that holds pages."""
        return [question(self.db, *arguments)]

    def seed_outcomes(self) -> Iterator[Row]:
        return seed_outcomes(self.db)

    def crawl(
        self, plan: Plan, stop: threading.Event, report: Callable[[Progress], None]
    ) -> Ending:
        allow_many_connections()
        return uvloop.run(_crawl(self.path, plan, stop, report))


@contextmanager
def _this_machine(path: Path) -> Iterator[Place]:
    with connect(path, create=True) as db:
        yield Place(path, db)


def run_crawl(
    path: Path,
    typed_seeds: Sequence[str],
    chosen: Mapping[str, Any],
    stop: threading.Event,
    report: Callable[[Progress], None],
    open_place: Callable[[Path], AbstractContextManager[Place]] = _this_machine,
) -> CrawlSummary:
    logins = dict(map(parse_typed, typed_seeds))
    if not path.exists():  # a mistake leaves no file behind
        _checked(Settings(**chosen), list(logins))
    with exclusive(path, "crawl"), open_place(path) as place:
        db = place.db
        resolved = settings_for(db, chosen)
        stored_seeds = [url for _, url, given in resume.read_seeds(db) if given]
        all_seeds = [*logins, *stored_seeds]
        settings = _checked(resolved.settings, all_seeds)
        # Credentials go to the seeds that they came with; failing those, where they went before.
        earlier = get_meta(db, "credentials_for", [])
        needed = list(chain(*place.ask(resume.origins_with_pages, earlier)))
        origins: dict[str, str | None] = {}
        for url, login in logins.items():
            origins[origin_of(url)] = login or origins.get(origin_of(url))
        origins = origins or dict.fromkeys(earlier or only_site(settings, stored_seeds))
        _, with_credentials = headers_by_origin(settings, origins, needed)
        announce_inherited(resolved)
        with transaction(db):
            proxies.require_proxy_as_before(db, settings, all_seeds)
            remember(db, chosen)
            set_meta(db, credentials_for=with_credentials)
            _forget_validators_if_extraction_changed(place, settings)
            run = start_run(db, "refresh" if settings.refresh else "crawl", settings.public())
        if settings.save_warc:  # the workers may be in another folder
            settings = replace(settings, save_warc=str(Path(settings.save_warc).resolve()))
        clean = parameter_filter(settings)
        seeds = list(dict.fromkeys(map(clean, logins)))
        ending = place.crawl(Plan(settings, seeds, origins, needed, run), stop, report)
        return _conclude(place, settings, run, ending, seeds or stored_seeds)


def _conclude(
    place: Place, settings: Settings, run: int, ending: Ending, seeds: Sequence[str]
) -> CrawlSummary:
    name, progress, counts = ending
    outcome, failure, left = Outcome(place, settings, counts), None, None
    if name != "interrupted" and not (failure := outcome.failure(seeds)):
        left = outcome.what_is_left()
    name = f"failed: {failure}" if failure else "incomplete" if left else name
    changes = {change: counts[change] for change in _CHANGES if counts[change]}
    finish_run(place.db, run, name, progress._asdict() | changes, reason=left)
    if failure:
        raise CrawlrankError(failure)
    remark = "" if name == "done" else " (incomplete)" if left else f" (stopped: {name})"
    log.info(f"crawled in {progress.seconds:.1f} s: {progress}{remark}")
    if changes:
        log.info(", ".join(f"{pages:,} {change}" for change, pages in changes.items()))
    outcome.warn_of_gaps()
    return CrawlSummary(name, changes=changes, reason=left, **progress._asdict())


def begin(crawl: "CrawlState", plan: Plan) -> None:
    """Make the crawl ready for its engine."""
    headers, with_credentials = headers_by_origin(plan.settings, plan.origins, plan.needed)
    crawl.headers = with_remembered(headers, crawl.store)
    crawl.begin(plan.seeds, new_logins=set(with_credentials) - set(plan.needed))
    crawl.commit()


async def _crawl(
    path: Path, plan: Plan, stop: threading.Event, report: Callable[[Progress], None]
) -> Ending:
    # Imported here, so that a mistake in the arguments is reported without waiting for Numba.
    from crawlrank.crawler.engine.loop import Engine
    from crawlrank.crawler.engine.state import CrawlState

    with open_checkpoint(path) as store:
        crawl = CrawlState(plan.settings, store, plan.run)
        begin(crawl, plan)
        engine = Engine(crawl, stop, report)
        outcome = await engine.run()
        engine.close(is_done=outcome == "done")
        if outcome.endswith("budget") and not plan.settings.rank:  # `rank` does it as well
            crawl.update_depths()
        crawl.flush()
    return Ending(outcome, engine.progress(), crawl.counts)


def _checked(settings: Settings, seeds: Sequence[str]) -> Settings:
    """With the variables that say how to reach the network, so that they travel to the shards."""
    variables = proxies.variables() | certificates.variables()
    settings = replace(settings, variables=tuple(variables.items()))
    chosen_proxies = proxies.Proxies(settings)
    for origin in set(map(origin_of, seeds)):  # a proxy that no seed needs may be unusable
        chosen_proxies.for_origin(origin)
    certificates.check_variables(settings)
    if not seeds:
        raise UsageError("there is no crawl to resume: give at least one seed URL")
    budgets = (settings.max_pages, settings.max_time, settings.max_depth)
    if settings.scope == "web" and budgets == (None, None, None):
        raise UsageError("--scope web needs a budget: --max-pages, --max-time or --max-depth")
    if selector := settings.content_selector:
        try:
            LexborHTMLParser("").css(selector)
        except SelectolaxError:
            raise UsageError(f"--content-selector {selector!r} is not valid CSS") from None
    if settings.save_warc:
        require_writable(Path(settings.save_warc))
    return settings


def _forget_validators_if_extraction_changed(place: Place, settings: Settings) -> None:
    """So that the next refresh reads every page again."""
    extraction = [settings.content_selector, list(settings.drop_param), list(settings.keep_param)]
    extraction += [_EXTRACTION_VERSION, *LATER_COLUMNS]
    if get_meta(place.db, "extraction", extraction) != extraction:
        place.ask(resume.forget_validators)
    set_meta(place.db, extraction=extraction)
