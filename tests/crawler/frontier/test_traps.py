import calendar
import datetime
import itertools
import random
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.servers import page, prose, redirect

SAFETY_NET = {"max_pages": 8000, "per_host": 8, "rank": False}


def traps(db):
    return [row["name"] for row in db.status() if row["section"] == "trap"]


def with_real_pages(route, entrance):
    real = {f"/real/{n}": page(f"/real/{n + 1}") for n in range(30)}
    return {
        "/": page(entrance, "/real/0"),
        **real,
        "/robots.txt": "",
        "/real/30": page(),
        "*": route,
    }


def assert_escaped(db, most_pages):
    assert db.summary.outcome == "done"
    assert db.summary.pages < most_pages
    assert "/real/30" in db.fetched()
    assert traps(db)


@pytest.mark.parametrize("hrefs", [["more/"], ["more/", "less/", "other/"]])
@pytest.mark.parametrize("echoes", [False, True])
def test_repeating_paths(serve, crawl, hrefs, echoes):
    route = lambda r: page(*hrefs, text=f"Help is on its way {r.path if echoes else ''}")  # noqa: E731
    assert_escaped(crawl(serve(with_real_pages(route, "/help/")), **SAFETY_NET), 400)


def test_growing_queries(serve, crawl):
    route = lambda r: page(f"{r.path}&a=1", f"{r.path}&b=2", text="Nothing found")  # noqa: E731
    assert_escaped(crawl(serve(with_real_pages(route, "/find?q=x")), **SAFETY_NET), 400)


@pytest.mark.parametrize("form", ["/events/{}/{:02}", "/index.php?year={}&month={}"])
def test_a_calendar(serve, crawl, form):
    months = {form.format(n // 12, n % 12 + 1): n for n in range(12_000, 36_000)}
    paths = {n: path for path, n in months.items()}

    def route(request):
        n = months[request.path]
        grid = calendar.month(n // 12, n % 12 + 1)
        return page(paths[n - 1], paths[n + 1], text=grid + "No events", title=grid.split("\n")[0])

    site = serve(with_real_pages(route, paths[24_300]))
    assert_escaped(crawl(site, sitemaps=False, **SAFETY_NET), 500)


def test_a_trap_stays_closed_until_it_is_allowed(serve, crawl):
    site = serve(with_real_pages(lambda _: page("more/", text="Help"), "/help/"))
    crawl(site, **SAFETY_NET)
    assert crawl(**SAFETY_NET).summary.pages == 0
    db = crawl(allow_trap="/help/*", max_pages=50)
    assert (db.summary.pages, traps(db)) == (50, [])


def test_sitemap_urls_are_never_traps(serve, crawl):
    listed = "".join(f"<url><loc>/same?id={n}&amp;x</loc></url>" for n in range(400))
    site = serve(
        {"/sitemap.xml": f"<urlset>{listed}</urlset>", "/": page(), "*": page("/", text="Same")}
    )
    assert len(crawl(site, **SAFETY_NET).fetched()) == 401


@pytest.mark.parametrize("name", ["PHPSESSID", "zx"])
def test_a_session_id_in_every_link(serve, crawl, name):
    def route(request):
        n = int(urlsplit(request.path).path[1:] or 0)
        targets = [f"/{t % 60}?{name}={secrets.token_hex(8)}" for t in (n + 1, 2 * n, 0, 1, 2)]
        return page(*targets, text=prose(n))

    db = crawl(serve({"*": route, "/robots.txt": "", "/sitemap.xml": ""}), **SAFETY_NET)
    assert {url.partition("?")[0] for url in db.fetched()} == {"/", *(f"/{n}" for n in range(60))}
    assert db.summary.pages < 100


def test_a_site_that_insists_on_its_session_id(serve, crawl):
    route = lambda r: page() if "?" in r.path else redirect(r.path + "?PHPSESSID=1")  # noqa: E731
    assert crawl(serve({"*": route, "/robots.txt": ""})).fetched() == {"/"}


def test_random_ids_of_real_pages_are_kept(serve, crawl):
    urls = [f"/{kind}?id={secrets.token_hex(8)}" for kind in "abcd" for _ in range(10)]
    assert len(crawl(serve({"/": page(*urls), "*": lambda _: page()})).fetched()) == 41


@pytest.mark.parametrize("text", [prose, "Items {0}0 to {0}9".format, "Page {}".format])
def test_a_long_real_series_is_crawled_whole(serve, crawl, text):
    size = 5000 if text is prose else 600

    def route(request):
        n = int(request.path.partition("=")[2] or 1)
        head = '<link rel=canonical href="/">' * (text is prose)  # a common mistake
        return page(f"/?page={min(n + 1, size)}", text=text(n), head=head)

    db = crawl(serve({"*": route, "/robots.txt": ""}), sitemaps=False, **SAFETY_NET)
    assert (len(db.fetched()), traps(db)) == (size, [])


def test_look_alike_listings_that_lead_to_real_pages_are_followed(serve, crawl):
    def route(request):
        n = int(request.path.rpartition("=")[2])
        return page(f"/list?by=date&p={min(n + 1, 599)}", f"/item/{n}", text="Our products")

    site = serve({f"/item/{n}": page() for n in range(600)} | {"*": route, "/robots.txt": ""})
    db = crawl(site.url + "list?by=date&p=0", sitemaps=False, **SAFETY_NET)
    assert len(db.fetched()) == 1200


def test_a_shops_filters(serve, crawl):
    products = {f"/product/{n}": page() for n in range(40)}
    names = {url: prose(url, 3) for url in products}

    def listing(request):
        chosen = dict(parse_qsl(urlsplit(request.path).query))
        filters = itertools.product("abcdefgh", "123")
        more = [f"/shop?{urlencode(chosen | {k: v})}" for k, v in filters if k not in chosen]
        shown = random.Random(request.path).sample(list(products), 10) if chosen else products
        text = " ".join(names[url] for url in shown)
        return page(*shown, *more, text=text, head='<link rel=canonical href="/shop">')

    site = serve({"*": listing, "/robots.txt": "", "/sitemap.xml": "", **products})
    db = crawl(site.url + "shop", **SAFETY_NET | {"per_host": 2})
    assert (db.summary.outcome, bool(traps(db))) == ("done", True)
    assert db.summary.pages < 800
    assert max(map(site.paths.index, products)) < 40 + 24 + 5


def _day(n):
    return datetime.date(2020, 1, 1) + datetime.timedelta(n)


@pytest.mark.parametrize(
    ("path", "text", "is_trap"),
    [
        (lambda n: f"/events?offset={n}", lambda n: f"No events on {_day(n):%A %d %B %Y}", True),
        (lambda n: f"/cal/{_day(n)}", lambda n: f"Nothing. Generated in 0.0{n * 7} seconds", True),
        (lambda n: f"/weather/{_day(n)}", lambda n: f"High {n * 7 % 31} low {n % 29}", False),
        (lambda n: f"/photo/{n}", lambda n: f"<img src=/{n * 7}.jpg>", False),
    ],
)
def test_what_counts_as_new_content(serve, crawl, path, text, is_trap):
    site = serve({path(n): page(path(n + 1), text=text(n)) for n in range(600)})
    for _ in range(3):  # short runs add up
        db = crawl(site.origin + path(0), max_pages=210, rank=False)
    assert (len(db.fetched()) < 300, len(db.fetched()) == 600) == (is_trap, not is_trap)
