"""Who the crawler is to a site: its cookies, what a resume keeps, and where a seed may lead."""

import secrets
from http.cookies import SimpleCookie
from urllib.parse import quote

import pytest

from crawlrank import CrawlrankError, UsageError
from tests.cluster.web import rows
from tests.servers import Reply, page, prose, redirect

PATHS = [f"/p{n}" for n in range(12)]
LOGIN = "<title>Sign in</title><form><input type=password></form><a href=/help>Help</a>"


def cookie(request, name):
    return getattr(SimpleCookie(request.headers.get("Cookie", "")).get(name), "value", None)


def setting(value, body="", status=200, **headers):
    return Reply(body, status, {"Set-Cookie": f"{value}; Path=/", **headers})


def in_language(request, name="lang"):
    return page(*PATHS, text=prose((request.path, cookie(request, name) == "de")))


def assert_in_english(db):
    texts = db.column("text")
    assert [texts[path] for path in PATHS] == [prose((path, False)) for path in PATHS]


@pytest.mark.parametrize("home_sets", ["", "lang=en"])
@pytest.mark.parametrize(
    ("path", "switch"),
    [
        ("/?lang=de", setting("lang=de", page())),
        ("/de/", setting("lang=de", page())),
        ("/language/de", setting("lang=de", status=302, Location="/p7")),
        (
            "/de",
            lambda r: (
                page() if cookie(r, "lang") == "de" else setting("lang=de", "", 302, Location="/de")
            ),
        ),
    ],
)
def test_a_language_switch_changes_no_other_page(serve, crawl, path, switch, home_sets):
    home = page(path, *PATHS)
    routes = {"/": setting(home_sets, home) if home_sets else home, path: switch}
    assert_in_english(crawl(serve(routes | dict.fromkeys(PATHS, in_language)), per_host=1))


@pytest.mark.parametrize("keeps_it", ["in the cookie", "on the server"])
@pytest.mark.parametrize("seed", ["", "?page=1"])
def test_pages_lately_seen_are_no_links(serve, crawl, keeps_it, seed):
    sessions = {}

    def route(request):
        key = cookie(request, "id") or secrets.token_hex(8)
        seen = sessions.get(key, []) if keeps_it == "on the server" else key.split("|")[1:]
        sessions[key] = [*seen, request.path]
        key += f"|{request.path}" * (keeps_it == "in the cookie")
        own = ["/"] if request.path in PATHS else PATHS
        return setting(f"id={key}", page(*own, *seen, text=prose(request.path, 20)))

    db = crawl(serve(dict.fromkeys(["/", "/?page=1", *PATHS], route)).url + seed, per_host=1)
    expected = {("/", path) for path in PATHS} | {(path, "/") for path in PATHS}
    assert set(db.rows("SELECT source, target FROM links WHERE source NOT LIKE '%?%'")) == expected


@pytest.mark.parametrize(
    "refusal",
    [Reply(status=403), Reply(status=404), redirect("/"), page(text="Enable cookies"), page()],
)
def test_a_cookie_from_the_home_page_opens_the_site_in_every_run(serve, crawl, refusal):
    inside = lambda r: in_language(r) if cookie(r, "pass") else refusal  # noqa: E731
    routes = {
        "/": setting("pass=1", page("/?lang=de", *PATHS)),
        "/?lang=de": setting("lang=de", page()),
    }
    site = serve(routes | dict.fromkeys(PATHS, inside))
    crawl(site, max_pages=5)
    assert_in_english(crawl())
    assert crawl(refresh=True).summary.changes == {"unchanged": 14}


def test_a_cookie_that_changes_with_every_page_is_followed(serve, crawl):
    handed = []

    def route(request):
        if request.path != "/" and cookie(request, "v") != handed[-1]:
            return Reply(status=403)
        handed.append(secrets.token_hex(4))
        return setting(f"v={handed[-1]}", in_language(request))

    assert_in_english(crawl(serve(dict.fromkeys(["/", *PATHS], route)), per_host=1))


def test_a_link_that_lets_the_visitor_in_is_taken(serve, crawl):
    question = page("/enter", text="Are you 18?")
    routes = dict.fromkeys(
        ["/", *PATHS], lambda r: in_language(r) if cookie(r, "age") else question
    )
    site = serve(routes | {"/enter": setting("age=1", "", 302, Location="/")})
    crawl(site, max_pages=6)
    assert_in_english(crawl())


def test_a_cookie_from_a_folder_opens_its_pages(serve, crawl):
    paths = [f"/shop{path}" for path in PATHS]
    inside = lambda r: page() if cookie(r, "cart") else Reply(status=403)  # noqa: E731
    routes = {"/": page("/shop/"), "/shop/": setting("cart=1", page(*paths))}
    assert crawl(serve(routes | dict.fromkeys(paths, inside))).fetched() >= set(paths)


