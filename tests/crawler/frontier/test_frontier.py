import random
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from crawlrank.crawler.frontier.frontier import FOLLOWED, TOTAL_CASH, Frontier
from crawlrank.crawler.frontier.visited import VisitedSet
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl.batch import Batch
from crawlrank.storage.database import connect
from tests.servers import page, random_site, redirect


def test_visited_set_agrees_with_a_dict():
    chance, visited, ids = random.Random(0), VisitedSet(), {}
    for _ in range(300):
        urls = [b"%d" % chance.randrange(20_000) for _ in range(chance.randrange(200))]
        assert visited.add(urls).tolist() == [ids.setdefault(url, len(ids) + 1) for url in urls]


@pytest.mark.parametrize("seed", range(10))
def test_the_richest_page_comes_next_and_cash_is_conserved(seed):
    chance, frontier, queued = random.Random(seed), Frontier("opic"), set()

    def discover(count, depth):
        pages = frontier.identify({b"%d" % chance.randrange(400): 0 for _ in range(count)})
        new = pages[frontier.state[pages] == State.NEW]
        frontier.reach(pages, FOLLOWED * len(pages), Flag.FOLLOWED, depth, 0)
        frontier.host[new] = 1
        frontier.set_state(new, State.QUEUED)
        frontier.push(new)
        queued.update(new.tolist())
        return pages

    frontier.fund(discover(20, 0))
    while queued:
        rows = frontier.rows
        best = min(queued, key=lambda p: (-rows["priority"][p], rows["depth"][p], p))
        assert rows["cash"][best] == pytest.approx(rows["cash"][list(queued)].max())
        assert frontier.pop(1) == best
        queued.remove(best)
        frontier.set_state(best, chance.choice([State.FETCHED] * 5 + [State.FAILED, State.ROBOTS]))
        targets = discover(chance.randrange(9), chance.randrange(1, 5))
        flags = bytes(chance.choices([0, 1, 1, 1], k=len(targets)))
        frontier.visit(best, targets, flags, chance.choice([0, 85, 85, 100]))
        assert frontier.rows["cash"].min() >= 0 <= frontier.virtual_cash
        assert int(frontier.rows["cash"].sum()) + frontier.virtual_cash == TOTAL_CASH


@pytest.mark.parametrize("seed", range(3))
def test_cash_is_conserved_in_the_file_through_redirects_failures_and_resumes(serve, crawl, seed):
    site = serve(random_site(seed, 120) | {"/robots.txt": "User-agent: *\nDisallow: /p7"})
    for settings in [{"max_pages": 17}] * 4 + [{}, {"refresh": True, "max_pages": 30}, {}]:
        db = crawl(site, rank=False, **settings)
        with closing(sqlite3.connect("site.db")) as file:
            stored = "SELECT sum(cash) + (SELECT value FROM meta WHERE key = 'opic_virtual_cash')"
            assert file.execute(f"{stored} FROM frontier").fetchone() == (TOTAL_CASH,)
        assert sum(db.column("opic").values()) == pytest.approx(1)


def test_the_cash_moves_as_designed(serve, crawl):
    db = crawl(serve({"/": page("/a", "/b"), "/a": redirect("/c"), "/c": page()}), per_host=1)
    virtual, cash, history = 0.0, {"/": 1.0}, {}
    order = db.column("fetch_order")
    for k, url in enumerate(sorted(order, key=order.get), 1):
        history[url] = cash.pop(url) + virtual / (k + 1)
        shares = {"/": {"/a": 0.425, "/b": 0.425}, "/a": {"/c": 1.0}}.get(url, {})
        cash |= {target: share * history[url] for target, share in shares.items()}
        virtual = 1 - sum(cash.values())
    total = sum(history.values())
    assert db.column("opic") == pytest.approx({url: h / total for url, h in history.items()})


TREE = {
    "/": page("/a", "/b", "/c"),
    "/a": page("/a1", "/a2", "/z"),
    "/b": page("/z"),
    "/a1": page("/a11"),
    "*": lambda _: page(),
}


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("bfs", "/ /a /b /c /a1 /a2 /z /a11"),
        ("dfs", "/ /a /a1 /a11 /a2 /z /b /c"),
        ("opic", "/ /a /b /z /c /a1 /a11 /a2"),
    ],
)
def test_orders(serve, crawl, order, expected):
    site = serve(TREE)
    crawl(site, order=order, per_host=1)
    assert " ".join(site.paths) == expected


@pytest.mark.parametrize("max_depth", [None, 3])
def test_order_does_not_change_what_is_found(serve, crawl, max_depth):
    site = serve(random_site(5, 200, links=3))
    results = []
    for order in ("bfs", "dfs", "opic", "pagerank"):
        db = crawl(site, db=f"{order}.db", order=order, max_depth=max_depth, rank=False)
        results.append(db.rows("SELECT url, state, status, depth FROM pages ORDER BY url"))
    assert len(results[0]) > 50
    assert all(result == results[0] for result in results)


def test_pagerank_order_gathers_more_than_breadth_first(serve, crawl):
    chance = np.random.default_rng(0)
    popular = chance.permutation(300)
    routes = {
        f"/{n}": page(
            *(f"/{t}" for t in [*chance.integers(300, size=8), *popular[chance.zipf(1.3, 3) % 300]])
        )
        for n in range(300)
    }
    seed = serve(routes).url + "0"
    scores = crawl(seed).column("pagerank", "scores")
    gathered = {
        order: sum(
            map(scores.get, crawl(seed, db=order, order=order, max_pages=60, per_host=1).fetched())
        )
        for order in ("bfs", "pagerank")
    }
    assert gathered["pagerank"] > gathered["bfs"]


def test_cash_survives_in_the_journal(monkeypatch):
    monkeypatch.setattr("crawlrank.crawler.frontier.frontier._JOURNAL_FROM", 0)
    monkeypatch.setattr("crawlrank.crawler.frontier.frontier._JOURNAL_ENTRIES", 3)
    chance, frontier, batch = random.Random(0), Frontier("opic"), Batch()
    pages = frontier.identify(b"%d" % number for number in range(50))
    batch.urls = {number + 1: (str(number), 0) for number in range(50)}
    frontier.set_state(pages, State.QUEUED)
    entries = set()
    with connect(Path("site.db"), create=True) as db:
        for round_ in range(60):
            frontier.visit(
                chance.choice(pages), pages[chance.sample(range(50), 5)], FOLLOWED * 5, 85
            )
            frontier.save(batch, may_journal=True)
            batch.write(db)
            batch, resumed = Batch(), Frontier("opic")
            resumed.load(db)
            assert resumed.rows["cash"].tolist() == frontier.rows["cash"].tolist()
            entries.add(db.execute("SELECT count(*) FROM cash_journal").fetchone()[0])
            frontier = frontier if round_ % 7 else resumed
    assert {0, 1, 3} <= entries
