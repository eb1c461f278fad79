"""The methods that this package gives `Database`."""

from numbers import Integral

from crawlrank.api.handle import Handle, Names, listed, require_scores, row_limit
from crawlrank.api.site.kinds import MOST_CLICKS, kinds_named
from crawlrank.config.errors import UsageError
from crawlrank.storage.database import get_meta
from crawlrank.storage.reports import Listing

GROUPINGS = ("finding", "url", "kind")


class AuditListing(Listing):
    """The rows asked for, and what holds for the whole audit."""

    counts: dict[str, int]  # of each kind that was found, listed or not
    partial: str  # why the crawl is partial; empty if it is whole

    def __init__(self, rows: Listing, counts: dict[str, int], partial: str) -> None:
        super().__init__(rows.columns, ())
        self.extend(rows)
        self.counts, self.partial = counts, partial


class SiteMethods(Handle):
    """A site owner's questions."""

    def audit(
        self, kind: Names = (), n: int = 0, *, by: str = "finding", deep: int = MOST_CLICKS
    ) -> AuditListing:
        """What to fix, by the PageRank at stake. `by="url"` or `"kind"` adds the findings up.

        A page is deep if it takes more than `deep` clicks.
        """
        from crawlrank.api.site.audit import Audit

        kinds, limit = kinds_named(listed(kind or ())), row_limit(n)
        if by not in GROUPINGS:
            raise UsageError(f"--by must be one of {', '.join(GROUPINGS)}, not {by!r}")
        with self._ranked(required=False) as db:
            audit = Audit(db, _count("--deep", deep))
            rows = {"finding": audit.findings, "url": audit.by_url, "kind": audit.by_kind}[by]
            return AuditListing(rows(kinds, limit), audit.counts, str(audit.coverage))

    def explain(self, url: str, n: int = 20) -> Listing:
        """What became of the URL, its click path, its folds, and the parts of its PageRank.

        The `inlink` and `teleport` rows add up to the `score`. Inlinks beyond `n` share one row.
        """
        from crawlrank.api.site.explain import explain

        with self._ranked(required=False) as db:
            if get_meta(db, "rank_basis"):
                require_scores(db)  # warns if they are stale
            return explain(db, str(url), row_limit(n))

    def tree(self, folder: str | None = None, n: int = 0, *, levels: int = 0) -> Listing:
        """The site by folder, with its ranked pages and their share of PageRank.

        `levels` bounds how far below the top it goes, and `n` keeps the largest folders.
        """
        from crawlrank.api.site.tree import tree

        with self._ranked() as db:
            return tree(db, folder, _count("--levels", levels), row_limit(n))


def _count(flag: str, number: int) -> int:
    if not isinstance(number, Integral) or number < 0:
        raise UsageError(f"{flag} must be a whole number from 0 up, not {number!r}")
    return min(int(number), 2**30)
