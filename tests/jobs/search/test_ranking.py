import random

import pytest

import crawlrank
from tests.servers import prose

CARS = "engine wheels speed luxury sedan dealer motor drive".split()  # noqa: SIM905
CATS = "jungle prey spotted predator habitat feline hunt cubs".split()  # noqa: SIM905


def about(words, seed):
    return " ".join(random.Random(seed).choices(words, k=20)) + " " + prose(seed, 10)


@pytest.fixture
def jaguars(corpus):
    pages, links = {"home": "welcome"}, []
    for name, words in (("car", CARS), ("cat", CATS)):
        for n in range(6):
            pages[f"{name}{n}"] = "jaguar " + about(words, f"{name}{n}")
            links += [(f"{name}{n}", f"{name}{(n + step) % 6}") for step in (1, 2)]
            links += [(f"{name}{n}", "home"), ("home", f"{name}{n}")]
    return corpus(pages, links)


def kinds(urls):
    return {url[:3] for url in urls}


def test_the_tfidf_cosine_of_the_textbook(corpus):
    db = corpus({"one": "aa bb cc cc", "two": "bb dd", "three": "cc"})
    for query, url in (("cc", "one"), ("aa bb cc cc", "three")):
        scores = {row["url"]: row["score"] for row in db.search(query, model="tfidf")}
        assert scores[url] == pytest.approx(0.569, abs=5e-4)


@pytest.mark.parametrize("title", ["widgets", "widgets cheap widgets best widgets"])
def test_links_beat_stuffing_and_the_footer_does_not_take_over(corpus, title):
    pages = {f"p{n}": prose(n) for n in range(40)}
    links = [(url, "privacy") for url in pages] + [("p0", url) for url in pages]
    links += [(f"p{n}", "real") for n in range(4)] + [("real", "p0"), ("privacy", "p0")]
    pages["real"] = {"title": "Our widgets guide", "text": "How widgets work. " + prose("real")}
    pages["spam"] = {"title": title, "text": "widgets " * 200}
    pages["privacy"] = {"title": "Privacy", "text": "If you buy widgets. " + prose("privacy")}
    db = corpus(pages, links)
    assert db.urls("widgets")[0] == "real"
    assert db.urls("widgets", link_weight=0, model="bm25-plain")[0] == "spam"
    assert db.urls("widgets", link_weight=1) == ["privacy", "real", "spam"]


def test_the_footer_loses_to_the_least_linked_page(corpus):
    pages = {f"post{n}": prose(n, 100) for n in range(60)}
    links = [(f"archive{n % 3}", f"post{n}") for n in range(60)]
    links += [("home", f"archive{n}") for n in range(3)]
    links += [(url, hub) for url in pages for hub in ("home", "privacy")]
    pages["post7"] = {"title": "How to brew oolong", "text": "Brew oolong hot. " + prose(7, 100)}
    pages["privacy"] = "We sell oolong. " + prose("privacy", 100)
    assert corpus(pages, links).urls("oolong") == ["post7", "privacy"]


def test_words_together_and_definitions_rank_higher(corpus):
    db = corpus(
        {
            "apart": f"green {prose(1, 20)} tea {prose(2, 20)}",
            "together": f"{prose(3, 20)} green tea {prose(4, 20)}",
            "mentions": f"Use a Kettle for it, any Kettle. {prose(5, 30)}",
            "defines": f"{prose(6, 30)}.\n\nclass pots.Kettle(size)\n\nIt boils the water.",
        }
    )
    assert db.urls("green tea") == ["together", "apart"]
    assert db.urls("Kettle") == ["defines", "mentions"]
    assert db.urls("Kettle", model="bm25-plain") == ["mentions", "defines"]


def test_topics_steer_an_ambiguous_query(jaguars, caplog):
    with pytest.raises(crawlrank.CrawlrankError, match="needs topics"):
        jaguars.search("jaguar", topic="auto")
    assert jaguars.topic_add("cars", query="engine sedan", n=3) == 3
    jaguars.topic_add("cats", match="cat*")
    with pytest.raises(crawlrank.CrawlrankError, match="no scores yet"):
        jaguars.search("jaguar", topic="cats")
    jaguars.rank()
    assert kinds(jaguars.urls("jaguar", topic="cars", n=5)) == {"car"}
    assert kinds(jaguars.urls("jaguar", topic="cats", n=5)) == {"cat"}
    assert kinds(jaguars.urls("jaguar prey", topic="auto", link_weight=1, n=6)) == {"cat"}
    assert kinds(jaguars.urls("jaguar motor", topic="auto", link_weight=1, n=6)) == {"car"}


@pytest.mark.parametrize("model", ["bm25", "tfidf"])
def test_marks_rerank(jaguars, model):
    liked = jaguars.urls("jaguar", relevant="cat1", n=0, model=model)
    assert liked[0] == "cat1" and kinds(liked[:6]) == {"cat"}
    disliked = jaguars.urls("jaguar", irrelevant=["cat1", "cat4"], n=0, model=model)
    assert set(disliked[-2:]) == {"cat1", "cat4"} and kinds(disliked[:3]) == {"car"}
    with pytest.raises(crawlrank.UsageError, match="both"):
        jaguars.search("jaguar", relevant="cat1", irrelevant="cat1")


def test_marks_follow_links_where_the_texts_say_nothing(corpus):
    db = corpus({url: f"tea {prose(url)}" for url in "abcde"}, [("a", "e"), ("b", "c")])
    assert db.urls("tea", relevant="a", link_weight=0)[:2] == ["a", "e"]


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
def test_clusters_part_the_senses(jaguars, linkage):
    rows = jaguars.search("jaguar", clusters=2, linkage=linkage)
    assert [row["cluster"] for row in rows] == [1] * 6 + [2] * 6
    for group in (rows[:6], rows[6:]):
        (kind,) = kinds(row["url"] for row in group)
        assert set(group[0]["label"].split(", ")) < set(CARS if kind == "car" else CATS)
    assert len({row["cluster"] for row in jaguars.search("jaguar", clusters=99)}) == 12
    assert jaguars.search("welcome", clusters=3)[0]["cluster"] == 1
    assert jaguars.search("absent", clusters=3).columns[-1] == "label"


def test_hits_finds_an_authority_without_the_words_and_not_the_menu(corpus):
    pages = {f"p{n}": prose(n) for n in range(40)}
    pages |= {f"fan{n}": "jaguar " + prose(-n) for n in range(5)}
    pages |= {"list": "jaguar links", "maker": "we build cars", "menu": "home", "all": "index"}
    links = [(url, "menu") for url in pages if url != "menu"] + [("all", url) for url in pages]
    links += [(f"fan{n}", "maker") for n in range(5)] + [("list", "maker"), ("list", "fan0")]
    db = corpus(pages, links)
    assert db.top(1, by="authority")[0]["url"] == "menu"
    assert db.hits("jaguar")[0]["url"] == "maker"
    assert db.hits("jaguar", by="hub")[0]["url"] != "all"
    assert "all" not in {row["url"] for row in db.hits("jaguar", n=0, inlinks=0)}
    assert db.hits("absent") == []
