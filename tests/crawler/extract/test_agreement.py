"""The scanner against an independent tree walk, and its two ways of reading against each other."""

import random
import tarfile
from itertools import islice

import pytest
from w3lib.encoding import html_to_unicode

from crawlrank.config.settings import Settings
from crawlrank.crawler.extract.extractor import Extractor, Response
from crawlrank.crawler.extract.html.scanner import Scanner
from crawlrank.storage.codes import LinkFlag
from tests.crawler.extract import reference
from tests.crawler.extract.fuzz import random_document

RESPONSE = Response("http://h/dir/page", 200, {"content-type": ["text/html; charset=utf-8"]})


@pytest.fixture(scope="module")
def extractor():
    return Extractor(Settings(keep_param=("*",)))


def check(extractor, markup, name):
    visit, expected = (
        extractor.read(RESPONSE, markup.encode()),
        reference.read(markup, RESPONSE.url),
    )
    document, links = visit.document, expected.pop("links")
    assert expected == {
        "text": document.text.decode(),
        "h1": document.h1,
        "title": document.title,
        "description": document.description,
        "lang": document.lang,
        "canonical": visit.canonical,
        "hreflangs": document.hreflangs,
        "noindex": visit.noindex,
        "login_form": document.login_form,
    }, name
    targets = document.targets.decode().split()
    assert sorted(targets) == sorted(links), name
    anchors = document.anchors.split("\n") if targets else []
    for target, anchor, flags in zip(targets, anchors, document.link_flags, strict=True):
        best_anchors, followed, in_content = links[target]
        assert anchor in best_anchors, name
        assert flags == followed * LinkFlag.FOLLOWED | in_content * LinkFlag.IN_CONTENT, name


@pytest.mark.parametrize("seed", range(4))
def test_random_documents_are_read_as_by_a_tree_walk(extractor, seed):
    chance = random.Random(seed)
    for _ in range(1200):
        markup = random_document(chance)
        check(extractor, markup, markup)


def test_real_pages_are_read_as_by_a_tree_walk(extractor, public_data):
    archives = sorted(public_data.glob("extraction/*/html*.tar.xz"))
    if not archives:
        pytest.skip("the pages are absent")
    for path in archives:
        with tarfile.open(path) as archive:  # only its start, since unpacking is slow
            pages = [(page.name, archive.extractfile(page).read()) for page in islice(archive, 50)]
        for name, body in random.Random(0).sample(pages, 8):
            check(extractor, html_to_unicode(None, body)[1], name)


@pytest.mark.parametrize("seed", range(4))
def test_reading_directly_agrees_with_lexbor(seed):
    chance, scanner, direct = random.Random(seed), Scanner("crawlrank", None), 0
    for _ in range(8000):
        markup = random_document(chance)
        if (scan := scanner.directly(markup)) is not None:
            direct += 1
            assert scan == scanner.through_lexbor(markup), markup
    assert direct > 1500
