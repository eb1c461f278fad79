import shutil
from types import SimpleNamespace

import pytest

import crawlrank
from crawlrank.cluster.partition import Part
from tests.cluster.shard_files import QUICK, SHARDS
from tests.cluster.threads import stand_in_for_ray
from tests.cluster.web import interlink
from tests.servers import Site


@pytest.fixture
def threads_for_actors(monkeypatch):
    stand_in_for_ray(monkeypatch)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawled")
    sites = [Site({}, address=f"127.0.0.{number}") for number in range(1, 9)]
    interlink(sites, pages=16)
    seeds = [site.url for site in sites]
    with pytest.MonkeyPatch.context() as patch:
        stand_in_for_ray(patch)
        crawlrank.crawl(folder / "one.db", seeds, **QUICK)
        crawlrank.crawl(folder / "many.db", seeds, **QUICK, **SHARDS)
    yield SimpleNamespace(folder=folder, sites=sites, seeds=seeds)
    for site in sites:
        site.stop()


@pytest.fixture
def web(crawled):
    """With copies of one.db and of many.db and its shards in the current folder."""
    shutil.copytree(crawled.folder, ".", dirs_exist_ok=True)
    return crawled


@pytest.fixture
def apart(serve):
    """Two empty sites that fall to different shards."""
    sites = [serve({}, address=f"127.0.0.{number}") for number in range(1, 5)]
    return list({Part(0, 3).owner(site.origin): site for site in sites}.values())[:2]
