"""The methods that this package gives `Database`."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path

from crawlrank.api.handle import Handle, Names, listed, row_limit
from crawlrank.config.errors import UsageError
from crawlrank.jobs.audit.kinds import MOST_CLICKS, kinds_named
from crawlrank.jobs.lookup import require_scores
from crawlrank.storage.database import get_meta
from crawlrank.storage.queries import freshness
from crawlrank.storage.queries.reports import Listing

Pairs = Iterable[Sequence[str]]

GROUPINGS = ("finding", "url", "kind")
NEEDY_PAGES, _MOST_NEEDY_PAGES = 12, 500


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


class SiteMethods(Handle):
    """A site owner's questions."""

    def audit(
        self, kind: Names = (), n: int = 0, *, by: str = "finding", deep: int = MOST_CLICKS
    ) -> AuditListing:
        """What to fix, by the PageRank at stake. `by="url"` or `"kind"` adds the findings up.

        A page is deep if it takes more than `deep` clicks.
        """
        from crawlrank.jobs.audit.job import Audit
        from crawlrank.jobs.site.coverage import require_pages

        kinds, limit = kinds_named(listed(kind or ())), row_limit(n)
        deep = _count("--deep", deep)
        if by not in GROUPINGS:
            raise UsageError(f"--by must be one of {', '.join(GROUPINGS)}, not {by!r}")
        with self._ranked(required=False) as db:
            require_pages(db)
            audit = Audit(db, deep)
            rows = {"finding": audit.findings, "url": audit.by_url, "kind": audit.by_kind}[by]
            ending = freshness.last_ending(db)
            incomplete = str(ending) if ending and ending.fell_short else ""
            partial = str(audit.coverage) or incomplete
            return AuditListing(rows(kinds, limit), audit.counts, partial, incomplete)

    def explain(self, url: str, n: int = 20) -> Listing:
        """What became of the URL, its click path, its folds, and the parts of its PageRank.

        The `inlink` and `teleport` rows add up to the `score`. Inlinks beyond `n` share one row.
        """
        from crawlrank.jobs.explain import explain

        with self._ranked(required=False) as db:
            if get_meta(db, "rank_basis"):
                require_scores(db)  # warns if they are stale
            return explain(db, str(url), row_limit(n))

    def whatif(
        self,
        add: Pairs | None = (),
        remove: Pairs | None = (),
        drop: Names | None = (),
        *,
        file: str | os.PathLike[str] | None = None,
        n: int = 20,
    ) -> Listing:
        """PageRank before and after adding or removing links, each (from, to), or dropping pages.

        The database is not altered. `note` marks the pages that the changes would cut off.
        """
        from crawlrank.jobs.whatif.edits import given_edits
        from crawlrank.jobs.whatif.job import whatif
        from crawlrank.storage.formats.edits import read_edits

        edits, limit = given_edits(add, remove, listed(() if drop is None else drop)), row_limit(n)
        edits += read_edits(Path(file)) if file is not None else []
        if not edits:
            raise UsageError("give a change: --add FROM TO, --remove FROM TO, --drop URL or a file")
        with self._ranked(required=False) as db:
            return whatif(db, edits, limit)

    def suggest(
        self,
        url: str | None = None,
        n: int = 20,
        *,
        pages: int = NEEDY_PAGES,
        min_similarity: float | None = None,
    ) -> Listing:
        """Related pages that could link to the URL, by the PageRank that it would gain.

        Without a URL, it picks this many good `pages` that are linked too little.
        """
        from crawlrank.jobs.suggest.job import suggest

        limit, pages = row_limit(n), _count("--pages", pages)
        if not 1 <= pages <= _MOST_NEEDY_PAGES:
            raise UsageError(f"--pages must be from 1 to {_MOST_NEEDY_PAGES}, not {pages}")
        if min_similarity is not None and not (
            isinstance(min_similarity, Real) and 0 <= min_similarity <= 1
        ):
            raise UsageError(f"--min-similarity must be from 0 to 1, not {min_similarity!r}")
        with self._ranked(required=False) as db:
            return suggest(db, None if url is None else str(url), limit, pages, min_similarity)

    def diff(
        self,
        older: str | os.PathLike[str] | Handle | None = None,
        n: int = 0,
        *,
        min_change: float = 1.0,
    ) -> Listing:
        """What has changed since the crawl before the last, or since the crawl in another file.

        A winner or a loser is a page whose PageRank has moved by `min_change` percent or more.
        """
        from crawlrank.jobs.diff.crawls import between_crawls
        from crawlrank.jobs.diff.files import between_files

        limit = row_limit(n)
        if not isinstance(min_change, Real) or not min_change >= 0:
            raise UsageError(f"--min-change must be a percentage from 0 up, not {min_change!r}")
        with self._ranked(required=False) as db:
            if older is None:
                return between_crawls(db, min_change / 100, limit)
            other = older if isinstance(older, Handle) else Handle(older)
            with other._ranked(required=False) as older_db:
                return between_files(db, older_db, min_change / 100, limit)

    def tree(self, folder: str | None = None, n: int = 0, *, levels: int = 0) -> Listing:
        """The site by folder, with its ranked pages and their share of PageRank.

        `levels` bounds how far below the top it goes, and `n` keeps the largest folders.
        """
        from crawlrank.jobs.tree import tree

        if not isinstance(folder, str | None):
            raise UsageError(f"the folder must be a path or a URL, not {folder!r}")
        with self._ranked() as db:
            return tree(db, folder, _count("--levels", levels), row_limit(n))


def _count(flag: str, number: int) -> int:
    if not isinstance(number, Integral) or number < 0:
        raise UsageError(f"{flag} must be a whole number from 0 up, not {number!r}")
    return min(int(number), 2**30)
