import pytest

from crawlrank import UsageError
from crawlrank.config.globs import url_matcher
from crawlrank.crawler.fetch.addresses import endpoint, is_public, may_connect
from crawlrank.crawler.frontier.scope import Scope
from crawlrank.crawler.urls import ParameterFilter, parse_typed


@pytest.mark.parametrize(
    ("typed", "url", "login"),
    [
        ("example.org", "https://example.org/", None),
        (" Example.org:8080/A#b ", "https://example.org:8080/A", None),
        ("localhost:8000", "https://localhost:8000/", None),
        ("//example.org/a", "https://example.org/a", None),
        ("HTTP://bücher.example", "http://xn--bcher-kva.example/", None),
        ("http://me:p%40ss@example.org/@x", "http://example.org/@x", "me:p@ss"),
        ("me:secret@example.org", "https://example.org/", "me:secret"),
    ],
)
def test_typed_urls(typed, url, login):
    assert parse_typed(typed) == (url, login)


@pytest.mark.parametrize("typed", ["", "ftp://u:secret@x/", "http://", "a b", "./a.html", "/tmp/x"])
def test_bad_typed_urls(typed):
    with pytest.raises(UsageError, match="not a valid") as error:
        parse_typed(typed)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("/p?b=%2f&utm_source=x&a=+&&c", "/p?b=%2f&a=+&&c"),
        ("/p?UTM_medium=x&gclid=1", "/p"),
        ("/p?", "/p?"),
        ("/p;jsessionid=AB12?x", "/p?x"),
        ("/p?sid=12&sessionid=7", "/p?sid=12&sessionid=7"),
        ("/p?sid=" + "a1" * 16, "/p"),
        ("/p?sort=1&f%5Ba%5D=2&sorted=3", "/p?sorted=3"),
        ("/p?fbclid=1", "/p?fbclid=1"),
    ],
)
def test_dropping_parameters(given, kept):
    assert ParameterFilter(("sort", "f[*"), ("fbclid",))("http://h" + given) == "http://h" + kept


@pytest.mark.parametrize(
    ("kind", "inside", "outside"),
    [
        ("site", "http://a.co.uk/x https://www.a.co.uk/", "https://b.a.co.uk/ http://a.co.uk:81/"),
        ("domain", "http://b.a.co.uk/ http://a.co.uk:81/", "https://b.co.uk/ https://xa.co.uk/"),
        ("path", "http://a.co.uk/docs https://a.co.uk/docs/a?b", "https://a.co.uk/docs2/"),
    ],
)
def test_scope(kind, inside, outside):
    scope = Scope(kind)
    scope.add_seed("https://www.a.co.uk/docs/index.html")
    assert all(url in scope for url in inside.split())
    assert not any(url in scope for url in outside.split())


@pytest.mark.parametrize(
    ("glob", "matches"),
    [
        *[
            (glob, True)
            for glob in ("*/blog/*", "/blog/*", "h.org/blog*", "*?*", "*[a]*", "*café*")
        ],
        *[(glob, False) for glob in ("/blog", "/caf*", "*/BLOG/*", "/blo?/*", "org/*")],
    ],
)
def test_globs(glob, matches):
    assert bool(url_matcher([glob])("https://h.org/blog/caf%C3%A9?f[a]=1")) == matches


_PRIVATE = (
    "127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1 "
    "192.0.0.8 ::1 :: fe80::1 fc00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 "
    "2002:a00:1::"
)


def test_address_rules_without_connecting():
    assert [address for address in _PRIVATE.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.215.14", "2606:4700::1", "64:ff9b::808:808"]))
    trusted = {endpoint("10.0.0.1", 443)}
    assert may_connect(endpoint("::ffff:10.0.0.1", 80), trusted)
    assert not may_connect(endpoint("10.0.0.1", 22), trusted)


@pytest.mark.parametrize("seed", ["/docs", "/docs/", "/docs/index.html", "/docs?from=/a/b"])
def test_the_path_scope_is_a_whole_folder_however_the_seed_names_it(seed):
    scope = Scope("path")
    scope.add_seed("http://h" + seed)
    paths = ["/", "/docs", "/docs/a", "/docs2", "/docs-old/a", "/docs.html"]
    assert [path for path in paths if "http://h" + path in scope] == ["/docs", "/docs/a"]
