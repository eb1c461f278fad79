"""Every page's visit passes through here on its way to the recorder."""

import logging
import time
from collections.abc import Callable

from crawlrank.config.causes import Cause
from crawlrank.config.statuses import is_success
from crawlrank.config.wording import counted
from crawlrank.crawler.engine import refresh
from crawlrank.crawler.engine.recorder import Recorder
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.engine.walls.checks import Checks, Finding, Verdict
from crawlrank.crawler.engine.walls.holding import Holding
from crawlrank.crawler.engine.walls.probes import Probes, Probing
from crawlrank.crawler.engine.walls.suspects import (
    FEW,
    Group,
    RecentGroups,
    Suspect,
    Watch,
    has_seed,
)
from crawlrank.crawler.engine.walls.witnesses import Witnesses
from crawlrank.crawler.extract.answers import SHORT, Answer, Kind
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Problem, Visit
from crawlrank.crawler.urls import folder_of, folders_above

log = logging.getLogger(__name__)

_EXAMPLES = 3
_WALLED_IN_A_ROW = 10  # after these, the rest of a folder is not asked for
_OWN_FAILURES = (
    Cause.TOO_LARGE,
    Cause.UNPARSABLE,
    Cause.PARSE_LIMIT,
    Cause.INVALID_URL,
    Cause.LOGIN,
)
_MESSAGE_TYPES = (None, "text/plain", "application/json", "application/xml", "text/xml")


