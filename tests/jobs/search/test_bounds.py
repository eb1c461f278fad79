import random

import pytest

from crawlrank import UsageError
from tests.bounded import run_bounded
from tests.servers import prose


def test_a_long_phrase_must_be_there_whole(corpus):
    words = prose(1, 300).split()
    swapped = [*words[:200], words[201], words[200], *words[202:]]
    db = corpus(
        {
            "whole": f"before {' '.join(words)} after",
            "titled": {"title": " ".join(words[:40]), "text": " ".join(words[40:])},
            "swapped": " ".join(swapped),
        }
    )
    assert db.urls(f'"{" ".join(words)}"') == ["whole"]
    assert len(db.urls(f'"{" ".join(words[:40])}"')) == 3
    assert db.urls(f'"{" ".join(words[:40])} unknown"') == []
    assert set(db.urls(f'{words[0]} -"{" ".join(words)}"')) == {"titled", "swapped"}


def test_long_queries_stay_within_bounds(corpus):
    corpus({"a": "x " * 60_000, "b": "x y " * 9, "c": prose(2, 15_000), "d": "茶" * 40_000}).index()
    code = """
        import crawlrank
        from pathlib import Path


        db = crawlrank.open("corpus.db")
        words = db.sql("SELECT text FROM pages WHERE url = 'c'")[0]["text"]
        queries = {
            f'"{"x " * 50_000}"': "a",
            f'y -"{"x " * 50_000}"': "b",
            '"x y" ' * 17_000: "b",
            f'"{words}"': "c",
            words: "c",
            "-".join(words.split()): "c",
            f'"{"茶" * 33_000}"': "d",
        }
        for query, url in queries.items():
            assert [row["url"] for row in db.search(query)] == [url]
        Path("queries").write_text("".join(f"{n}\\t{query}\\n" for n, query in enumerate(queries)))
        Path("qrels").write_text("0 0 a 1\\n3 0 c 1\\n")
        assert db.eval("queries", "qrels")
    """
    run_bounded(code, megabytes=300)


def test_the_limits_of_a_query_are_named(corpus):
    db = corpus({"a": "tea"})
    with pytest.raises(UsageError, match="1,000,000 characters"):
        db.search("tea " * 300_000)
    with pytest.raises(UsageError, match="1,000 phrases"):
        db.search("tea" + "".join(f" -no{n}" for n in range(1001)))


@pytest.mark.parametrize("changed", [40, 6])
def test_the_file_stops_growing_though_pages_keep_changing(corpus, changed):
    chance, sizes = random.Random(3), []
    pages = {f"p{n}": prose(n, 150) for n in range(40)}
    for round_ in range(14):
        pages |= {url: prose((url, round_), 150) for url in chance.sample(list(pages), changed)}
        db = corpus(pages)
        db.index()
        sizes.append(db.path.stat().st_size)
    assert sizes[-1] < 1.1 * sizes[5]
    for url, text in pages.items():
        assert db.urls(f'"{text[:20]}"') == db.urls(text[:20], model="tfidf")[:1] == [url]
