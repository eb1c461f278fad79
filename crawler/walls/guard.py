"""Every page's visit passes through here on its way to the recorder.

Invariant: no answer that may be a wall's is lost sight of, even if the process is killed.

- One that would replace a stored answer is held back. The page stays due until it is released.
- Any other is recorded at once, so that the crawl keeps its order, and can be revoked. While it is
  in doubt it is `unconfirmed`, and the next run would ask for it again.
"""

import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from crawlrank.config.causes import Cause
from crawlrank.crawler import refresh
from crawlrank.crawler.hosts import Host
from crawlrank.crawler.jobs import Job
from crawlrank.crawler.messages import Problem, Purpose, Visit
from crawlrank.crawler.recorder import Recorder
from crawlrank.crawler.retries import may_pass
from crawlrank.crawler.state import CrawlState
from crawlrank.crawler.urls import folder_of, folders_above
from crawlrank.crawler.walls.answers import TEMPORARY, THIN, Answer, Kind, keeps_content
from crawlrank.crawler.walls.checks import Asking, Checks, Finding, Verdict, is_repeated
from crawlrank.crawler.walls.suspects import FEW, Group, Suspect, Watch
from crawlrank.crawler.walls.witnesses import Witnesses

log = logging.getLogger(__name__)

_REMEMBERED_KEYS, _GROUPS_PER_KEY = 4000, 3
_HELD_SINGLES, _HELD_BYTES = 500, 20_000_000  # they wait this long for another like them
_CLEARED_KEPT = 4 * FEW
_MOST_TRIES = 3  # for a page that gives something else each time that it is asked again
_WALLED_IN_A_ROW = 10  # after these, the rest of a folder is not asked for
_OWN_FAILURES = (
    Cause.TOO_LARGE,
    Cause.UNPARSABLE,
    Cause.PARSE_LIMIT,
    Cause.INVALID_URL,
    Cause.LOGIN,
)
_MESSAGE_TYPES = (None, "text/plain", "application/json")


