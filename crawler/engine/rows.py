"""A visit as the rows that store it."""

from crawlrank.analysis.arrays import Ints
from crawlrank.crawler.messages import Page, Visit
from crawlrank.storage.crawl.batch import Content, Fetch
from crawlrank.storage.runs import timestamp


def fetch_row(page: int, visit: Visit) -> Fetch:
    """Without the columns that hold other pages' ids, or the order."""
    read = visit.page
    return Fetch(
        page,
        status=None if visit.has_failed else visit.status,
        reason=visit.reason,
        cause=visit.cause,
        content_type=visit.content_type,
        fetched_at=timestamp(),
        noindex=int(visit.noindex),
        etag=visit.etag,
        last_modified=visit.last_modified,
        digest=visit.digest,
        login_form=int(read.login_form) if read else 0,
        lang=read.lang if read else None,
        title=read.title if read else None,
        h1=read.h1 if read else None,
        description=read.description if read else None,
        traits=read.traits if read else None,
    )


def content_row(read: Page, targets: Ints, hreflangs: list[tuple[str, int]]) -> Content:
    links = (targets, read.link_flags, read.anchors, read.bad_hrefs)
    return Content(read.text, read.signature, *links, hreflangs)
