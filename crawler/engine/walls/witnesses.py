"""Pages known to be good, which are asked again to learn whether a site is still itself."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from crawlrank.config.statuses import TEMPORARY
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.engine.walls.suspects import Group, Watch
from crawlrank.crawler.extract.answers import THIN, Answer, Kind, keeps_content
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.messages import Purpose, Visit
from crawlrank.crawler.urls import folders_above, path_of, without_query
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl import suspects

_ASKED = 2  # one alone may just have been removed
_REMEMBERED_FOLDERS = 32


class Witnesses:
    def __init__(self, crawl: CrawlState, may_request: Callable[[Job], bool]) -> None:
        self._crawl, self._may_request = crawl, may_request

    def may_be_one(self, page: int) -> bool:
        """Not a thin page to which only redirects lead, as they do to a wall's own."""
        frontier = self._crawl.frontier
        is_named = not frontier.hops.item(page) or frontier.flags.item(page) & Flag.SEED
        return bool(is_named) or len(self._crawl.store.text(page)) >= THIN

    def note(self, watch: Watch, folder: str, job: Job) -> None:
        """The file has them too, but only after the next commit."""
        if (jobs := watch.good.get(folder)) is None:
            if len(watch.good) >= _REMEMBERED_FOLDERS:  # the first is kept, as the nearest the root
                del watch.good[next(islice(watch.good, 1, None))]
            watch.good[folder] = [job]
        elif len(jobs) <= _ASKED:
            jobs.append(job)

    def near(self, group: Group, folder: str) -> list[Job]:
        """From the nearest folder that has any. Those still due for a refresh come last."""
        for may_be_due in (False, True):
            for above in folders_above(folder + "_"):
                if found := list(islice(self._under(group, above, may_be_due), _ASKED)):
                    return found
        return []

    def far(self, group: Group) -> list[Job]:
        """From the parts of the site where the group has no member."""
        parts = {_part(member.job.url) for member in group.members}
        root = group.watch.host.origin + "/"
        found = self._under(group, root, may_be_due=False)
        return list(islice((job for job in found if _part(job.url) not in parts), _ASKED))

    def has_changed(self, job: Job, visit: Visit, group: Group) -> bool:
        """Whether a witness now gives what a wall would."""
        store = self._crawl.store
        if (stored := store.fetch(job.page)) and visit.document and not visit.redirect_to:
            title, text = stored.metadata.title, store.text(job.page)
            if visit.digest == stored.digest or keeps_content(title, text, visit.document):
                return False
        answer = Answer(job.url, visit)
        is_refused = answer.kind >= Kind.MISSING or visit.status in TEMPORARY
        return is_refused or answer.is_challenge or answer.repeats(group.sample)

    def _under(self, group: Group, folder: str, may_be_due: bool) -> Iterator[Job]:
        crawl, watch = self._crawl, group.watch
        frontier = crawl.frontier
        passed = {member.job.page for member in chain(group.members, group.cleared)}
        passed.update(member.job.page for other in watch.groups for member in other.members)
        recent = ((job.page, job.url) for jobs in watch.good.values() for job in jobs)
        for page, url in chain(recent, suspects.good_pages_under(crawl.store.db, folder)):
            is_due = frontier.flags.item(page) & Flag.DUE
            if page in passed or not url.startswith(folder) or (is_due and not may_be_due):
                continue
            passed.add(page)
            job = Job(Purpose.PAGE, url, watch.host, page)
            is_fetched = frontier.state.item(page) == State.FETCHED
            if is_fetched and self.may_be_one(page) and self._may_request(job):
                yield job


def _part(url: str) -> str:
    return without_query(path_of(url)).split("/")[1]