class Walls:
    def __init__(
        self,
        crawl: CrawlState,
        recorder: Recorder,
        may_request: Callable[[Job], bool],
        park: Callable[[Host, Problem], None],
    ) -> None:
        self._crawl, self._recorder, self._park = crawl, recorder, park
        self._witnesses = Witnesses(crawl, may_request)
        self._checks = Checks(crawl, self._witnesses)
        self._watches: dict[Host, Watch] = {}
        self._recent: dict[tuple[Host, object], list[Group]] = {}  # the least recent first
        self._singles: deque[tuple[Group, int]] = deque()  # held, with their sizes
        self._held_bytes = 0
        self._asking: dict[Host, int] = {}  # requests of ours that are under way
        self._tries: dict[int, int] = {}
        self._has_warned = False
        self._left: set[int] = set()

    def take(self, job: Job, visit: Visit) -> None:
        """Record the visit, now or when it is cleared, or leave its page for a later run."""
        crawl, previous = self._crawl, job.previous
        watch = self._watches.get(job.host) or self._watches.setdefault(job.host, Watch(job.host))
        watch.last = None
        job.overwrites = job.page in crawl.unconfirmed and visit.status != 304
        if crawl.settings.accept_changes and not may_pass(visit):
            job.overwrites |= (visit.status or 500) < 500
            self._recorder.record(job, visit)
        elif previous and not job.overwrites and self._is_as_stored(job, visit):
            self._recorder.record(job, visit)
            if previous.succeeded and not previous.redirect_to:
                self._note_good(watch, job)
        elif _is_its_own(job, visit):
            self._recorder.record(job, visit)
        else:
            self._suspect(watch, job, visit)

    def skips(self, host: Host, page: int, url: str) -> bool:
        """Whether the URL is in a folder that has lately given nothing but a wall."""
        watch = self._watches.get(host)
        if watch and watch.walled and watch.walled[folder_of(url)] >= _WALLED_IN_A_ROW:
            self._leave(page)
            return True
        return False

    def doubts_robots(self, host: Host) -> bool:
        """Whether a wall may have answered in the place of robots.txt."""
        watch = self._watches.get(host)
        if not host.robots or host.robots.rules or (watch and watch.latest_good):
            return False
        groups = watch.groups if watch else ()
        return host.robots_are_odd or any(group.sample.kind is Kind.MISSING for group in groups)

    def conclude(self, *, is_cut_short: bool = False) -> bool:
        """With no more pages to ask for, settle what is open. Returns whether that takes time."""
        if self._asking:
            return True
        if self._release_singles():  # their links may lead on, and show what is still linked
            return True
        has_checked = False
        for watch in self._watches.values():
            has_more = self._crawl.frontier.best_priority(watch.host.id) is not None
            for group in list(watch.groups):
                if not group.is_doubtful or group.is_deferred or watch.host.parked:
                    continue
                if is_cut_short and not self._is_worth_waiting_for(group, has_more):
                    group.is_deferred = True
                else:
                    self._send_for_check(group, is_final=True)
                    has_checked = True
            last, watch.last = watch.last, None
            is_last = last and last.members and not (is_cut_short or watch.host.parked)
            if (
                last
                and is_last
                and watch.latest_good
                and watch.host.robots_answer
                and not last.is_wall
            ):
                self._send_for_check(last, is_final=True)
                has_checked = True
        return has_checked

    def give_up(self, host: Host) -> None:
        """The host is left for a later run, and so is all that is in doubt there."""
        self._asking.pop(host, None)
        if not (watch := self._watches.get(host)):
            return
        watch.waiting.clear()
        for group in list(watch.groups):
            if _is_ready(group):
                self._clear(group)
            elif group.is_doubtful or group.unvouched:
                self._withhold(group)

    def close(self) -> None:
        """The run ends. What is still held stays due."""
        self._release_singles()
        for watch in self._watches.values():
            for group in watch.groups:
                for member in group.members:
                    if member.held:
                        self._left.add(member.job.page)
                    elif group.is_in_doubt and not member.is_vouched:
                        self._crawl.doubt(member.job.page)
                    elif not group.is_doubtful:
                        self._crawl.confirm(member.job.page)
        self._recorder.close()

    @property
    def hosts_to_ask(self) -> list[Host]:
        return list(self._asking)

    @property
    def has_left_pages(self) -> bool:
        return bool(self._left)

    def _is_as_stored(self, job: Job, visit: Visit) -> bool:
        previous, store = job.previous, self._crawl.store
        assert previous
        if visit.has_failed:
            return False
        if refresh.is_unchanged(previous, visit):
            return True
        if previous.redirect_to or visit.redirect_to:
            target = visit.redirect_to and self._crawl.clean(job.host, visit.redirect_to)
            old = previous.redirect_to and store.url(previous.redirect_to)
            return bool(old and target and old.partition("?")[0] == target.partition("?")[0])
        if visit.page and previous.digest is not None:
            return keeps_content(previous.title, store.text(job.page) or b"", visit.page)
        is_same_type = previous.content_type == visit.content_type or not previous.succeeded
        return previous.status == visit.status and is_same_type and not may_pass(visit)

    def _suspect(self, watch: Watch, job: Job, visit: Visit) -> None:
        member = Suspect(job, Answer(job.url, visit), time.monotonic(), is_vouched=True)
        group = self._group_for(watch, member.answer)
        if group.is_wall:
            self._note_walled(watch, job)
            return
        if self._must_hold(job):
            self._hold(member, visit)
        else:
            first_new = self._crawl.frontier.limit
            self._recorder.record(job, visit)
            member.found = range(first_new, self._crawl.frontier.limit)
            if visit.redirect_to:
                watch.redirects.append(member)
        if group.is_single and group.members and not _is_followed(watch, group.members[0]):
            watch.suspect(group, group.members[0])  # it was only the first of its kind
        group.members.append(member)
        group.total += 1
        if not group.is_single:
            watch.suspect(group, member)
        elif member.answer.kind is Kind.PAGE:
            self._note_good(watch, job)
        if member.answer.kind is not Kind.PAGE or member.answer.is_thin or group.total > 1:
            watch.last = group
        if member.held:
            watch.groups[group] = None
            self._queue_single(group, visit)
        elif group.is_doubtful:
            for doubted in group.members[-2:]:
                self._crawl.doubt(doubted.job.page)
        if group.is_due:
            self._send_for_check(group, is_final=False)

    def _group_for(self, watch: Watch, answer: Answer) -> Group:
        key = watch.host, answer.key
        groups = self._recent[key] = self._recent.pop(key, [])
        for group in groups:
            if answer.is_like(group.sample):
                return group
        watch.bare_pages += answer.is_bare and answer.kind is Kind.PAGE
        if len(groups) >= _GROUPS_PER_KEY:
            groups.remove(min(groups, key=lambda group: (group.is_wall, group.total)))
        groups.append(Group(watch, answer))
        if len(self._recent) > _REMEMBERED_KEYS:
            for old in self._recent.pop(next(iter(self._recent))):
                if not old.is_doubtful:
                    old.watch.groups.pop(old, None)
        return groups[-1]

    def _must_hold(self, job: Job) -> bool:
        """Outside a refresh, an error or a doubtful redirect is only asked for to be replaced."""
        if not (previous := job.previous):
            return False
        is_kept = previous.succeeded or (previous.is_worth_keeping and not job.overwrites)
        return is_kept or self._crawl.is_refresh

    def _hold(self, member: Suspect, visit: Visit) -> None:
        job, store = member.job, self._crawl.store
        assert job.previous
        member.held = visit
        self._recorder.counts["pages"] += 1
        is_page = job.previous.is_worth_keeping and not job.overwrites
        member.is_loss = is_page and not store.is_copy(job.page)
        if member.is_loss and member.answer.kind is Kind.PAGE and member.answer.is_thin:
            member.has_shrunk = len(store.text(job.page) or b"") >= THIN
        member.has_shrunk |= member.is_loss and member.answer.kind is Kind.FILE

    def _queue_single(self, group: Group, visit: Visit) -> None:
        if group.is_single:
            size = len(visit.page.text) + 2 * len(visit.page.targets) if visit.page else 0
            self._singles.append((group, size))
            self._held_bytes += size
        while len(self._singles) > _HELD_SINGLES or self._held_bytes > _HELD_BYTES:
            oldest, size = self._singles.popleft()
            self._held_bytes -= size
            if oldest.is_single:
                self._clear(oldest)

    def _release_singles(self) -> bool:
        """All but a host's very last answer, which nothing has followed to speak for it."""
        singles, self._held_bytes = [group for group, _ in self._singles], 0
        self._singles.clear()
        released = False
        for group in singles:
            if _is_ready(group) and not group.is_checking:
                self._clear(group)
                released = True
        return released

    def _note_good(self, watch: Watch, job: Job) -> None:
        if not self._witnesses.may_be_one(job.page):
            return
        if not watch.latest_good and self.doubts_robots(job.host):
            self._crawl.robots.read_again(job.host)
        folder, watch.latest_good = folder_of(job.url), job
        self._witnesses.note(watch, folder, job)
        if job.previous:
            watch.refreshed[folder] += 1
        if watch.walled:
            watch.walled.pop(folder, None)
        for group, member in watch.vouch(folder, job.asked_at) if watch.unvouched else ():
            if not member.held and not group.is_odd:
                self._crawl.confirm(member.job.page)
                if group.sample.kind is not Kind.PAGE and not group.is_checking:
                    group.remove(member)

    def _is_worth_waiting_for(self, group: Group, has_more: bool) -> bool:
        """At the end of a budget. Pages that are merely unconfirmed can wait for the next run."""
        if any(member.job.purpose is Purpose.SEED for member in group.members):
            return True
        if not any(member.held for member in group.members):
            return False
        is_plain = group.sample.kind is not Kind.PAGE and not group.unvouched
        return not has_more or is_plain or group.is_single or group.total > FEW

    def _send_for_check(self, group: Group, *, is_final: bool) -> None:
        if not group.is_checking:
            group.is_checking = True
            group.watch.waiting.append((group, is_final))
            if len(group.watch.waiting) == 1:
                self._advance(group.watch, self._check_in_turn(group.watch), None)

    def _check_in_turn(self, watch: Watch) -> Asking[None]:
        while watch.waiting:
            group, is_final = watch.waiting[0]
            if members := group.members.copy():
                verdict = yield from self._checks.check(group, is_final=is_final)
                self._act_on(verdict, group, members)
            group.is_checking = False
            watch.prune()
            if watch.waiting:
                watch.waiting.popleft()

    def _advance(self, watch: Watch, check: Asking[None], visit: Visit | None) -> None:
        try:
            job = next(check) if visit is None else check.send(visit)
        except StopIteration:
            return
        self._ask(job, partial(self._advance, watch, check))

    def _ask(self, job: Job, then: Callable[[Visit], None]) -> None:
        host = job.host

        def answered(visit: Visit) -> None:
            if host.parked:
                return
            self._asking[host] -= 1
            if not self._asking[host]:
                del self._asking[host]
            then(visit)

        if not host.parked:
            job.then = answered
            self._asking[host] = self._asking.get(host, 0) + 1
            host.urgent.append(job)
            self._crawl.hosts.wake(host)

    def _act_on(self, verdict: Verdict, group: Group, checked: list[Suspect]) -> None:
        finding, host = verdict.finding, group.watch.host
        if finding in (Finding.SITE_WALL, Finding.PART_WALL, Finding.LIFTED):
            self._crawl.sitemaps.doubt(host, read_again=finding is Finding.LIFTED)
        if finding is Finding.LIFTED:
            for member in group.take_all():
                self._ask_afresh(group.watch, member)
            group.total = len(group.cleared)
        elif finding is Finding.PART_WALL:
            self._crawl.hosts.note(host, _problem(verdict, group))
            self._withhold(group)
        elif finding is Finding.SITE_WALL:
            problem = _problem(verdict, group)
            self._withhold(group)
            self._park(host, problem)
        else:
            if finding is not Finding.OPEN:
                self._clear(group, checked)
            if group.is_in_doubt or (
                finding is Finding.UNWITNESSED and group.may_hide_a_part(checked)
            ):
                group.is_in_doubt = True
                for member in (*checked, *group.cleared):
                    if member.is_loss:
                        continue
                    if not member.job.overwrites or not group.watch.latest_good:  # once is enough
                        self._crawl.doubt(member.job.page)
            is_seed = any(member.job.purpose is Purpose.SEED for member in checked)
            if finding is Finding.UNWITNESSED and is_seed and group.sample.is_bare:
                self._warn_of_bare_seed(group.sample)
            group.back_off()

    def _warn_of_bare_seed(self, answer: Answer) -> None:
        if answer.kind is Kind.PAGE and not self._has_warned:
            self._has_warned = True
            log.warning("the seed %s gives %s, with no link into its site", answer.url, answer)

    def _clear(self, group: Group, members: list[Suspect] | None = None) -> None:
        is_single = group.is_single
        for member in members or group.members.copy():
            group.remove(member)
            job, visit, member.held = member.job, member.held, None
            if visit and not (
                (is_single and visit.status not in TEMPORARY)
                or job.overwrites
                or member.answer.is_passing
            ):
                again = Job(job.purpose, job.url, job.host, job.page)
                self._left.add(job.page)  # until it is answered
                self._recorder.counts["pages"] -= 1
                self._ask(again, partial(self._take_second_answer, member))
            elif visit:
                self._recorder.counts["pages"] -= 1
                self._recorder.record(job, visit)
            else:
                self._crawl.confirm(job.page)
                group.cleared += [member] * (len(group.cleared) < _CLEARED_KEPT)
        if not group.members:
            group.watch.groups.pop(group, None)

    def _take_second_answer(self, member: Suspect, visit: Visit) -> None:
        job = member.job
        self._left.discard(job.page)
        if is_repeated(member.answer, Answer(job.url, visit)):
            self._recorder.record(job, visit)
        elif self._may_try_again(job):
            self._crawl.sitemaps.doubt(job.host, read_again=True)
            job.asked_at = time.monotonic()
            self.take(job, visit)

    def _ask_afresh(self, watch: Watch, member: Suspect) -> None:
        for job in self._undo(watch, member):
            if self._may_try_again(job):
                self._crawl.discovery.queue(np.array([job.page], np.int32))

    def _may_try_again(self, job: Job) -> bool:
        self._tries[job.page] = tries = self._tries.get(job.page, 0) + 1
        if tries > _MOST_TRIES:
            reason = (
                "some pages give another answer each time, as behind a wall that comes and goes"
            )
            self._crawl.hosts.note(job.host, Problem(Cause.WALL, reason))
            self._leave(job.page)
        return tries <= _MOST_TRIES

    def _withhold(self, group: Group) -> None:
        group.is_wall = True
        is_one_page = group.sample.kind is Kind.PAGE or group.sample.is_challenge
        for member in group.take_all() + (group.cleared if is_one_page else []):
            for job in self._undo(group.watch, member):
                self._note_walled(group.watch, job)
        group.cleared = []
        group.watch.groups.pop(group, None)

    def _undo(self, watch: Watch, member: Suspect) -> list[Job]:
        """Returns the pages that are to be fetched again: it, and any that was sent to it."""
        if member.held:
            member.held = None
            self._recorder.counts["pages"] -= 1
            return [member.job]
        if self._must_hold(member.job):  # released already
            self._crawl.doubt(member.job.page)
            return []
        if not self._recorder.revoke(member.job, member.found):
            return []
        senders = [other for other in watch.redirects if member.job.page in other.found]
        return [member.job, *(job for other in senders for job in self._undo(watch, other))]

    def _note_walled(self, watch: Watch, job: Job) -> None:
        watch.walled[folder_of(job.url)] += 1
        self._leave(job.page)

    def _leave(self, page: int) -> None:
        self._recorder.counts["walled"] += page not in self._left
        self._left.add(page)


