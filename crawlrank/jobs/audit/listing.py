"""An audit as the user gets it. This module is light, for the command line's sake."""

from collections.abc import Sequence

from crawlrank.storage.database import Connection
from crawlrank.storage.queries import freshness
from crawlrank.storage.queries.listing import Listing

GROUPINGS = ("finding", "url", "kind")


class AuditListing(Listing):
    """The rows asked for, and what holds for the whole audit."""

    counts: dict[str, int]  # of each kind that was found, listed or not
    partial: str  # why the crawl is partial; empty if it is whole
    incomplete: str  # how the last crawl ended, if it did less than it was asked to; or else empty

    def __init__(
        self, rows: Listing, counts: dict[str, int], partial: str, incomplete: str
    ) -> None:
        super().__init__(rows.columns, ())
        self.extend(rows)
        self.counts, self.partial, self.incomplete = counts, partial, incomplete


def list_audit(
    db: Connection, kinds: Sequence[str], by: str, deep: int, limit: int
) -> AuditListing:
    """Call this inside a transaction."""
    from crawlrank.jobs.audit.job import Audit
    from crawlrank.jobs.site.coverage import require_pages

    require_pages(db)
    audit = Audit(db, deep)
    rows = {"finding": audit.findings, "url": audit.by_url, "kind": audit.by_kind}[by]
    ending = freshness.last_ending(db)
    incomplete = str(ending) if ending and ending.fell_short else ""
    partial = str(audit.coverage) or incomplete
    return AuditListing(rows(kinds, limit), audit.counts, partial, incomplete)
