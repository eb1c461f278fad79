"""The methods of `Database` that answer a site owner's questions."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from crawlrank.api.handle import File, Handle
from crawlrank.config.errors import UsageError
from crawlrank.jobs.arguments import (
    Names,
    listed,
    require_choice,
    require_count,
    require_number,
    row_limit,
)
from crawlrank.jobs.audit.kinds import MOST_CLICKS, kinds_named
from crawlrank.jobs.audit.listing import GROUPINGS, AuditListing, list_audit
from crawlrank.jobs.lookup import warn_if_stale
from crawlrank.jobs.suggest.options import MOST_TARGETS, TARGETS
from crawlrank.storage.queries.listing import Listing

Pairs = Iterable[Sequence[str]]


class SiteMethods(Handle):
    """A site owner's questions."""

    def audit(
        self, kind: Names = (), n: int = 0, *, by: str = "finding", deep: int = MOST_CLICKS
    ) -> AuditListing:
        """What to fix, by the PageRank at stake. `by="url"` or `"kind"` adds the findings up.

        A page is deep if it takes more than `deep` clicks.
        """
        kinds, limit = kinds_named(listed(kind or ())), row_limit(n)
        deep = require_count("--deep", deep)
        require_choice("--by", by, GROUPINGS)
        with self._reader.snapshot() as db:
            return list_audit(db, kinds, by, deep, limit)

    def explain(self, url: str, n: int = 20) -> Listing:
        """What became of the URL, its click path, its folds, and the parts of its PageRank.

        The `inlink` and `teleport` rows add up to the `score`. Inlinks beyond `n` share one row.
        """
        from crawlrank.jobs.explain import explain

        with self._reader.snapshot() as db:
            warn_if_stale(db)
            return explain(db, str(url), row_limit(n))

    def whatif(
        self,
        add: Pairs | None = (),
        remove: Pairs | None = (),
        drop: Names | None = (),
        *,
        file: File | None = None,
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
        with self._reader.snapshot() as db:
            return whatif(db, edits, limit)

    def suggest(
        self,
        url: str | None = None,
        n: int = 20,
        *,
        pages: int = TARGETS,
        min_similarity: float | None = None,
    ) -> Listing:
        """Related pages that could link to the URL, by the PageRank that it would gain.

        Without a URL, it picks this many good `pages` that are linked too little.
        """
        from crawlrank.jobs.suggest.job import suggest

        limit, pages = row_limit(n), require_count("--pages", pages, 1, MOST_TARGETS)
        if min_similarity is not None:
            require_number("--min-similarity", min_similarity, "from 0 to 1", 1)
        with self._reader.snapshot() as db:
            return suggest(db, None if url is None else str(url), limit, pages, min_similarity)

    def diff(
        self,
        older: File | Handle | None = None,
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
        require_number("--min-change", min_change, "a percentage from 0 up")
        with self._reader.snapshot() as db:
            if older is None:
                return between_crawls(db, min_change / 100, limit)
            other = older if isinstance(older, Handle) else Handle(older)
            with other._reader.snapshot() as older_db:
                return between_files(db, older_db, min_change / 100, limit)

    def tree(self, folder: str | None = None, n: int = 0, *, levels: int = 0) -> Listing:
        """The site by folder, with its ranked pages and their share of PageRank.

        `levels` bounds how far below the top it goes, and `n` keeps the largest folders.
        """
        from crawlrank.jobs.tree import tree

        if not isinstance(folder, str | None):
            raise UsageError(f"the folder must be a path or a URL, not {folder!r}")
        with self._reader.snapshot(ranked=True) as db:
            return tree(db, folder, require_count("--levels", levels), row_limit(n))