def _is_followed(watch: Watch, member: Suspect) -> bool:
    """Whether the host has given a good answer since."""
    return bool(watch.latest_good and watch.latest_good.asked_at > member.arrived)


def _is_ready(group: Group) -> bool:
    return group.is_single and any(_is_followed(group.watch, m) for m in group.members)


def _is_its_own(job: Job, visit: Visit) -> bool:
    """Whether the answer is one that no wall gives."""
    if visit.has_failed:
        return visit.cause in _OWN_FAILURES
    is_file = not visit.page and not visit.redirect_to and 200 <= (visit.status or 0) < 300
    is_document = is_file and (visit.content_type not in _MESSAGE_TYPES or bool(visit.listing))
    return is_document and not (job.previous and job.previous.digest is not None)


def _problem(verdict: Verdict, group: Group) -> Problem:
    answer = verdict.evidence or group.sample
    if verdict.finding is Finding.PART_WALL:
        urls = [member.job.url for member in group.members] or [group.sample.url]
        folder = next(f for f in folders_above(urls[0]) if all(u.startswith(f) for u in urls))
        where = f"pages under {folder} give"
    else:
        where = "every page gives" if verdict.evidence or group.total > 1 else "it gives"
    return Problem(Cause.WALL, f"a wall: {where} {answer}")
