from pathlib import Path

import pytest

import crawlrank
from crawlrank import CrawlrankError
from tests.edge_lists import load


def test_an_imported_url_can_be_named_by_its_path():
    crawlrank.load("graph.db", links=[("http://a.test/x", "http://a.test/y")])
    assert crawlrank.open("graph.db").topic_add("t", "/y") == 1


def test_topic_files():
    db = load("a,b\nb,c\n")
    Path("topics.csv").write_text("Topics\nURL;Topic\na;One\nb;one\ngone;One\nc*;Two\n")
    assert db.topic_import("topics.csv") == {"One": 2, "Two": 1}
    Path("topics.csv").write_text("Three,a\nFour,gone\n")
    with pytest.raises(CrawlrankError, match="'Four' matches no page"):
        db.topic_import("topics.csv")
    assert len(db.topic_list()) == 2


def test_a_topic_keeps_its_first_spelling():
    db = load("a,b\nb,c\n")
    Path("topics.csv").write_text("Thé vert,a\nThé\xa0vert,b\nthe\u0301 vert,c\n")
    assert db.topic_import("topics.csv") == {"Thé vert": 3}
