import pickle
from pathlib import Path

import psutil
import pytest
from datasketch import MinHash, MinHashLSH

from crawlrank.analysis.duplicates.shingles import shingle_set
from crawlrank.jobs import minhashes
from tests.servers import Reply, page, prose


@pytest.fixture
def site(serve, monkeypatch):
    monkeypatch.setattr(minhashes, "_PAGES_PER_READ", 2)
    routes = {f"/{number}": page(text=prose(number, 300)) for number in range(5)}
    routes["/short"] = "<p>Too few words"
    return serve({"/": page(*routes, "/missing", text=prose("home")), **routes})


def test_an_lsh_index_finds_the_copy_in_another_crawl(site, serve, crawl):
    routes = {"/copy": page(text=f"{prose(3, 300)} and more"), "/own": page(text=prose("own", 300))}
    other = serve({"/": page(*routes, text=prose("other")), **routes})
    index = MinHashLSH(threshold=0.8, num_perm=128)
    for url, minhash in crawl(site, rank=False).minhashes():
        index.insert(url, minhash)
    found = {url: index.query(minhash) for url, minhash in crawl(other, db="b.db").minhashes()}
    assert found == {other.url: [], f"{other.url}own": [], f"{other.url}copy": [f"{site.url}3"]}


def test_each_equals_one_made_from_the_shingles(site, crawl):
    db = crawl(site, rank=False)
    texts, pairs = db.column("text"), list(db.minhashes())
    assert sorted(url for url, _ in pairs) == [site.url, *(f"{site.url}{n}" for n in range(5))]
    for url, minhash in pairs:
        shingles = shingle_set(texts[url.removeprefix(site.origin)].encode()).tolist()
        own = MinHash(num_perm=128, seed=1, scheme="affine32", hashfunc=lambda s: s % 2**32)
        own.update_batch(shingles)
        assert minhash == own == pickle.loads(pickle.dumps(minhash))
        for both in (minhash, own):
            both.update_batch(range(2**40, 2**40 + 500))
        assert minhash == own
        assert minhash.permutations is pairs[0][1].permutations


def test_pages_that_are_gone_or_not_current_are_left_out(site, crawl):
    crawl(site)
    site.routes |= {"/": page("/0", "/1", "/2", "/3", text=prose("home")), "/1": Reply(status=404)}
    urls = [url for url, _ in crawl(refresh=True).minhashes()]
    assert sorted(urls) == [site.url + path for path in ("", "0", "2", "3")]


def test_the_file_is_not_held_between_pairs(site, crawl):
    pairs = crawl(site, rank=False).minhashes()
    next(pairs)
    assert not [
        file for file in psutil.Process().open_files() if file.path.startswith(str(Path.cwd()))
    ]
