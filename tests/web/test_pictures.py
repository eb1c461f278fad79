from itertools import combinations

import numpy as np
import pytest

import crawlrank
from crawlrank.storage.database import connect
from crawlrank.storage.queries import overview
from crawlrank.web import charts, link_map, text
from crawlrank.web.placement import assign_places
from crawlrank.web.sections import sections


def test_the_charts_agree_with_sql(shop):
    with connect(shop.path) as db:
        ranked = overview.ranked_pages(db)
    pages = "FROM scores JOIN pages USING (url)"
    by_depth = shop.rows(f"SELECT count(*), sum(pagerank) {pages} GROUP BY depth ORDER BY depth")
    bars = [(bar.pages, bar.rank_share) for bar in charts.depth_bars(ranked)]
    assert np.allclose(bars, by_depth)

    curve = charts.rank_curve(ranked)
    gathered = f"SELECT total(pagerank) {pages} WHERE fetch_order <= "
    for (progress, share), (_, best) in zip(curve.actual, curve.ideal, strict=True):
        [(expected,)] = shop.rows(f"{gathered}{round(progress * curve.requests)}")
        assert share == pytest.approx(expected) and share <= best + 1e-12
    before, after = (shop.rows(f"{gathered}{curve.half_after - n}")[0][0] for n in (1, 0))
    assert before < 0.5 <= after


@pytest.mark.parametrize("seed", range(3))
def test_sections_count_each_page_once(seed):
    chance = np.random.default_rng(seed)
    folders = ["".join(f"{chance.zipf(1.8)}/" for _ in range(n % 4)) for n in range(300)]
    urls = [f"http://a.example/{folder}p{n}" for n, folder in enumerate(folders)]
    crawlrank.load("a.db", links=[(url, urls[chance.integers(300)]) for url in urls])
    database = crawlrank.open("a.db")
    database.rank()
    with connect(database.path) as db:
        _, bars = sections(db, 300, "http://a.example")
    scores = {row["url"]: row["pagerank"] for row in database.top(0)}
    assert 3 < len(bars) < 10 and sum(bar.rank_share for bar in bars) == pytest.approx(1)
    assert all(sum(bar.holds(url) for bar in bars) <= 1 for url in urls)
    for bar in (bar for bar in bars if bar.folder):
        held = [score for url, score in scores.items() if bar.holds(url)]
        assert (bar.pages, bar.rank_share) == (len(held), pytest.approx(sum(held)))


def test_the_map_holds_the_ranked_links_among_its_pages(shop):
    with connect(shop.path) as db:
        drawings = link_map.draw(db, overview.list_pages(db, 31), [], shop.origin)
    links = {(row["source"], row["target"]) for row in shop.sql("SELECT * FROM ranked_links")}
    for drawing in drawings:
        urls = [node.page["url"] for node in drawing.nodes]
        drawn = {(urls[edge.source], urls[edge.target]) for edge in drawing.edges}
        assert drawn == {link for link in links if {*link} <= {*urls}}


@pytest.mark.parametrize("seed", range(10))
def test_no_swap_improves_a_layout(seed):
    chance = np.random.default_rng(seed)
    attraction, places = chance.random((8, 8)) ** 4, chance.random((11, 2))

    def cost(at):
        return (attraction * ((at[:, None] - at[None]) ** 2).sum(axis=2)).sum()

    placed = assign_places(attraction, places)
    assert len({*map(tuple, placed)} & {*map(tuple, places)}) == 8
    for pair in map(list, combinations(range(8), 2)):
        swapped = placed.copy()
        swapped[pair] = placed[pair[::-1]]
        assert cost(swapped) >= cost(placed) - 1e-6


@pytest.mark.parametrize(
    ("share", "expected"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.99999, "99.9%"),
        (0.0996, "10%"),
        (0.000256, "0.026%"),
        (1e-9, "<0.0001%"),
    ],
)
def test_percentages(share, expected):
    assert text.percent(share) == expected


def test_escapes_are_decoded_only_where_that_is_harmless():
    url = "http://a.example/%E8%8C%B6/%2F%20%E2%80%AE/%FF"
    assert text.readable_url(url, "http://a.example") == "/茶/%2F%20%E2%80%AE/%FF"
    assert text.readable_url(url, "http://a.ex").startswith("http://a.example/")
