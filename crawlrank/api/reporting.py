"""The methods of `Database` that show a crawl in a browser."""

from pathlib import Path
from typing import TYPE_CHECKING

from crawlrank.api.handle import File, Handle
from crawlrank.config.errors import UsageError
from crawlrank.storage.formats.files import is_database, written_whole

if TYPE_CHECKING:
    from crawlrank.web.server import Server


class WebMethods(Handle):
    """The report, and the same views live."""

    def report(self, file: File, *, title: str | None = None, suggest: bool = False) -> Path:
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
        from crawlrank.web.overview import report_page

        with self._reader.snapshot() as db:
            return report_page(db, title, suggest=suggest)

    def serve(
        self, port: int | None = None, *, browser: bool = False, background: bool = False
    ) -> "Server":
        """Show the crawl at 127.0.0.1, until Ctrl-C. Port 0 means any free port.

        With `background`, return at once. The server has `close()`, and a `url` with its token.
        """
        from crawlrank.web.server import serve

        return serve(self._reader, port, browser=browser, background=background)