class Walls:
    def __init__(
        self,
        crawl: CrawlState,
        recorder: Recorder,
        may_request: Callable[[Job], bool],
        park: Callable[[Host, Problem], None],
    ) -> None:
        self.probes = Probes(crawl.hosts)
        self._crawl, self._recorder, self._park = crawl, recorder, park
        self._witnesses = Witnesses(crawl, may_request)
        self._checks = Checks(crawl, self._witnesses)
        self._holding = Holding(crawl, recorder, self.probes, self.take)
        self._watches: dict[Host, Watch] = {}
        self._recent = RecentGroups()
        self._in_doubt: dict[Group, None] = {}
        self._has_warned = False

    def take(self, job: Job, visit: Visit) -> None:
        """Record the visit, now or when it is cleared, or leave its page for a later run."""
        crawl, previous = self._crawl, job.previous
        watch = self._watches.get(job.host) or self._watches.setdefault(job.host, Watch(job.host))
        watch.last = None
        job.overwrites = job.page in crawl.unconfirmed and visit.status != 304
        if crawl.settings.accept_changes and not visit.is_transient:
            job.overwrites |= (visit.status or 500) < 500
            self._recorder.record(job, visit)
        elif previous and not job.overwrites and refresh.is_as_stored(job, visit, crawl.store):
            self._recorder.record(job, visit)
            if previous.succeeded and not previous.redirect_to:
                self._note_good(watch, job, visit)
        elif _cannot_be_wall(job, visit):
            self._recorder.record(job, visit)
        else:
            self._suspect(watch, job, visit)

    def skips(self, job: Job) -> bool:
        """Whether the URL is in a folder that has lately given nothing but a wall."""
        watch = self._watches.get(job.host)
        if watch and watch.is_witnessed and watch.walled[folder_of(job.url)] >= _WALLED_IN_A_ROW:
            self._holding.leave(job.page)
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
        # Singles go first, as their links may lead on, and show what is still linked.
        if self.probes.under_way or self._holding.release_singles():
            return True
        groups = [
            group
            for watch in self._watches.values()
            if not watch.host.parked
            for group in self._open_groups(watch, is_cut_short)
        ]
        for group in groups:
            self._send_for_check(group, is_final=True)
        return bool(groups)

    def give_up(self, host: Host) -> None:
        """The host is left for a later run, and so is all that is in doubt there."""
        self.probes.under_way.pop(host, None)
        if not (watch := self._watches.get(host)):
            return
        watch.waiting.clear()
        for group in list(watch.groups):
            if group.is_ready:
                self._holding.clear(group, group.members.copy())
            elif group.is_doubtful or group.unvouched:
                self._holding.withhold(group)

    def close(self, *, is_done: bool) -> bool:
        """The run ends. Returns whether pages that had their turn are left for the next."""
        self._holding.release_singles()
        is_left = bool(self._holding.left or self.probes.under_way)
        for group in (group for watch in self._watches.values() for group in watch.groups):
            for member in group.members:
                if member.held:
                    is_left = True
                elif not member.is_vouched and self._asks_next_run(group, member):
                    continue
                elif is_done and not group.is_doubtful:
                    self._crawl.confirm(member.job.page)
        large = [group for group in self._in_doubt if group.total > FEW and not group.is_wall]
        for group in large[:_EXAMPLES]:
            log.warning(
                "%s, such as %s, give %s; in case that is a wall, the next run asks again",
                *(counted(group.total, "URL"), group.sample.url, group.sample),
            )
        self._recorder.revocations.close()
        return is_left

    def _suspect(self, watch: Watch, job: Job, visit: Visit) -> None:
        answer, previous = Answer(job.url, visit), job.previous
        if previous and previous.digest is not None and not job.overwrites:
            answer.contrast_with_stored(previous.metadata.title, self._crawl.store.text(job.page))
        else:
            answer.contrast_with_site(watch.usual_size)
        group = self._recent.group_for(watch, answer)
        if group.is_wall:
            self._holding.leave_at_wall(watch, job)
            return
        self._holding.admit(group, Suspect(job, answer, time.monotonic()), visit)
        if answer.kind is Kind.PAGE and group.is_single:
            self._note_good(watch, job, visit)
        if answer.kind is not Kind.PAGE or answer.is_thin or group.total > 1:
            watch.last = group
        if group.is_due:
            self._send_for_check(group, is_final=False)

    def _note_good(self, watch: Watch, job: Job, visit: Visit) -> None:
        if not self._witnesses.may_be_one(job.page):
            return
        if not watch.latest_good and self.doubts_robots(job.host):
            self._crawl.robots.read_again(job.host)
        folder, watch.latest_good = folder_of(job.url), job
        self._witnesses.note(watch, folder, job)
        watch.good_pages += 1
        if visit.document:  # one very long page must not make all others look thin
            size = min(len(visit.document.text), 2 * SHORT)
            watch.usual_size += (size - watch.usual_size) / min(watch.good_pages, 10)
        if job.previous:
            watch.refreshed[folder] += 1
        if watch.walled:
            watch.walled.pop(folder, None)
        for group, member in watch.vouch(folder, job.asked_at) if watch.unvouched else ():
            if not member.held and not group.is_odd:
                self._crawl.confirm(member.job.page)
                if group.sample.kind is not Kind.PAGE and not group.is_checking:
                    group.remove(member)

    def _open_groups(self, watch: Watch, is_cut_short: bool) -> list[Group]:
        groups = [group for group in watch.groups if group.is_doubtful]
        if is_cut_short:
            has_more = self._crawl.frontier.has_pages(watch.host.id)
            return [group for group in groups if _cannot_wait(group, has_more)]
        last, watch.last = watch.last, None
        if last and last.members and last not in groups and self._last_needs_check(last):
            groups.append(last)
        return groups

    def _last_needs_check(self, group: Group) -> bool:
        """For a host's very last answer, which no later one speaks for."""
        good, depth = group.watch.latest_good, self._crawl.frontier.depth.item
        if not good or group.watch.host.robots_answer:
            return bool(good)
        # It may have cut off a series, in which each page leads to the next.
        page = group.members[-1].job.page
        return group.sample.kind is Kind.MISSING and depth(page) > depth(good.page) > FEW

    def _send_for_check(self, group: Group, *, is_final: bool) -> None:
        if not group.is_checking:
            group.is_checking = True
            group.watch.waiting.append((group, is_final))
            if len(group.watch.waiting) == 1:
                self.probes.run(self._check_in_turn(group.watch))

    def _check_in_turn(self, watch: Watch) -> Probing[None]:
        while watch.waiting:
            group, is_final = watch.waiting[0]
            if members := group.members.copy():
                verdict = yield from self._checks.check(group, is_final=is_final)
                self._act_on(verdict, group, members)
            group.is_checking = False
            watch.prune()
            if watch.waiting:  # unless the host has been left
                watch.waiting.popleft()

    def _act_on(self, verdict: Verdict, group: Group, checked: list[Suspect]) -> None:
        finding, host = verdict.finding, group.watch.host
        if finding in (Finding.SITE_WALL, Finding.PART_WALL, Finding.LIFTED):
            self._crawl.sitemaps.doubt(host, read_again=finding is Finding.LIFTED)
        if finding is Finding.LIFTED:
            self._holding.ask_afresh(group)
        elif finding in (Finding.SITE_WALL, Finding.PART_WALL):
            problem = _problem(verdict, group)
            group.watch.is_witnessed |= verdict.evidence is not None
            self._holding.withhold(group)
            (self._park if finding is Finding.SITE_WALL else self._crawl.hosts.note)(host, problem)
        else:
            group.back_off()
            if finding is not Finding.OPEN:
                self._holding.clear(group, checked)
                self._keep_in_doubt(group, checked, is_unwitnessed=finding is Finding.UNWITNESSED)

    def _keep_in_doubt(self, group: Group, checked: list[Suspect], *, is_unwitnessed: bool) -> None:
        """A wall that stood before the crawl came shows only by going, so the next run looks."""
        sample = group.sample
        group.is_in_doubt |= (is_unwitnessed or group.is_odd) and group.may_hide_a_part(checked)
        for member in (*checked, *group.cleared):
            if self._asks_next_run(group, member) and sample.kind is not Kind.MISSING:
                self._in_doubt[group] = None
        is_bare_seed = sample.kind is Kind.PAGE and sample.is_bare and has_seed(checked)
        if is_unwitnessed and is_bare_seed and not self._has_warned:
            self._has_warned = True
            log.warning("the seed %s gives %s, with no link into its site", sample.url, sample)

    def _asks_next_run(self, group: Group, member: Suspect) -> bool:
        was_rechecked = member.job.overwrites and group.watch.confirmed
        if is_asked := group.is_in_doubt and not member.is_loss and not was_rechecked:
            self._crawl.doubt(member.job.page)
        return is_asked


