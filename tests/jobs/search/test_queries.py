import json
import random

import pytest

from crawlrank.analysis.search.snippets import matches, snippet
from crawlrank.analysis.text import terms

PAGES = {
    "run": "She was running shoes through the Café Müller.",
    "shoe": "A shoe for every run.",
    "cpp": "Templates in C++ and foo-bar.",
    "c": "Pointers in C.",
    "who": "The Who",
    "tokyo": "東京都の天気は晴れです。",
    "kyoto": "京都には猫がいる。",
    "beijing": "我们在北京学习Python编程",
    "haus": {"text": "Die alten Häuser an der Straße.", "lang": "de-AT"},
    "pt": {"text": "As informações", "lang": "pt"},
    "fr": {"text": "La version installée", "lang": "fr"},
    "http://h/ru-RU/a": "Настройка брандмауэра",
    "venv": "Type python -m venv",
    "hindi": "हिन्दी भाषा",
}


def test_what_a_query_finds(corpus):
    db = corpus(PAGES)
    for query, found in {
        "runs": "run shoe",
        "CAFE muller": "run",
        "\uff43afé": "run",
        '"running shoe"': "run",
        "“shoe for every”": "shoe",
        '"shoe every"': "",
        "shoe -cafe": "shoe",
        'shoe -"for every"': "run",
        "-shoe": "",
        "foo-bar": "cpp",
        "--templates": "cpp",
        "C++": "cpp",
        "c": "c",
        "the who": "who run",
        "the pointer": "c",
        'pointers "': "c",
        'is it true that there is some "shoe pointer" to be had for it': "c run shoe",
        "東京": "tokyo",
        "京都": "tokyo kyoto",
        "猫": "kyoto",
        "学习": "beijing",
        "python": "beijing venv",
        "брандмауэр": "http://h/ru-RU/a",
        "-m venv": "venv",
        "informação installé": "pt fr",
        "informacoes": "pt",
        '5" x 7" shoe': "run shoe",
        '"天気は晴れ"': "tokyo",
        "haus strasse": "haus",
        "भाषा": "hindi",
        "भ": "",
    }.items():
        assert set(db.urls(query)) == set(found.split()), query
    assert db.urls("run", match="sh*") == ["shoe"]


def test_any_text_is_a_query(corpus):
    db, chance = corpus(PAGES), random.Random(0)
    pieces = [
        *"\"'-*():^+#\\%_=\0\n \u0301\ud800",
        " AND ",
        "NEAR",
        "shoe",
        "京",
        "c",
        "title:",
        "ß",
    ]
    for _ in range(200):
        query = "".join(chance.choices(pieces, k=chance.randrange(9)))
        assert set(db.urls(query, model=chance.choice(["bm25", "tfidf"]))) <= PAGES.keys()


def test_chunks_hold_the_words_of_their_text():
    chance = random.Random(0)
    for _ in range(2000):
        text = "".join(chance.choices([*"abS +#'._-é京の\u2019\xad\u2014", "++", "'s"], k=10))
        in_chunks = [word for chunk in terms.chunks(text) for word in terms.words(chunk.decode())]
        assert in_chunks == terms.words(text), text


def test_the_command_takes_minus_words_and_pages(corpus, cli):
    db = corpus({f"p{n}": f"tea {'new' * (n % 2)} " + "x " * n for n in range(1100)})
    listed = json.loads(cli("search", db.path, "tea", "-new", "-n3", "--json").out)
    assert list(listed[0]) == ["url", "title", "score", "snippet"]
    assert len(listed) == 3 and all(int(row["url"][1:]) % 2 == 0 for row in listed)
    every = db.urls("tea", n=0)
    assert len(every) == 1000 and db.urls("tea", offset=995) == every[995:]
    for wrong in (
        ["--modle", "x"],
        ["--link-weight", "2"],
        ["--offset", "-1"],
        ["--clusters", "0"],
    ):
        assert cli("search", db.path, "tea", *wrong).code == 2


def test_a_snippet_shows_the_words_together():
    text = (
        "Tea is fine. "
        + "Filler goes here. " * 900
        + "Then green téas\n\nare steeped. "
        + "More " * 99
    )
    shown = snippet(text, ["green", "tea"], None)
    assert shown.startswith("Then green téas are steeped.") and shown.endswith("More…")
    assert [shown[start:end] for start, end in matches(shown, "tea steep -green")] == [
        "téas",
        "steeped",
    ]


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [("学习Python编程", "python 编程", ["Python", "编程"]), ("steam team tea", "tea", ["tea"])],
)
def test_matches_are_whole_words(text, query, marked):
    assert [text[start:end] for start, end in matches(text, query)] == marked
