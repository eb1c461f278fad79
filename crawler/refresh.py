"""What a second visit means for a stored page."""

import re

from crawlrank.crawler.jobs import Job
from crawlrank.crawler.messages import Purpose, Visit
from crawlrank.crawler.retries import cause_of
from crawlrank.storage.batch import Fetch

_LOGIN_URL = re.compile(
    r"(?i)[/._-](log-?[io]n|sign[_-]?in|sso|o?auth2?|authorize|authenticate)(?:\.\w+|/)?(?:$|\?)"
    r"|://(login|signin|sso|auth|accounts)\."
)
_GONE = (404, 410)
_PAGES_BEFORE_JUDGING = 30


def validators(previous: Fetch | None) -> dict[str, str]:
    if previous is None or not previous.succeeded:
        return {}
    named = {"If-None-Match": previous.etag, "If-Modified-Since": previous.last_modified}
    return {name: value for name, value in named.items() if value and value.isprintable()}


def obstacle(job: Job, previous: Fetch, visit: Visit, old_text: bytes | None) -> str | None:
    """What stands in front of a page that used to be fine, if anything does."""
    is_gone = visit.status in _GONE and job.purpose is not Purpose.SEED  # a seed's is an outage
    if visit.trouble or ((visit.status or 0) >= 400 and not is_gone):
        return cause_of(visit)
    if visit.redirect_to and not previous.redirect_to and _LOGIN_URL.search(visit.redirect_to):
        return "a redirect to a login page"
    page = visit.page
    if not page or not page.login_form or previous.login_form:
        return None
    # A site that adds a login box to its pages keeps their titles and most of their text.
    is_replaced = page.title != previous.title or 2 * len(page.text) < len(old_text or b"")
    return "a login page" if is_replaced else None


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


class Health:
    """Tells when a refresh is only meeting errors or a login wall."""

    def __init__(self, seeds: int) -> None:
        self._open_seeds = seeds
        self._asked = self._blocked = 0
        self._latest = ""
        self._seed_problem: str | None = None

    def note(self, job: Job, blocked_by: str | None) -> None:
        self._asked += 1
        if blocked_by:
            self._blocked += 1
            self._latest = blocked_by
            self._open_seeds -= job.purpose is Purpose.SEED
            if not self._open_seeds:
                self._seed_problem = self._seed_problem or f"{job.url} now gives {blocked_by}"

    def problem(self, *, at_end: bool) -> str | None:
        enough = at_end or self._asked >= _PAGES_BEFORE_JUDGING
        if enough and 2 * self._blocked > self._asked and not self._seed_problem:
            return f"{self._blocked} of {self._asked} stored pages now give {self._latest}"
        return self._seed_problem
