"""Links worth adding. They are worked out only on request, since that reads every page's text."""

from typing import Any

from crawlrank.config.errors import CrawlrankError
from crawlrank.jobs.arguments import TARGETS
from crawlrank.storage.database import Connection

_MOST = 50


def suggestion_values(db: Connection, url: str | None) -> dict[str, Any]:
    """Without a URL, for good pages that are linked too little."""
    from crawlrank.jobs.suggest.job import suggest

    try:
        return {"rows": suggest(db, url, _MOST, TARGETS, None), "obstacle": None}
    except CrawlrankError as error:  # there is no text, or the page is not ranked
        return {"rows": [], "obstacle": str(error)}
