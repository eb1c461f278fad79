"""Public test cases, through the product's own code. docs/web.md names the differences."""

import gzip
import json
import re

import pytest

from crawlrank.config.settings import DEFAULTS
from crawlrank.crawler.extract.extractor import Extractor, Response
from crawlrank.crawler.hosts.robots import parse_robots
from crawlrank.crawler.hosts.sitemaps import SitemapReader
from crawlrank.crawler.urls import try_resolve


def test_whatwg_urls(public_data):
    cases = json.loads((public_data / "formats/url/urltestdata.json").read_text())
    checked = 0
    for case in cases:
        if isinstance(case, dict) and not re.search("[\ud800-\udfff]", case["input"]):
            is_web = case.get("protocol") in ("http:", "https:")
            expected = None
            if is_web:
                query = "?" + case["search"][1:] if "?" in case["href"].partition("#")[0] else ""
                expected = f"{case['protocol']}//{case['host']}{case['pathname']}{query}"
            assert try_resolve(case["base"] or "about:blank", case["input"]) == expected, case
            checked += is_web
    assert checked > 200


def test_html5lib_encodings(public_data):
    extractor, wrong, count = Extractor(DEFAULTS), [], 0
    probe = b"\xe9\xb1\xa4\xc1\xe0\xe1"
    for file in sorted((public_data / "formats/encoding").glob("*.dat")):
        for body, label in re.findall(rb"(?s)#data\n(.*?)\n#encoding\n(\S+)", file.read_bytes()):
            if label.lower() == b"windows-1252" and not re.search(rb"(?i)8859-1\b|1252", body):
                continue  # nothing is declared, so the bytes decide, as they do in Firefox
            bom = b"\xef\xbb\xbf" * body.startswith(b"\xef\xbb\xbf")
            marked = bom + b"<title>" + probe + b"</title>" + body[len(bom) :]
            title = extractor.read(Response("http://h/", 200, {}), marked).document.title
            count += 1
            if title != probe.decode(label.decode(), "replace"):
                wrong.append((body[:100], label, title))
    assert count > 40
    assert [b"<s" in body or b"charset='utf-8'" in body for body, *_ in wrong] == [True] * 4


def test_crawler_commons_robots(public_data):
    folder = public_data / "formats/robots"
    expected = json.loads((folder / "expected.json").read_text())

    def parse(file, agent="crawlrank"):
        return parse_robots((folder / file).read_bytes(), "http://h/robots.txt", agent)

    differing = {
        (case["file"], case["url"])
        for case in expected["allow_cases"]
        if parse(case["file"], case["agent"]).allows(case["url"]) != case["allowed"]
    }
    assert differing == {
        ("robots-with-utf16be-bom.txt", "http://www.domain.com/profile"),
        ("robots-with-utf16le-bom.txt", "http://www.domain.com/profile"),
        ("precedence-of-rules.txt", "http://domain.com/"),
    }
    for file, count in expected["sitemap_counts"].items():
        assert len(parse(file).sitemaps) == count
    for case in expected["crawl_delay_seconds"]:
        assert parse(case["file"], case["agent"]).delay == (case["delay"] or 0)


@pytest.mark.parametrize("piece", [1, 1 << 20])
def test_crawler_commons_sitemaps(public_data, piece):
    folder = public_data / "formats/sitemaps"
    for file, expected in json.loads((folder / "expected.json").read_text()).items():
        data = (folder / file).read_bytes()
        data = gzip.decompress(data) if file.endswith(".gz") else data
        reader = SitemapReader("https://www.example.com/index.php?feed/rss")
        for start in range(0, len(data), piece):
            reader.feed(data[start : start + piece])
        listing = reader.finish()
        found = listing.sitemaps if expected["is_index"] else listing.pages
        count = expected["count"] - (file == "feed.rss")  # one item has a guid and no link
        assert (len(found), listing.problem) == (count, None), file
