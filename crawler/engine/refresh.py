"""What a second visit means for a stored page."""

from crawlrank.config.causes import Cause
from crawlrank.config.statuses import GONE, TEMPORARY
from crawlrank.crawler.engine.seeds import is_login_url
from crawlrank.crawler.extract.answers import keeps_content
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.messages import REDIRECT_LOOP, Problem, Purpose, Visit
from crawlrank.crawler.urls import without_query
from crawlrank.storage.crawl.batch import Fetch
from crawlrank.storage.crawl.checkpoint import Checkpoint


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
    return same and visit.document is not None and not (visit.redirect_to or previous.redirect_to)


def is_as_stored(job: Job, visit: Visit, store: Checkpoint) -> bool:
    """Whether the page gives much the same as before, so that storing it destroys nothing."""
    previous = job.previous
    assert previous
    if visit.has_failed:
        return False
    if is_unchanged(previous, visit):
        return True
    if previous.redirect_to or visit.redirect_to:
        old = store.url(previous.redirect_to) if previous.redirect_to else ""
        return without_query(old) == without_query(visit.redirect_to or "")
    if visit.document and previous.digest is not None:
        return keeps_content(previous.metadata.title, store.text(job.page), visit.document)
    is_same_type = previous.content_type == visit.content_type or not previous.succeeded
    return previous.status == visit.status and is_same_type and not visit.is_transient


def name_change(previous: Fetch | None, fetch: Fetch) -> str | None:
    if previous is None:
        return "new"
    if previous.succeeded and fetch.status in GONE:
        return "gone"
    before, after = (
        (row.status, row.redirect_to, row.digest, row.etag if row.digest is None else None)
        for row in (previous, fetch)
    )
    return None if before == after else "changed"


def reason_to_keep(job: Job, visit: Visit, store: Checkpoint) -> Problem | None:
    """Why the stored page must stay as it is, if it must."""
    previous, page = job.previous, visit.document
    assert previous
    old_target = store.url(previous.redirect_to) if previous.redirect_to else None
    is_gone = visit.status in GONE and job.purpose is not Purpose.SEED  # a seed's is an outage
    if visit.has_failed or (visit.is_error and not is_gone):
        return visit.problem
    if visit.redirect_to == job.url != old_target:
        return REDIRECT_LOOP
    if visit.redirect_to and not old_target and is_login_url(visit.redirect_to):
        return Problem(Cause.LOGIN, "a redirect to a login page")
    if visit.status in TEMPORARY and visit.redirect_to != old_target:
        place = without_query(visit.redirect_to or "")
        return Problem(Cause.TEMPORARY_REDIRECT, f"a temporary redirect to {place}")
    if not page or not page.login_form or previous.metadata.login_form:
        return None
    # A site that adds a login box to its pages keeps their titles and most of their text.
    has_shrunk = 2 * len(page.text) < len(store.text(job.page))
    is_replaced = has_shrunk or page.title != previous.metadata.title
    return Problem(Cause.LOGIN, "a login page") if is_replaced else None
