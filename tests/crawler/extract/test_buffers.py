"""The inputs that fill each buffer most. Under `make test-bounds`, an overrun raises IndexError."""

import random
from html.entities import html5

import numpy as np
import pytest

from crawlrank.crawler.extract.html import vocabulary
from crawlrank.crawler.extract.html.controls import CACHED_CLASSES
from crawlrank.crawler.extract.html.paths import join_plain
from crawlrank.crawler.extract.html.scanner import Scanner
from crawlrank.crawler.extract.html.tokens import find, read_name
from tests.crawler.extract.fuzz import random_document

BODY = "<html><body>"
MANY = 2000
TAGS, ATTRIBUTES = (
    sorted({w for table, _, words in vocabulary.WORDS if table == kind for w in words.split()})
    for kind in (vocabulary.TAG, vocabulary.ATTRIBUTE)
)


@pytest.fixture
def scanner(monkeypatch):
    """Its buffers are sized for each page, where the usual ones would hide an overrun."""
    monkeypatch.setattr("crawlrank.crawler.extract.html.scanner._USUAL_PAGE", 0)
    return Scanner("crawlrank", None)


@pytest.fixture(params=["scan", "through_lexbor"])
def scan(request, scanner):
    return lambda markup: getattr(scanner, request.param)(BODY + markup)


def as_if_repaired(scanner, markup):
    """The pass then gives up on nothing but a tag without an end."""
    return scanner._read(markup, repaired=True, selected=False)


def test_the_deepest_stack(scan):
    assert scan("<q>" * MANY + "deep").text == b"deep"


def test_the_most_links(scanner):
    assert as_if_repaired(scanner, "<a href>" * MANY).hrefs == b"\0"


def test_the_most_metadata(scan):
    assert len(scan("<base>" * MANY).metadata) == MANY + 1


@pytest.mark.parametrize("count", [1, 2, 3, 4, 255, 256, 257])
def test_distinct_links_leave_a_free_slot(scan, count):
    found = scan("".join(f"<a href={n} title=t{n}>{n}</a>" for n in range(count)))
    assert found.anchors.split("\n") == found.hrefs.decode().split("\0")[:-1]
    assert found.hints == [(n, b"t%d" % n) for n in range(count)]


def test_no_known_tag_or_attribute_needs_more_room(scanner):
    for tag in TAGS:
        for attribute in ["", *(f" {name}" for name in ATTRIBUTES)]:
            assert as_if_repaired(scanner, f"<{tag}{attribute}>" * 50)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("x", "x"),
        ("😀", "😀"),
        ("&", "&"),
        ('"', '"'),
        ("&#0;", "\ufffd"),
        ("&#x10FFFD;", "\U0010fffd"),
        ("&#128", "€"),
        ("&nGt;", "\u226b\u20d2"),
    ],
)
def test_the_longest_text_and_values(scan, written, read):
    many, expected = written * MANY, (read * MANY).encode()
    found = scan(f"<h1><a href=x>{many}")
    assert found.text == found.h1.encode() == expected
    assert found.anchors.encode() == expected[:300]
    assert scan(f"<a href='{many}'>").hrefs == expected + b"\0"
    assert scan(f"<img src='{many}'>").images == expected + b"\0"
    assert scan(f"<a href><img alt='{many}'>").anchors.encode() == expected[:300]
    assert scan(f"<a href title='{many}'>x").hints == [(0, expected)]
    assert scan(f"<title>{many}").metadata[-1].text.encode() == expected


def test_nul_grows_to_three_bytes(scan):
    nuls, replaced = "\0" * MANY, "\ufffd" * MANY
    assert scan(f"<a href={nuls}>").hrefs.decode() == replaced + "\0"
    assert scan(f"<title>{nuls}").metadata[-1].text == replaced


def test_every_entity(scan):
    for name, text in html5.items():
        assert scan(f"<img src='{f'&{name}' * 20}'>").images.decode() == text * 20 + "\0"


@pytest.mark.parametrize(
    ("unit", "line"), [("x<p>", "x\n\n"), ("x\n\n", "x\n\n"), ("x<br>\r", "x\n\n"), ("x\t", "x\t")]
)
def test_the_most_breaks(scan, unit, line):
    assert scan("<pre>" + unit * MANY).text.decode() == (line * MANY).rstrip()


