"""The report and the live pages in headless Chromium."""

import shutil
from itertools import combinations

import pytest

from tests.web.hostile import IMAGE, SCRIPT

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
BOXES = """texts => texts.map(text => text.getBoundingClientRect()).filter(box => box.width)
    .map(box => [box.left, box.top + 2, box.right, box.bottom - 2])"""


@pytest.fixture(scope="module")  # no longer: Playwright keeps an event loop running in this thread
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def tab(browser):
    tab = browser.new_page()
    tab.set_default_timeout(60_000)
    tab.requests, tab.complaints = [], []
    tab.on("request", lambda request: tab.requests.append(request.url))
    tab.on("console", lambda message: tab.complaints.append(message.text))
    tab.on("pageerror", lambda error: tab.complaints.append(error.message))
    yield tab
    tab.close()


def show_report(tab, db):
    address = db.report("report.html").resolve().as_uri()
    tab.goto(address)
    return address


def click_through(tab, locator):
    with tab.expect_navigation():
        locator.click()


def test_tables_sort_and_unfold_and_the_map_lights_up(tab, shop):
    address = show_report(tab, shop)
    rows, table = tab.locator("#pages tbody tr:visible"), tab.locator("#pages")
    assert rows.count() == 10
    table.get_by_role("button", name="Show 21 more").click()
    inlinks = sorted(shop.column("inlinks", "scores").values())
    for expected in (inlinks[::-1], inlinks):
        table.get_by_role("button", name="Links in").click()
        assert list(map(int, rows.locator("td:nth-child(4)").all_inner_texts())) == expected
    table.get_by_role("button", name="Page", exact=False).first.click()
    assert rows.locator("small").all_inner_texts()[:12] == [f"/cars/{n}" for n in range(12)]

    tab.locator(".map:visible .position").first.hover()
    best = shop.top(1)[0]
    # The map leaves out one of the 31 pages.
    lit = tab.locator(".map:visible path.near").count()
    assert best["inlinks"] + best["outlinks"] - lit in (0, 1)
    assert tab.requests == [address] and not tab.complaints


def test_it_fits_a_phone_a_desktop_and_paper(tab, shop):
    show_report(tab, shop)
    for width, media in ((320, "screen"), (800, "screen"), (1400, "screen"), (690, "print")):
        tab.set_viewport_size({"width": width, "height": 900})
        tab.emulate_media(media=media)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        labels = tab.locator("svg text").evaluate_all(BOXES)
        assert len(labels) > 60 and not [box for box in labels if box[0] < -2 or box[2] > width]
        for a, b in combinations(labels, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    assert tab.locator("button.more:visible").count() == 0


def test_hostile_text_does_nothing(tab, hostile, labelled):
    for db in (hostile, labelled):
        tab.requests.clear()
        assert [show_report(tab, db)] == tab.requests
        assert all(text in tab.inner_text("#pages") for text in (SCRIPT, IMAGE))
        assert not tab.evaluate("window.hacked")
    with hostile.serve(0, background=True) as server:
        tab.goto(server.url.replace("?", "search?q=walrus&"))
        assert all(text in tab.inner_text(".results") for text in (SCRIPT, IMAGE))
        result = tab.locator(".results li", has_text=IMAGE)
        click_through(tab, result.get_by_role("button", name="Relevant", exact=True))
        click_through(tab, tab.locator(".marks a"))
        assert tab.inner_text("h1") == IMAGE and not tab.evaluate("window.hacked")
    assert not tab.complaints


def test_the_policy_would_stop_what_slipped_through(tab, shop, serve):
    spy = serve({})
    intruder = f"{SCRIPT}<img src={spy.url}><link rel=stylesheet href={spy.url}>"
    report = shop.report("report.html").resolve()
    report.write_bytes(report.read_bytes().replace(b"<body>", f"<body>{intruder}".encode()))
    tab.goto(report.as_uri())
    assert not tab.evaluate("window.hacked") and not spy.requests and len(tab.complaints) >= 3


def test_searching_marking_and_clustering(tab, shop, monkeypatch):
    def folders(scope):
        return [path.split("/")[1] for path in scope.locator("p.quiet").all_inner_texts()]

    with shop.serve(0, background=True) as server:
        monkeypatch.setattr("webbrowser.open", tab.goto)
        server.open_browser()
        tab.wait_for_url(server.url)
        click_through(tab, tab.get_by_role("link", name="Search"))
        tab.get_by_label("Query").fill("jaguar")
        click_through(tab, tab.get_by_role("button", name="Search"))
        results = tab.locator(".results")
        assert {*folders(results)[:10]} == {"cars", "cats"}
        assert {*tab.locator("mark").all_inner_texts()} == {"jaguar"}

        for folder, button in (("/cars/", "Irrelevant"), ("/cats/", "Relevant")):
            result = results.locator("li", has_text=folder).first
            click_through(tab, result.get_by_role("button", name=button, exact=True))
        assert folders(results)[:10] == ["cats"] * 10
        for _ in range(2):
            click_through(tab, tab.get_by_role("button", name="Undo").first)
        assert {*folders(results)[:10]} == {"cars", "cats"}

        tab.get_by_label("Clusters", exact=True).select_option("2")
        click_through(tab, tab.get_by_role("button", name="Search"))
        assert sorted(list({*folders(group)}) for group in results.all()) == [["cars"], ["cats"]]
        click_through(tab, results.locator("a").first)
        assert "Where its PageRank comes from" in tab.inner_text("main")
        assert all(url.startswith(server.url.partition("?")[0]) for url in tab.requests[1:])
        assert not tab.complaints and not tab.context.cookies()
