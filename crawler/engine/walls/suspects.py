"""The answers that may be a wall's, grouped by likeness, and when a group calls for a check."""

from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field

from crawlrank.crawler.extract.answers import Answer, Kind
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.schedule import Host
from crawlrank.crawler.messages import Purpose, Visit
from crawlrank.crawler.urls import folder_of

FEW = 5  # so many pages may be removed, forbidden or replaced by one stub without a wall
_RUN = 3  # answers alike, with no good one from their folder after them, that call for a check
_LONGEST_RUN = 200
_REMEMBERED_KEYS, _GROUPS_PER_KEY = 4000, 3
_RARE = 3  # different pages that stand out. A host with more of them simply has such pages


@dataclass(slots=True, eq=False)
class Suspect:
    job: Job
    answer: Answer
    arrived: float
    held: Visit | None = None  # if it would replace a stored answer. Any other is recorded at once
    is_loss: bool = False  # it would replace a page, and not merely a copy or an error
    has_shrunk: bool = False  # a page with much to say has become a thin one, or no page at all
    is_vouched: bool = True  # by a later good answer from its folder, or as it needs none
    found: range = range(0)  # the ids of the URLs that it was the first to name


@dataclass(slots=True, eq=False)
class Group:
    watch: "Watch"
    sample: Answer
    members: list[Suspect] = field(default_factory=list)  # those that no check has cleared
    cleared: list[Suspect] = field(default_factory=list)  # some, in case many more follow
    total: int = 0
    unvouched: int = 0
    run_to_check: int = _RUN
    total_to_check: int = FEW + 1
    is_uniform: bool = True  # no member has joined merely for falling short in the same way
    is_wall: bool = False
    is_in_doubt: bool = False  # it has been cleared only for want of a witness
    is_checking: bool = False

    @property
    def is_odd(self) -> bool:
        """Whether a single such answer is reason for doubt."""
        sample = self.sample
        if sample.kind is Kind.PAGE:
            if sample.text is None:
                return False
            if self.total > 1 and self.is_uniform:
                return sample.is_bare or sample.has_shrunk
            return _stands_out(sample) and self.watch.odd_pages <= _RARE
        if sample.kind is Kind.ERROR:  # the others have been asked for several times already
            return 400 <= (sample.status or 0) < 500 and not sample.is_transient
        return sample.is_challenge

    @property
    def is_single(self) -> bool:
        """A page or a redirect like no other, which is what a site that is itself gives."""
        is_distinct = self.total == 1 and self.sample.kind <= Kind.REDIRECT
        return is_distinct and not self.is_odd and not any(m.has_shrunk for m in self.members)

    @property
    def is_ready(self) -> bool:
        """Whether it is single, and the host has given a good answer since."""
        good = self.watch.latest_good
        return self.is_single and any(good and good.asked_at > m.arrived for m in self.members)

    @property
    def is_due(self) -> bool:
        is_counted = self.sample.is_thin or self.is_odd
        has_grown = is_counted and self.total >= self.total_to_check
        return has_grown or self.unvouched >= self.run_to_check

    @property
    def is_doubtful(self) -> bool:
        """Whether it needs a check before the run may end."""
        if not self.members or self.is_wall:
            return False
        is_long = self.sample.kind is Kind.PAGE and not self.sample.is_thin
        least = 1 if self.sample.kind is Kind.ERROR else _RUN if is_long else 2
        if self.total > 1 and self.watch.good_pages <= 1 and has_seed(self.members):
            return True  # it is all that the site has given
        return self.is_odd or self.unvouched >= least or any(m.held for m in self.members)

    def may_hide_a_part(self, checked: list[Suspect]) -> bool:
        """Whether it could be a wall that stood before the crawl came: many, and dead ends."""
        is_page = self.sample.kind is Kind.PAGE
        first, *others = self.cleared + checked  # a wall's own links are new only once
        leads_on = any(member.found for member in others if member is not first)
        if is_page and (leads_on or not self.is_uniform):
            return False
        is_all = not self.watch.confirmed  # there was no witness at all
        is_many = self.total > FEW and (self.sample.is_thin or not is_page)
        return is_many or (is_all and self.total > is_page)

    def add(self, member: Suspect) -> None:
        if self.members and self.is_single and not self.is_ready:
            self.watch.suspect(self, self.members[0])  # it was only the first of its kind
        self.members.append(member)
        self.total += 1
        if not self.is_single:
            self.watch.suspect(self, member)

    @property
    def is_most_of_site(self) -> bool:
        """Whether a refusal outnumbers the pages, as when only a cache still has some."""
        sample = self.sample
        is_page = sample.kind is Kind.PAGE and sample.is_active and not sample.has_pictures
        is_refusal = self.is_odd and self.is_uniform and (is_page or sample.kind is Kind.ERROR)
        return is_refusal and self.total > max(FEW, self.watch.host.pace.pages // 2)

    def remove(self, member: Suspect) -> None:
        self.unvouched -= not member.is_vouched
        member.is_vouched = True
        self.members.remove(member)

    def take_all(self) -> list[Suspect]:
        members, self.members, self.unvouched = self.members, [], 0
        for member in members:
            member.is_vouched = True
        return members

    def back_off(self) -> None:
        """After a false alarm."""
        self.run_to_check = self.unvouched + min(2 * self.run_to_check, _LONGEST_RUN)
        self.total_to_check = max(self.total_to_check, 2 * self.total)


@dataclass(slots=True, eq=False)
class Watch:
    """What is known of one host."""

    host: Host
    groups: dict[Group, None] = field(default_factory=dict)  # those that may need a check
    unvouched: dict[str, list[tuple[Group, Suspect]]] = field(default_factory=dict)  # by folder
    waiting: deque[tuple[Group, bool]] = field(default_factory=deque)  # the first is being checked
    good: dict[str, list[Job]] = field(default_factory=dict)  # a few pages of a few folders
    latest_good: Job | None = None
    last: Group | None = None  # of the latest answer, unless that was clearly the page's own
    redirects: deque[Suspect] = field(default_factory=lambda: deque(maxlen=16))
    refreshed: Counter[str] = field(default_factory=Counter)  # good stored pages, by folder
    walled: Counter[str] = field(default_factory=Counter)  # by folder, since its last good answer
    confirmed: dict[int, float] = field(default_factory=dict)  # when each witness was last itself
    odd_pages: int = 0
    good_pages: int = 0
    usual_size: float = 0.0  # of their texts, lately
    is_witnessed: bool = False  # a wall on a part has been seen to cover good pages

    def suspect(self, group: Group, member: Suspect) -> None:
        member.is_vouched = False
        group.unvouched += 1
        self.groups[group] = None
        self.unvouched.setdefault(folder_of(member.job.url), []).append((group, member))

    def prune(self) -> None:
        """Forget those that a check has dealt with."""
        for folder, pairs in list(self.unvouched.items()):
            pairs[:] = [(group, member) for group, member in pairs if not member.is_vouched]
            if not pairs:
                del self.unvouched[folder]

    def vouch(self, folder: str, asked_at: float) -> list[tuple[Group, Suspect]]:
        """A good answer speaks for those that had come before it was asked for. Returns them."""
        vouched, later = [], []
        for group, member in self.unvouched.pop(folder, ()):
            if member.arrived > asked_at:
                later.append((group, member))
            elif not member.is_vouched:
                member.is_vouched = True
                group.unvouched -= 1
                group.run_to_check = group.run_to_check if group.unvouched else _RUN
                vouched.append((group, member))
        if later:
            self.unvouched[folder] = later
        return vouched


class RecentGroups:
    """Finds an answer's group among those of the last few thousand answers."""

    def __init__(self) -> None:
        # The least recent first. A plain dict is slow to find its first key after many removals.
        self._by_key: OrderedDict[tuple[Watch, object], list[Group]] = OrderedDict()

    def group_for(self, watch: Watch, answer: Answer) -> Group:
        keys = (answer.key, answer.wording, answer.contrast)
        lists = [self._touch((watch, key)) for key in keys if key is not None]
        for groups in lists:
            for group in groups:
                if answer.is_like(group.sample):
                    return group
        for group in lists[-1] if answer.contrast else ():
            if answer.differs_as(group.sample):
                group.is_uniform = False
                return group
        group = Group(watch, answer)
        watch.odd_pages += _stands_out(answer)
        for groups in lists:
            if len(groups) >= _GROUPS_PER_KEY:
                groups.remove(min(groups, key=lambda other: (other.is_wall, other.total)))
            groups.append(group)
        return group

    def _touch(self, key: tuple[Watch, object]) -> list[Group]:
        groups = self._by_key[key] = self._by_key.pop(key, [])
        if len(self._by_key) > _REMEMBERED_KEYS:
            for old in self._by_key.popitem(last=False)[1]:
                if old in old.watch.groups and not old.is_doubtful:
                    del old.watch.groups[old]
        return groups


def has_seed(members: list[Suspect]) -> bool:
    return any(member.job.purpose is Purpose.SEED for member in members)


def _stands_out(answer: Answer) -> bool:
    is_odd = answer.is_bare or (answer.has_shrunk and answer.is_dead_end)
    return answer.kind is Kind.PAGE and is_odd
