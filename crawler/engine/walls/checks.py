"""Deciding whether a group of answers is a wall."""

import secrets
import time
from collections import Counter
from enum import Enum, auto
from typing import NamedTuple

from crawlrank.config.statuses import TEMPORARY
from crawlrank.crawler.engine.state import CrawlState
from crawlrank.crawler.engine.walls.probes import Probing
from crawlrank.crawler.engine.walls.suspects import FEW, Group, Suspect
from crawlrank.crawler.engine.walls.witnesses import Witnesses
from crawlrank.crawler.extract.answers import Answer, Kind
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.messages import Purpose, Visit
from crawlrank.crawler.urls import folder_of, folders_above
from crawlrank.storage.crawl import suspects
from crawlrank.storage.queries.urls import find_page

_SAMPLES = 3  # of a bare status, which a wall may share with pages that really give it
_MOST_OPEN = 2000
_MANY_STUBS = 2 * FEW
_FEW_ON_A_SMALL_SITE = 3  # though they are most of it
# The share of a folder's stored pages that must give one answer, for that to be a wall.
_SHARE, _SHARE_FOR_BARE_PAGE = 0.25, 0.1


class Finding(Enum):
    SITE_WALL = auto()
    PART_WALL = auto()
    LIFTED = auto()  # there was a wall, and it has gone
    GENUINE = auto()
    UNWITNESSED = auto()  # as far as can be told: no page near them was ever seen to be good
    OPEN = auto()  # the site is there, and it is too early to say more


class Verdict(NamedTuple):
    finding: Finding
    evidence: Answer | None = None  # what a witness gave