def test_nested_links_do_not_share_an_anchor(scan):
    opened = "".join(f"<a href={n}><object>" for n in range(200))
    found = scan(f"{opened}<img alt={'y' * MANY}>{'x' * MANY}")
    assert found.anchors == "\n" * 199 + "x" * 300


def test_an_unclosed_link_that_lexbor_copies(scanner):
    found = scanner.scan(f"<p><a href={'h' * 500} title={'t' * 500}>x" + "<p>x" * 199)
    assert (found.anchors, found.hints) == ("x", [(0, b"t" * 500)] * 200)


def test_classes_of_every_length(scan):
    classes = ["btn".ljust(length) for length in range(CACHED_CLASSES + 3)] * 2
    found = scan("".join(f"<a href={n} class='{c}'></a>" for n, c in enumerate(classes)))
    assert sum(bool(flags & vocabulary.BUTTON_LIKE) for flags in found.link_flags) == len(classes)


def test_an_attribute_with_the_key_of_a_tag(scan):
    def key(name, table):
        return read_name(np.frombuffer(f"{name}>".encode(), np.uint8), 0, table, ord(">"))[0]

    name = "bgraswxopwnfcuhqfvuhnusyavpp"
    assert key(name, vocabulary.ATTRIBUTE) == key("td", vocabulary.TAG)
    assert scan(f"<p {name}=1>text").text == b"text"


EVERY_SYNTAX = (
    "<!doctype html><html lang=x><head><title>é&amp;</title><meta name=robots content='none'>"
    "<script><!--<script></script>--></script><style>a</style></head><body><!-- a --!><!--><?p?>"
    "</><pre>\r\n\xa0&#x41;&#65;&eacute;</pre><svg><title>t</title><![CDATA[x]]><use href='#a'/>"
    "</svg><h1>😀</h1><a href = \"a&b=c#d\" class='b&#116;n' data-confirm=y data-method=get>"
    "<img src=a/b alt=c></a>"
)


def test_every_part_of_a_page_cut_at_every_position(scanner):
    starts = [at for at, character in enumerate(EVERY_SYNTAX) if character in "<&"]
    for start in starts:
        for end in range(start, len(EVERY_SYNTAX) + 1):
            part = EVERY_SYNTAX[start:end]
            as_if_repaired(scanner, part)
            markup = f"{BODY}x{part}" if start else part
            if found := scanner.directly(markup):
                assert found.text == scanner.through_lexbor(markup).text, markup


@pytest.mark.parametrize("seed", range(2))
def test_damaged_documents(scanner, seed):
    chance = random.Random(seed)
    for _ in range(4000):
        characters = list(random_document(chance))
        for _ in range(chance.randrange(6)):
            at = chance.randrange(len(characters) + 1)
            inserted = chance.choice([*"<>/=&#;'\"!-\0 ", f"<{chance.choice(TAGS)}>"])
            characters[at : at + chance.randrange(3)] = inserted
        markup = "".join(characters)
        as_if_repaired(scanner, markup.replace("\0", ""))
        found = scanner.scan(markup)
        assert found.hrefs.count(0) == len(found.link_flags), markup
        assert found.anchors.count("\n") == max(len(found.link_flags) - 1, 0), markup


def test_the_vector_search_reads_nothing_past_the_source():
    """No bounds check sees its reads, so what it looks for is put just behind the source."""
    for size in range(1, 70):
        source = np.frombuffer(b"x" * (size - 1) + b">" + b"<" * 32, np.uint8)[:size]
        assert {find(source, start, ord("<")) for start in range(size)} == {size - 1}


@pytest.mark.parametrize("href", [b"", b"a", b".", b"..", b"../", b"../..", b"/"])
def test_the_longest_joined_urls(href):
    base = b"http://h/" + b"d/" * 100
    assert join_plain(base, (href + b"\0") * MANY) == b"\n".join(
        [join_plain(base, href + b"\0")] * MANY
    )


def test_hrefs_must_be_ended():
    with pytest.raises(ValueError, match="not ended"):
        join_plain(b"http://h/", b"a\0b")
