"""What a second visit means for a stored page."""

import re

from crawlrank.config.causes import Cause
from crawlrank.crawler.jobs import Job
from crawlrank.crawler.messages import Problem, Purpose, Visit
from crawlrank.storage.batch import Fetch

_LOGIN_URL = re.compile(r"(?i)/(wp-)?(log-?[io]n|sign[_-]?in)(\.\w+|/)?($|\?)|://(login|signin)\.")
_GONE = (404, 410)
_TEMPORARY = (302, 303, 307)
_PAGES_BEFORE_JUDGING = 30
_REMEMBERED_DETOURS = 10_000


def validators(previous: Fetch | None) -> dict[str, str]:
    """Only for HTML: other bodies are either never downloaded, or sitemaps that must be read."""
    if previous is None or previous.digest is None:
        return {}
    named = {"If-None-Match": previous.etag, "If-Modified-Since": previous.last_modified}
    return {name: value for name, value in named.items() if value and value.isprintable()}


def is_unchanged(previous: Fetch, visit: Visit) -> bool:
    if visit.status == 304:
        return True
    same = (visit.status, visit.digest) == (previous.status, previous.digest)
    return same and visit.page is not None and not (visit.redirect_to or previous.redirect_to)


def name_change(previous: Fetch | None, fetch: Fetch) -> str | None:
    if previous is None:
        return "new"
    if previous.succeeded and fetch.status in _GONE:
        return "gone"
    before, after = (
        (row.status, row.redirect_to, row.digest, row.etag if row.digest is None else None)
        for row in (previous, fetch)
    )
    return None if before == after else "changed"


class Obstacles:
    """Tells what stands in front of a stored page, and when that is all that a refresh meets."""

    def __init__(self, working_seeds: int) -> None:
        self._open_seeds = working_seeds
        self._asked = self._blocked = 0
        self._latest = self._last_seed = ""
        self._problem: str | None = None
        self._detours: set[str] = set()

    def find(self, job: Job, visit: Visit, old_target: str | None, old_size: int) -> Problem | None:
        """Why the stored page must stay as it is, if it must."""
        cause, is_wall = self._cause(job, visit, old_target, old_size), True
        if not cause and visit.status in _TEMPORARY and visit.redirect_to != old_target:
            # One page may be away for a while. Many sent to one place have met a wall.
            place = (visit.redirect_to or "").partition("?")[0]
            cause = Problem(Cause.TEMPORARY_REDIRECT, f"a temporary redirect to {place}")
            is_wall = place in self._detours
            if len(self._detours) < _REMEMBERED_DETOURS:
                self._detours.add(place)
        self._asked += 1
        if cause and is_wall:
            self._blocked += 1
            self._latest = cause.reason
            self._open_seeds -= job.purpose is Purpose.SEED
            if self._open_seeds == 0 and job.purpose is Purpose.SEED:
                self._last_seed = f"{job.url} now gives {cause.reason}"
        return cause

    def __add__(self, other: "Obstacles") -> "Obstacles":
        """What two parts of one refresh have met, without what only `find` needs."""
        both = Obstacles(self._open_seeds + other._open_seeds)
        both._asked, both._blocked = self._asked + other._asked, self._blocked + other._blocked
        both._latest = other._latest or self._latest
        both._last_seed = other._last_seed or self._last_seed
        return both

    def problem(self, *, at_end: bool) -> str | None:
        if self._last_seed and self._open_seeds <= 0:
            self._problem = self._last_seed
        enough = at_end or self._asked >= _PAGES_BEFORE_JUDGING
        if enough and 2 * self._blocked > self._asked and not self._problem:
            self._problem = f"{self._blocked} of {self._asked} stored pages now give {self._latest}"
        return self._problem

    def _cause(
        self, job: Job, visit: Visit, old_target: str | None, old_size: int
    ) -> Problem | None:
        previous, page = job.previous, visit.page
        assert previous
        is_gone = visit.status in _GONE and job.purpose is not Purpose.SEED  # a seed's is an outage
        if visit.has_failed or ((visit.status or 0) >= 400 and not is_gone):
            return visit.problem
        if visit.redirect_to and not old_target and _LOGIN_URL.search(visit.redirect_to):
            return Problem(Cause.LOGIN, "a redirect to a login page")
        if not page or not page.login_form or previous.login_form:
            return None
        # A site that adds a login box to its pages keeps their titles and most of their text.
        is_replaced = page.title != previous.title or 2 * len(page.text) < old_size
        return Problem(Cause.LOGIN, "a login page") if is_replaced else None
