"""What becomes of a suspect's visit, before and after the verdict on its group.

Invariant: no answer that may be a wall's is lost sight of, even if the process is killed.

- One that would replace a stored answer is held back. The page stays due until it is released.
- Any other is recorded at once, so that the crawl keeps its order, and can be revoked. While it is
  in doubt it is `unconfirmed`, and the next run would ask for it again.
"""

import time
from collections import Counter, deque
from collections.abc import Callable
from functools import partial

from crawlrank.config.causes import Cause
from crawlrank.config.statuses import TEMPORARY
from crawlrank.crawler.engine.recorder import Recorder
from crawlrank.crawler.engine.seeds import is_login_url
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.engine.walls.probes import Probes
from crawlrank.crawler.engine.walls.suspects import FEW, Group, Suspect, Watch
from crawlrank.crawler.extract.answers import THIN, Answer, Kind
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.messages import REDIRECT_LOOP, Problem, Visit
from crawlrank.crawler.urls import folder_of

_HELD_SINGLES, _HELD_BYTES = 500, 20_000_000  # they wait this long for another like them
_CLEARED_KEPT = 4 * FEW
_MOST_TRIES = 3  # for a page that gives something else each time that it is asked again
_UNSTEADY = Problem(
    Cause.WALL, "a wall that comes and goes: some pages never gave one answer twice"
)


