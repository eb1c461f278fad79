"""The methods that this package gives `Database`."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

from crawlrank.api.handle import Handle
from crawlrank.config.errors import UsageError
from crawlrank.storage.formats.files import is_database, written_whole

if TYPE_CHECKING:
    from crawlrank.api.database import Database
    from crawlrank.web.server import Server

log = logging.getLogger(__name__)


class WebMethods(Handle):
    """The report, and the same views live."""

    def report(
        self, file: str | os.PathLike[str], *, title: str | None = None, suggest: bool = False
    ) -> Path:
        """Write one self-contained HTML file. `title` replaces the site's name as its heading.

        `suggest` adds links worth adding, which takes a pass over every page's text.
        """
        path = Path(file)
        if (path.exists() and path.samefile(self.path)) or is_database(path):
            raise UsageError(f"{path} belongs to a database: give the report another name")
        with written_whole(path) as output:  # first, so that a wrong path fails at once
            output.write(self.report_html(title=title, suggest=suggest).encode())
        return path

    def report_html(self, *, title: str | None = None, suggest: bool = False) -> str:
        """The report as text."""
        from crawlrank.jobs.audit.job import Audit
        from crawlrank.web.overview import overview_page
        from crawlrank.web.site import describe_site

        with self._ranked(required=False) as db:
            return overview_page(db, describe_site(db, title), Audit(db), suggest=suggest)

    def serve(
        self, port: int | None = None, *, browser: bool = False, background: bool = False
    ) -> "Server":
        """Show the crawl at 127.0.0.1, until Ctrl-C. Port 0 means any free port.

        With `background`, return at once. The server has `close()`, and a `url` with its token.
        """
        from crawlrank.web.server import Server

        server = Server(cast("Database", self), port)
        if background:
            log.info("serving at %s", server.url)
        else:  # the caller has no other way to learn the address
            log.warning("serving at %s (Ctrl-C stops it)", server.url)
        if browser:
            server.open_browser()
        if not background:
            with server:
                server.wait()
        return server