def _cannot_wait(group: Group, has_more: bool) -> bool:
    """At the end of a budget. Or held pages would use up the budget of every later run."""
    if not any(member.held for member in group.members):
        return has_seed(group.members)
    is_plain = group.sample.kind is not Kind.PAGE and not group.unvouched
    return not has_more or is_plain or group.is_single or group.total > FEW


def _cannot_be_wall(job: Job, visit: Visit) -> bool:
    """Whether the answer is one that no wall gives."""
    if visit.has_failed:
        return visit.cause in _OWN_FAILURES
    is_file = not visit.document and not visit.redirect_to and is_success(visit.status)
    is_document = is_file and (visit.content_type not in _MESSAGE_TYPES or bool(visit.listing))
    return is_document and not (job.previous and job.previous.digest is not None)


def _problem(verdict: Verdict, group: Group) -> Problem:
    if verdict.finding is Finding.PART_WALL:
        urls = [member.job.url for member in group.members] or [group.sample.url]
        folder = next(f for f in folders_above(urls[0]) if all(u.startswith(f) for u in urls))
        where = f"pages under {folder} give"
    else:
        where = "every page gives" if verdict.evidence or group.total > 1 else "it gives"
    return Problem(Cause.WALL, f"a wall: {where} {verdict.evidence or group.sample}")
