import pytest

import crawlrank
from tests.conftest import Crawl
from tests.jobs.planted import ROUTES
from tests.servers import Site


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """Shared, so no test may write to it."""
    path, site = tmp_path_factory.mktemp("planted") / "site.db", Site(ROUTES)
    crawlrank.crawl(path, site.url, delay=0, workers=1)
    site.stop()
    db = Crawl(path)
    db.origin = site.origin
    return db


@pytest.fixture
def short():
    """Some columns of a listing, with the site's origin left out."""

    def columns(db, rows, *names):
        cells = ([row[name] for name in names] for row in rows)
        return [
            tuple(v.replace(db.origin, "") if isinstance(v, str) else v for v in row)
            for row in cells
        ]

    return columns