class Checks:
    def __init__(self, crawl: CrawlState, witnesses: Witnesses) -> None:
        self._crawl, self._witnesses = crawl, witnesses

    def check(self, group: Group, *, is_final: bool) -> Probing[Verdict]:
        """It is final when the host has no more to fetch."""
        members = group.members.copy()
        is_minor = is_final and not group.is_doubtful and group.watch.host.robots_answer
        if is_minor and (yield from self._robots_are_unchanged(group)):
            return Verdict(Finding.GENUINE)
        in_doubt = [member for member in members if not member.is_vouched] or members
        ((folder, _),) = Counter(folder_of(m.job.url) for m in reversed(in_doubt)).most_common(1)
        near = self._witnesses.near(group, folder)
        if not near:
            return Verdict((yield from self._without_witness(group, is_final)))
        if evidence := (yield from self._ask(near, group, members[-1].arrived)):
            far = self._witnesses.far(group)
            is_everywhere = not far or (yield from self._ask(far, group, time.monotonic()))
            return Verdict(Finding.SITE_WALL if is_everywhere else Finding.PART_WALL, evidence)
        has_losses = any(member.is_loss for member in members)
        if has_losses and not is_final:
            return Verdict(Finding.OPEN)
        is_wall = self._loses_too_much(group) or (yield from self._covers_part(group, is_final))
        # A loss needs no sample, as each is asked for again before it is stored.
        needs_sample = is_wall or not (has_losses or (group.is_single and members[0].held))
        if needs_sample and (yield from self._has_lifted(group, members)):
            return Verdict(Finding.LIFTED)
        if is_wall:
            return Verdict(Finding.PART_WALL)
        may_grow = group.sample.is_transient or group.is_most_of_site
        if may_grow and not is_final and len(members) < _MOST_OPEN:
            return Verdict(Finding.OPEN)
        return Verdict(Finding.GENUINE if near[0].url.startswith(folder) else Finding.UNWITNESSED)

    def _robots_are_unchanged(self, group: Group) -> Probing[bool]:
        """A site's very last answer has no later one to speak for it, but is seldom worth more."""
        host = group.watch.host
        visit = yield Job(Purpose.PAGE, f"{host.origin}/robots.txt", host)
        return (visit.status, visit.content_type) == host.robots_answer

    def _ask(self, witnesses: list[Job], group: Group, since: float) -> Probing[Answer | None]:
        """What the last of them gives, if none is itself any more."""
        confirmed, answer = group.watch.confirmed, None
        if any(confirmed.get(job.page, 0) > since for job in witnesses):
            return None
        for job in witnesses:
            visit = yield job
            if not self._witnesses.has_changed(job, visit, group):
                confirmed[job.page] = job.asked_at
                return None
            answer = Answer(job.url, visit)
        return answer

    def _has_lifted(self, group: Group, members: list[Suspect]) -> Probing[bool]:
        sample = group.sample
        if len(members) == 1 and sample.kind is Kind.ERROR and not group.is_odd:
            return False  # it has had its retries
        for member in members[-_SAMPLES if sample.kind is Kind.MISSING else -1 :]:
            job = member.job
            again = Answer(job.url, (yield Job(job.purpose, job.url, job.host, job.page)))
            if not again.repeats(member.answer):
                return True
        return False

    def _without_witness(self, group: Group, is_final: bool) -> Probing[Finding]:
        """The host has no other good page: these are its seeds, or all that is stored of it."""
        sample, losses = group.sample, sum(member.is_loss for member in group.members)
        if not is_final and group.total <= FEW:
            return Finding.OPEN
        if losses > 1 or (losses and sample.kind is not Kind.PAGE and not group.is_single):
            return Finding.SITE_WALL
        if sample.kind is Kind.PAGE:
            is_wall = yield from self._is_only_a_wall(group, is_loss=bool(losses))
            return Finding.SITE_WALL if is_wall else Finding.UNWITNESSED
        is_blocked = sample.kind is Kind.ERROR and (sample.is_challenge or group.total > FEW)
        return Finding.SITE_WALL if is_blocked else Finding.UNWITNESSED

    def _is_only_a_wall(self, group: Group, *, is_loss: bool) -> Probing[bool]:
        """For the only page that a host has given. One thin page may be all that a site has."""
        sample = group.sample
        if sample.is_challenge and (sample.is_slight or sample.reloads):
            return True
        if sample.is_bare and sample.has_shrunk and is_loss:
            return True
        is_notice = sample.is_bare and sample.url not in self._crawl.seeds.values()
        few = 1 if sample.is_active else _FEW_ON_A_SMALL_SITE if sample.is_thin else FEW
        is_shared = group.total > few or sample.is_challenge or sample.asks_for_login
        is_doubtful = is_loss or is_notice or is_shared
        return is_doubtful and (yield from self._is_for_any_address(group, is_notice))

    def _is_for_any_address(self, group: Group, or_leads_there: bool = False) -> Probing[bool]:
        host = group.watch.host
        url = f"{host.origin}/{secrets.token_hex(8)}"
        if not host.robots or not host.robots.allows(url):
            return False
        answer, sample = Answer(url, (yield Job(Purpose.PAGE, url, host))), group.sample
        return answer.repeats(sample) or (or_leads_there and answer.leads_to(sample))

    def _covers_part(self, group: Group, is_final: bool) -> Probing[bool]:
        """For new URLs, while the witnesses are well: an answer that no real pages would share."""
        sample, is_most = group.sample, is_final and group.is_most_of_site
        # A members' area asks for a password, and a gallery or a demo has little to say.
        is_check = sample.is_challenge and not (sample.asks_for_login or sample.has_pictures)
        is_check = is_check and group.total > FEW and len((sample.text or b"").split()) > 2
        if sample.kind is Kind.ERROR:
            return is_most or is_check or (sample.is_transient and group.unvouched > FEW)
        if sample.kind is not Kind.PAGE or not group.is_uniform:
            return False
        is_same = all(member.answer.words == sample.words for member in group.members)
        is_stub = sample.is_bare and not sample.is_active
        is_notice = is_stub and is_same and group.total > _MANY_STUBS
        is_check = is_check and all(member.answer.key == sample.key for member in group.members)
        # What any address gives on a site that is well is its page for "not found".
        is_many = is_check or is_notice
        return is_most or (is_many and not (yield from self._is_for_any_address(group)))

    def _loses_too_much(self, group: Group) -> bool:
        """For stored pages, while the witnesses are well."""
        sample, refreshed = group.sample, group.watch.refreshed
        losses = [member.job for member in group.members if member.is_loss]
        is_bare_page = sample.is_bare and sample.kind is Kind.PAGE
        if is_bare_page and self._ends_the_crawl(losses):
            return True
        few = 1 if sample.kind is Kind.ERROR else _FEW_ON_A_SMALL_SITE
        is_most = len(losses) > max(refreshed.total(), few)
        share = _SHARE_FOR_BARE_PAGE if is_bare_page else _SHARE
        by_folder = Counter(folder for job in losses for folder in folders_above(job.url))
        fills_a_folder = any(
            lost >= share * (lost + sum(n for f, n in refreshed.items() if f.startswith(folder)))
            for folder, lost in by_folder.items()
            if lost > FEW
        )
        is_many = is_most or (fills_a_folder and not self._is_deliberate(group))
        return is_many and self._are_still_named(group)

    def _is_deliberate(self, group: Group) -> bool:
        """Whether the pages are declared gone, or merged into another one than the home page."""
        sample = group.sample
        if sample.kind is not Kind.REDIRECT or sample.status in TEMPORARY:
            return sample.status == 410
        db = self._crawl.store.db
        page = find_page(db, (group.members[0].held or Visit()).redirect_to or "")
        stored = self._crawl.store.fetch(page) if page and page not in self._crawl.seeds else None
        is_old = stored and stored.fetch_order and stored.fetch_order <= self._crawl.earlier_fetches
        return bool(stored and is_old and stored.succeeded and not stored.metadata.login_form)

    def _ends_the_crawl(self, losses: list[Job]) -> bool:
        """Whether a seed that had links would be left without any."""
        targets = self._crawl.store.followed_targets
        return any(job.purpose is Purpose.SEED and len(targets(job.page)) for job in losses)

    def _are_still_named(self, group: Group) -> bool:
        """A site that really drops many pages also stops listing them and linking to them."""
        crawl = self._crawl
        pages = [member.job.page for member in group.members]
        # Until the refresh ends, the flags are the last one's. A lost sitemap may be walled too.
        listed = None if crawl.sitemaps.has_lost_one else crawl.sitemaps.all_listed()
        if listed is not None and not set(pages).isdisjoint(listed.tolist()):
            return True
        crawl.flush()
        return bool(suspects.named_from_outside(crawl.store.db, pages, by_sitemaps=listed is None))