@pytest.mark.parametrize("guarded", [PATHS, ["/", *PATHS]])
@pytest.mark.parametrize("returns", [True, False])
def test_a_gate_before_many_pages_opens_them_all(serve, crawl, guarded, returns):
    def route(request):
        if request.path.startswith("/consent"):
            return setting("ok=1", "", 302, Location=request.path.partition("=")[2] or "/")
        if request.path in guarded and not cookie(request, "ok"):
            return redirect(f"/consent?to={request.path}" if returns else "/consent")
        return in_language(request)

    db = crawl(serve({"*": route, "/robots.txt": "", "/sitemap.xml": None}))
    assert db.summary.outcome == "done"
    assert_in_english(db)
    assert crawl(refresh=True).summary.changes.keys() == {"unchanged"}


@pytest.mark.parametrize("seed", ["", "enter?key=abc"])
def test_a_login_cookie_from_the_site_keeps_the_crawl_off_links_that_act(serve, crawl, cli, seed):
    home = page("/items/7/delete", "/logout", "/a")
    routes = {"/enter?key=abc": setting("k=1", "", 302, Location="/"), "*": lambda _: page()}
    site = serve(routes | {"/": home if seed else setting("sessionid=1", home)})
    assert crawl(site.url + seed).column("cause")["/logout"] == "action"
    assert "skipped 2 links that may act" in cli("crawl", "site.db", "--delay", 0).err
    assert not {"/items/7/delete", "/logout"} & set(site.paths) and "/a" in site.paths


def test_a_resume_keeps_the_user_agent_and_the_language(serve, crawl):
    site = serve({"/": page("/a"), "/a": page()})
    crawl(site, user_agent="ourbot/1", header="Accept-Language: de", max_pages=1)
    crawl()
    sent = {(r.headers["User-Agent"], r.headers["Accept-Language"]) for r in site.requests}
    assert sent == {("ourbot/1", "de")}
    crawl(refresh=True, header="Accept-Language:")
    assert "Accept-Language" not in site.requests[-1].headers


@pytest.mark.parametrize("login", [{"auth": "a:b"}, {"header": "X-Api-Key: b"}])
def test_a_first_login_without_a_seed_must_name_its_site(serve, crawl, login):
    sites = [serve({"/": page("/a"), "/a": page()}) for _ in range(2)]
    crawl(*sites, max_pages=2)
    with pytest.raises(UsageError, match="which site"):
        crawl(**login)
    crawl(header="Accept-Language: de", max_pages=1)
    crawl(sites[0], **login)
    assert not any(r.headers["Authorization"] or r.headers["X-Api-Key"] for r in sites[1].requests)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/login", LOGIN),
        ("/anmeldung", LOGIN),
        ("/u/anmelden", LOGIN + prose(1, 150)),
        ("/identify?return_to=%2Fwiki", page("/help", text="Your e-mail address")),
        ("/oauth2/authorize?client_id=7", page("/help", text="Your e-mail address")),
        ("/start?weiter={seed}", redirect("/step/1")),
    ],
)
def test_a_seed_that_leads_to_a_login_elsewhere_widens_nothing(serve, crawl, path, body):
    site, provider = serve({"/a": page()}), serve({"*": lambda _: page("/help")})
    path = path.format(seed=quote(site.url, safe=""))
    provider.routes |= {path: body, "/robots.txt": ""}
    home = page("/a", provider.url + "help")
    site.routes["/"] = lambda r: home if r.headers["Cookie"] else redirect(provider.origin + path)
    with pytest.raises(CrawlrankError, match=r"login page.*--header"):
        crawl(site, allow_private=True)
    assert crawl(site, header="Cookie: a=b", allow_private=True).fetched() == {"/", "/a"}
    assert "/help" not in provider.paths
    assert rows("site.db", "SELECT count(*) FROM pages WHERE cause = 'login'") == [(0,)]


def test_a_provider_that_only_sets_a_cookie_is_passed_through(serve, crawl):
    site, provider = serve({"/a": page()}), serve({"/": page()})
    provider.routes["/authorize?client_id=7"] = redirect(site.url + "back")
    away, home = redirect(provider.url + "authorize?client_id=7"), page("/a", provider.url)
    site.routes["/"] = lambda r: home if cookie(r, "k") else away
    site.routes["/back"] = setting("k=1", "", 302, Location="/")
    assert crawl(site, allow_private=True).fetched() == {"/", "/a"}


def test_a_site_that_has_moved_may_have_a_login_box(serve, crawl):
    new = serve({"/": page("/a") + "<input type=password>", "/a": page()})
    old = serve({"/": redirect(f"{new.url}", 301)})
    assert new.url + "a" in crawl(old, allow_private=True).fetched()


def test_a_host_with_and_without_www_has_one_pace(serve, crawl):
    def route(request):
        if request.path.endswith("/robots.txt"):
            return "User-agent: *\nCrawl-delay: 0.2"
        return page(*(f"http://{www}site.test/{n}" for n in range(2) for www in ("", "www.")))

    proxy = serve({"*": route})
    db = crawl("http://site.test/", proxy=proxy.origin, allow_private=True, sitemaps=False)
    assert len(db.fetched()) == 5 and sum(proxy.gaps) > 0.18 * len(proxy.gaps)
