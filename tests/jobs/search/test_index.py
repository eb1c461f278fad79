import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import crawlrank
from crawlrank.storage.results import search_index
from tests.servers import Reply, page, prose, redirect


def test_the_index_follows_a_crawl_and_its_refresh(serve, crawl):
    routes = {
        "/": page("/a", "/copy", "/hidden", "/gone", "/print", "/missing")
        + '<a href="/old">zeppelin</a><a href="/a" rel=nofollow>x</a><a href="/f.pdf">brochure</a>',
        "/a": page(text="walrus " + prose(1)),
        "/copy": page(text="walrus " + prose(1)),
        "/print": page(text="walrus", head='<link rel=canonical href="/a">'),
        "/hidden": page(text="walrus secret", head="<meta name=robots content=noindex>"),
        "/missing": Reply(page(text="walrus"), 404),
        "/gone": page(text="dodo bird"),
        "/old": redirect("/new"),
        "/new": page(text="airship"),
        "/f.pdf": Reply(b"%PDF", type="application/pdf"),
    }
    site = serve(routes)
    db = crawl(site)

    def found(query):
        return {row["url"].removeprefix(site.origin) for row in db.search(query)}

    assert (found("walrus"), found("zeppelin"), found("brochure")) == ({"/a"}, {"/new"}, {"/f.pdf"})
    assert found('"dodo bird"') == {"/gone"}
    del routes["/gone"]
    routes["/new"] = page(text="balloon")
    crawl(site, refresh=True, rank=False)
    assert found('"dodo bird"') == found("dodo") == found("airship") == set()
    assert found('"balloon"') == found("zeppelin") == {"/new"}


def test_updates_give_what_a_new_index_gives(corpus, tmp_path):
    chance, words, pages = random.Random(0), prose(0, 12).split(), {}
    for _ in range(5):
        some = {f"p{chance.randrange(30)}": " ".join(chance.choices(words, k=9)) for _ in range(9)}
        pages |= some
        db = corpus(some)
        db.index()
    queries = [*words, *(f'"{first} {second}"' for first, second in zip(words, words[1:]))]  # noqa: B905, RUF007
    updated = [db.search(query, 0, model="bm25-plain") for query in queries]
    db.path.unlink()
    db = corpus(pages)
    assert any(updated[-11:]) and updated == [db.search(q, 0, model="bm25-plain") for q in queries]


def test_pages_in_several_blocks_and_searches_at_once(corpus):
    crawlrank.load("corpus.db", links=[(n, n + 1) for n in range(search_index.BLOCK + 5)])
    db = corpus({"1": "near tea", "late": "far tea"})
    with ThreadPoolExecutor(4) as pool:
        assert list(map(set, pool.map(db.urls, ["tea"] * 4))) == [{"1", "late"}] * 4


def test_an_interrupted_update_goes_on(corpus, monkeypatch):
    db = corpus({"a": "green tea"})
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(search_index, "write_block", lambda *_: 1 / 0)
        db.index()
    assert db.urls("tea") == db.urls('"green tea"') == ["a"]
    with closing(sqlite3.connect(db.path)) as file:
        assert file.execute("SELECT count(*) FROM search_index('tea')").fetchone() == (1,)


def test_a_graph_without_text_says_so(cli):
    crawlrank.load("graph.db", links=[(1, 2)])
    result = cli("search", "graph.db", "tea")
    assert result.code == 1 and "holds no text" in result.err


def test_a_plain_search_imports_neither_numba_nor_scipy(corpus):
    corpus({"a": "green tea", "b": "black tea"})
    script = (
        "import sys, crawlrank; assert crawlrank.open('corpus.db').search('green tea');"
        "sys.exit(bool({'numba', 'scipy'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_anchor_of_a_nofollow_link_is_not_indexed(serve, crawl):
    comment = page() + '<footer><a href="/a" rel=ugc>casino</a></footer>'
    home = page("/comments") + '<footer><a href="/a">walrus</a></footer>'
    db = crawl(serve({"/": home, "/comments": comment, "/a": page()}))
    assert [row["url"] for row in db.search("walrus")] == [db.origin + "/a"]
    assert not db.search("casino")
