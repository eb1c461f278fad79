"""The databases here are shared, so a test that writes makes a copy."""

import pytest

import crawlrank
from tests.conftest import Crawl
from tests.servers import Site, page, prose
from tests.web.hostile import LABELS, hostile_routes

SUBJECTS = {"cars": "engine wheels saloon motor", "cats": "jungle prey fur paws"}


def _shop():
    """Two folders of 15 pages, which both speak of jaguars. Some pages hold broken links."""
    routes = {"/": page("/cars/0", "/cats/0", "/gone", title="The shop")}
    for folder, words in SUBJECTS.items():
        for n in range(15):
            onward = [f"/{folder}/{m}" for m in (0, 2 * n + 1, 2 * n + 2) if m < 15]
            broken = ["/gone", f"/lost{n}"] * (folder == "cars")
            text = f"jaguar {words} {words} {prose((folder, n), 12)}"
            title = f"A rather long title about {folder}{n} | The shop"
            routes[f"/{folder}/{n}"] = page("/", *onward, *broken, text=text, title=title)
    return routes


def _crawled(folder, routes, login="", **settings):
    path, site = folder / "private-name.db", Site(routes)
    crawlrank.crawl(path, site.url.replace("//", f"//{login}"), delay=0, workers=1, **settings)
    site.stop()
    db = Crawl(path)
    db.origin = site.origin
    return db


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return _crawled(tmp_path_factory.mktemp("shop"), _shop())


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    secrets = {"header": ["X-Key: KEY-IN-A-HEADER"], "save_warc": folder / "pages.warc.gz"}
    return _crawled(folder, hostile_routes(), "ann:LOGIN-IN-A-SEED@", **secrets)


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """An imported chain of labels that are no URLs."""
    path = tmp_path_factory.mktemp("labelled") / "private-name.db"
    crawlrank.load(path, links=[(LABELS[n], LABELS[n + 1]) for n in range(len(LABELS) - 1)])
    crawlrank.open(path).rank()
    return crawlrank.open(path)