class Holding:
    """A held visit counts as a page of this run, so that a budget holds."""

    def __init__(
        self,
        crawl: CrawlState,
        recorder: Recorder,
        probes: Probes,
        take: Callable[[Job, Visit], None],
    ) -> None:
        self.left: set[int] = set()  # for a later run
        self._crawl, self._recorder, self._probes, self._take = crawl, recorder, probes, take
        self._revocations = recorder.revocations
        self._singles: deque[tuple[Group, int]] = deque()  # with their sizes
        self._held_bytes = 0
        self._moves: dict[int, int] = {}  # the held redirects' targets
        self._tries: Counter[int] = Counter()

    def admit(self, group: Group, member: Suspect, visit: Visit) -> None:
        job, watch = member.job, group.watch
        if self._must_hold(job):
            self._hold(group, member, visit)
            group.add(member)
            watch.groups[group] = None
            self._queue_if_single(group, visit)
            if group.is_single and not job.overwrites:
                self._look_ahead(job, visit)
            return
        first_new = self._crawl.frontier.limit
        self._recorder.record(job, visit)
        member.found = range(first_new, self._crawl.frontier.limit)
        if visit.redirect_to:
            watch.redirects.append(member)
        group.add(member)
        for doubted in group.members[-2:] if group.is_doubtful or group.unvouched > 1 else ():
            self._crawl.doubt(doubted.job.page)

    def release_singles(self) -> bool:
        """All but a host's very last answer, which nothing has followed to speak for it."""
        ready = [group for group, _ in self._singles if group.is_ready and not group.is_checking]
        self._singles.clear()
        self._held_bytes = 0
        for group in ready:
            self.clear(group, group.members.copy())
        return bool(ready)

    def clear(self, group: Group, members: list[Suspect]) -> None:
        """They are the pages' own. A wall may have lifted unseen, so a loss is asked for twice."""
        is_single = group.is_single
        for member in members:
            group.remove(member)
            job, visit, member.held = member.job, member.held, None
            if not visit:
                self._crawl.confirm(job.page)
                if len(group.cleared) < _CLEARED_KEPT:
                    group.cleared.append(member)
            elif _is_final(member) or (is_single and visit.status not in TEMPORARY):
                self._release(job, visit)
            else:
                again = Job(job.purpose, job.url, job.host, job.page)
                self._probes.send(again, partial(self._take_second_answer, member))
        if not group.members:
            group.watch.groups.pop(group, None)

    def ask_afresh(self, group: Group) -> None:
        """They were a wall's, which has lifted."""
        for member in group.take_all():
            for job in self._undo(group.watch, member):
                if self._may_try_again(job):
                    self._crawl.discovery.queue_again(job.page)
        group.total = len(group.cleared)

    def withhold(self, group: Group) -> None:
        """They are a wall's, and their pages are left for a later run."""
        group.is_wall = True
        # A 404 that was cleared earlier may really have been the page's own.
        is_telling = group.sample.kind is Kind.PAGE or group.is_odd
        for member in group.take_all() + (group.cleared if is_telling else []):
            for job in self._undo(group.watch, member):
                self.leave_at_wall(group.watch, job)
        group.cleared = []
        group.watch.groups.pop(group, None)

    def leave_at_wall(self, watch: Watch, job: Job) -> None:
        watch.walled[folder_of(job.url)] += 1
        self.leave(job.page)

    def leave(self, page: int) -> None:
        self._crawl.counts["walled"] += page not in self.left
        self.left.add(page)

    def _must_hold(self, job: Job) -> bool:
        """Outside a refresh, an error or a doubtful redirect is only asked for to be replaced."""
        if not (previous := job.previous):
            return False
        is_kept = previous.succeeded or (previous.is_worth_keeping and not job.overwrites)
        return is_kept or self._crawl.is_refresh

    def _hold(self, group: Group, member: Suspect, visit: Visit) -> None:
        job, answer, store = member.job, member.answer, self._crawl.store
        assert job.previous
        will_be_asked_again = group.total > FEW and not _is_final(member)
        member.held = visit._replace(document=None) if will_be_asked_again else visit
        self._crawl.counts["pages"] += 1
        is_page = job.previous.is_worth_keeping and not job.overwrites
        member.is_loss = is_page and not store.is_copy(job.page)
        if member.is_loss and answer.kind is Kind.PAGE and answer.is_thin:
            member.has_shrunk = len(store.text(job.page)) >= THIN
        member.has_shrunk |= member.is_loss and answer.kind is Kind.FILE

    def _release(self, job: Job, visit: Visit) -> None:
        self._crawl.counts["pages"] -= 1
        if not visit.has_failed and (problem := self._dead_end_of(job.page)):
            self._take(job, visit._replace(cause=problem.cause, reason=problem.reason))
        elif visit.redirect_to and not (job.previous and job.previous.is_worth_keeping):
            self._recorder.record(job, visit._replace(cause=None, reason=None))
        else:
            self._recorder.record(job, visit)

    def _look_ahead(self, job: Job, visit: Visit) -> None:
        """A page has moved only if its new place works, so that is fetched first."""
        if visit.redirect_to and not is_login_url(visit.redirect_to):
            self._moves[job.page] = self._revocations.fetch_target_next(job, visit.redirect_to)

    def _dead_end_of(self, page: int) -> Problem | None:
        """What a held redirect leads to, if that is no page."""
        passed, target = {page}, self._moves.get(page)
        while target and target not in passed:
            passed.add(target)
            fetch = self._crawl.store.fetch(target)
            if target in self._moves or (fetch and fetch.redirect_to):
                target = self._moves.get(target) or (fetch and fetch.redirect_to)
            elif fetch and not fetch.succeeded:
                ending = fetch.reason or f"HTTP {fetch.status}"
                return Problem(Cause.HTTP_ERROR, f"a redirect that ends in {ending}")
            else:
                return None
        return REDIRECT_LOOP if target else None

    def _queue_if_single(self, group: Group, visit: Visit) -> None:
        if group.is_single:
            document = visit.document
            size = len(document.text) + 2 * len(document.targets) if document else 0
            self._singles.append((group, size))
            self._held_bytes += size
        while len(self._singles) > _HELD_SINGLES or self._held_bytes > _HELD_BYTES:
            oldest, size = self._singles.popleft()
            self._held_bytes -= size
            if oldest.is_single and not oldest.is_checking:
                self.clear(oldest, oldest.members.copy())

    def _take_second_answer(self, member: Suspect, visit: Visit) -> None:
        job = member.job
        self._crawl.counts["pages"] -= 1
        again, first = Answer(job.url, visit), member.answer
        # Some pages differ each time, as one does that sends its visitor to a random other.
        is_of_a_kind = again.kind is first.kind is not Kind.ERROR and not again.is_challenge
        if is_of_a_kind or again.repeats(first):
            self._recorder.record(job, visit)
        elif self._may_try_again(job):
            self._crawl.sitemaps.doubt(job.host, read_again=True)
            job.asked_at = time.monotonic()
            self._take(job, visit)

    def _may_try_again(self, job: Job) -> bool:
        self._tries[job.page] += 1
        if self._tries[job.page] <= _MOST_TRIES:
            return True
        if sum(tries > _MOST_TRIES for tries in self._tries.values()) > FEW:
            self._crawl.hosts.note(job.host, _UNSTEADY)
        self.leave(job.page)
        return False

    def _undo(self, watch: Watch, member: Suspect) -> list[Job]:
        """Returns the pages that are to be fetched again: it, and any that was sent to it."""
        if member.held:
            member.held = None
            self._crawl.counts["pages"] -= 1
            return [member.job]
        if self._must_hold(member.job):  # released already
            self._crawl.doubt(member.job.page)
            return []
        if not self._revocations.revoke(member.job, member.found):
            return []
        senders = [other for other in watch.redirects if member.job.page in other.found]
        return [member.job, *(job for other in senders for job in self._undo(watch, other))]


def _is_final(member: Suspect) -> bool:
    """Whether it was a second answer already, from this run's retries or after the last run's."""
    answer = member.answer
    is_failed_redirect = answer.redirects and answer.kind is Kind.ERROR
    return member.job.overwrites or answer.is_transient or is_failed_redirect
