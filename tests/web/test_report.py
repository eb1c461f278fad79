import re
import shutil
from pathlib import Path

import pytest

import crawlrank
from crawlrank.jobs.audit.kinds import KINDS
from crawlrank.storage.database import connect
from crawlrank.web.text import without_secrets
from tests.jobs.planted import FINDINGS, ROUTES
from tests.servers import Reply, page
from tests.web.hostile import IMAGE, SCHEME, SCRIPT, Parsed


def read(db, **options):
    return Parsed(db.report("report.html", **options).read_text(encoding="utf-8"))


def ids(report):
    return [attributes["id"] for _, attributes in report.elements if "id" in attributes]


def test_it_leads_with_what_stops_visitors(shop, cli):
    assert cli("report", shop.path, "-o", "shop.html", "--title", "Our shop").code == 0
    report = Parsed(Path("shop.html").read_text(encoding="utf-8"))
    assert report.words.index("Our shop") < report.words.index("31 links lead visitors to an error")
    assert "Start with /gone, linked from / and 15 other pages" in report.words
    assert [name for name in ids(report) if name in KINDS] == ["broken_link", "deep_page"]
    assert {"sections", "depth", "map", "gathering"} <= {*ids(report)}


def test_every_kind_of_problem_is_shown(serve, crawl):
    report = read(crawl(serve(ROUTES), workers=1))
    kinds = [name for name in ids(report) if name in KINDS]
    assert {*kinds} == {kind for kind, _, _ in FINDINGS}
    assert {*kinds[:4]} == {"broken_link", "invalid_link", "redirect_loop", "soft_404"}
    details = report.words.partition("The problems in detail")[2].partition("The strongest")[0]
    assert all(url in details and (source or "") in details for _, url, source in FINDINGS)


def test_suggestions_come_on_request(shop, labelled):
    best = shop.suggest()[0]
    source, target = (best[end].removeprefix(shop.origin) for end in ("source", "target"))
    assert f"{source} “{best['anchor']}” → {target}" in read(shop, suggest=True).words
    assert "suggestions" not in ids(read(shop))
    assert "needs the pages' text" in read(labelled, suggest=True).words


def test_text_from_pages_stays_text(hostile):
    report = read(hostile, title=SCRIPT, suggest=True)
    report.check_inert()
    assert all(text in report.words for text in (SCRIPT, IMAGE, SCHEME, "{{ 7 * 191 }}"))
    assert all(link.startswith(("#", hostile.origin + "/")) for link in report.links)


def test_imported_labels_are_never_links(labelled):
    report = read(labelled)
    report.check_inert()
    assert report.links == ["#dead_end"] and SCHEME in report.words


def test_no_credential_or_local_path_leaks(hostile):
    html = hostile.report_html()
    assert "access_token=***" in html and "http://***@bad host/" in html
    for private in ("KEY-IN", "LOGIN-IN", "ann:", "private-", ".warc", str(Path.home()) + "/"):
        assert private not in html


def test_long_urls_cannot_make_it_large():
    names = [f"http://a.example/{n}/?" + "&" * 1900 for n in range(400)]
    crawlrank.load("long.db", links=[(names[n], names[n + 200]) for n in range(200)])
    db = crawlrank.open("long.db")
    db.rank()
    assert 1e6 < db.report("long.html").stat().st_size < 5e6


def test_it_says_when_the_crawl_is_partial_unranked_or_stale(serve, crawl):
    site = serve({"/": page("/a", "/b", title="Home"), "/a": page("/"), "/b": page("/a")})
    db = crawl(site, max_pages=1, rank=False, workers=1)
    assert "partial (2 URLs still queued)" in read(db).words and "not ranked yet" in read(db).words
    db.rank()
    assert "not ranked yet" not in read(db).words
    words = read(crawl(site, rank=False, workers=1)).words
    assert "out of date" in words and "partial" not in words and "crawl before" not in words

    db.rank()
    site.routes["/b"] = Reply(status=404)
    words = read(crawl(site, refresh=True, workers=1)).words
    assert "Since the crawl before Gone: 1" in words and "/b Gone: 200 → 404" in words


def test_a_seed_that_failed(serve):
    with pytest.raises(crawlrank.CrawlrankError):
        crawlrank.crawl("a.db", (site := serve({})).url, delay=0, workers=1)
    assert f"could not start from {site.url} (HTTP 404)" in read(crawlrank.open("a.db")).words


def test_an_empty_database():
    with connect(Path("empty.db"), create=True):
        pass
    assert "No page has been fetched" in read(crawlrank.open("empty.db")).words


def test_the_database_is_left_alone(shop, cli):
    for name in ("a.db", "b.db"):
        shutil.copy(shop.path, name)
    before = Path("a.db").read_bytes()
    for target in ("a.db", "a.db-wal", "b.db"):
        result = cli("report", "a.db", "-o", target)
        assert result.code == 2 and "belongs to a database" in result.err
    assert cli("report", "a.db").code == 0
    assert Path("a.db").read_bytes() == Path("b.db").read_bytes() == before
    assert sorted(file.name for file in Path().iterdir()) == ["a.db", "b.db", "report.html"]
    assert cli("report", "a.db", "-o", "-").out == Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("target", ["no/folder.html", "."])
def test_a_file_that_cannot_be_written(shop, cli, target):
    result = cli("report", shop.path, "-o", target)
    assert result.code == 1 and result.err.startswith(f"error: cannot write {target}")


@pytest.mark.parametrize(
    "start",
    [
        *("/?accessToken=", "/?a=1&sessionid=", "/?key=", "/?auth=", "/?sig=", "/#access_token="),
        *("/?next=%2Fx%3Ftoken%3D", "/?u=%253Fa%253D1%2526apiKey%253D", "/?X-Amz-Signature="),
        *("to /a;jsessionid=", "PHPSESSID=", "/?ASPSESSIONIDQQ=", "/?userKey="),
    ],
)
def test_secrets_are_masked(start):
    assert without_secrets(f"{start}HUSH&page=2") == f"{start}***&page=2"


def test_other_parameters_are_kept():
    text = "sorted(key=len) at /?monkey=1&author=ann&design=2&keyword=tea"
    assert without_secrets(text) == text


def test_pages_that_share_a_title_stand_together(serve, crawl):
    titles = {"/a1": "A", "/b1": "B", "/a2": "A", "/b2": "B"}
    paths = list(titles)  # each has more rank than the next
    routes = {path: page("/", *paths[:at], title=titles[path]) for at, path in enumerate(paths)}
    html = crawl(serve({"/": page(*paths), **routes})).report_html()
    assert re.findall(r"have the title: (\w)", html) == list("AABB")


def test_a_crawl_that_fetched_nothing_imported_nothing(serve, crawl):
    site = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /", type="text/plain")})
    with pytest.raises(crawlrank.CrawlrankError):
        crawl(site)
    html = crawlrank.open("site.db").report_html()
    assert "No page has been fetched" in html and "imported" not in html
