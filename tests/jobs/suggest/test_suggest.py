import json
import random

import networkx as nx
import numpy as np
import pytest

import crawlrank
from crawlrank.analysis.duplicates.shingles import word_hashes, word_spans
from crawlrank.analysis.ranking.derived_graphs import from_edges
from crawlrank.analysis.ranking.gains import Gains
from crawlrank.analysis.text.phrases import Fit, Profile, names_in
from crawlrank.analysis.text.similarity import Comparer, Texts, Weighting
from tests.jobs.planted import NOINDEX
from tests.servers import page, prose, redirect

TEA = "Steep the leaves in a gaiwan, and rinse the leaves before each infusion."


def about(title, words, *hrefs, **parts):
    return page("/", *hrefs, title=f"{title} | Shop", text=f"{words} {prose(title, 20)}", **parts)


def shop():
    naming = f"Try oolong tea. {TEA}"
    routes = {
        "/oolong": about("Oolong tea", f"Oolong tea is rolled. {TEA} {prose(0, 40)}"),
        "/popular": about("Popular", f"We love Oolong Tea! {TEA}"),
        "/quiet": about("Quiet", naming, "/popular", "/shoes0", "/shoes1"),
        "/dead-end": page(title="End", text=f"{naming} {prose(1, 20)}"),
        "/linking": about("Linking", naming, "/old-oolong"),
        "/hidden": about("Hidden", naming, head=NOINDEX),
        "/ghost": about("Page not found", naming),
        "/split": about("Split", "Not oolong. Tea is over."),
        "/aside": about("Aside", f"Each infusion needs care. {prose(2, 200)} Rinse the leaves."),
        "/french": about("French", naming).replace("<html>", "<html lang=fr>"),
        **{f"/shoes{n}": about(f"Shoes {n}", "Lace the boots.", "/popular") for n in range(6)},
    }
    routes = {path: body.replace("<html>", "<html lang=en>") for path, body in routes.items()}
    home = page(*(path for path in routes if path != "/oolong"))
    return routes | {"/": home, "/old-oolong": redirect("/oolong")}


def test_related_pages_by_their_exact_gain(serve, crawl, short):
    db = crawl(serve(shop()))
    stored, rows = db.path.read_bytes(), db.suggest("/old-oolong")
    assert sorted(short(db, rows, "source", "target", "anchor")) == [
        ("/dead-end", "/oolong", "oolong tea"),
        ("/popular", "/oolong", "Oolong Tea"),
        ("/quiet", "/oolong", "oolong tea"),
        ("/split", "/oolong", "oolong"),  # no anchor spans two sentences
    ]
    assert rows == sorted(rows, key=lambda row: -row["gain"])
    assert short(db, db.suggest("/oolong", 1), "source") == [("/popular",)]
    unasked = db.suggest()
    assert ("/popular", "/oolong") in short(db, unasked, "source", "target")
    for row in rows + unasked:
        changes = db.whatif(add=[(row["source"], row["target"])], n=0)
        [change] = [other["change"] for other in changes if other["url"] == row["target"]]
        assert row["gain"] == pytest.approx(change, rel=1e-5) and 0 < row["similarity"] <= 1
    assert not db.suggest("/oolong", min_similarity=0.99)
    assert len(db.suggest("/oolong", min_similarity=0)) > len(rows)
    assert db.path.read_bytes() == stored


def test_without_its_name_a_shared_phrase_carries_the_link(tmp_path):
    texts = {
        "brewing": f"{TEA} A porcelain gaiwan keeps the heat. Warm the porcelain gaiwan first.",
        "cups": "Pour from the porcelain gaiwan into cups, and leave the leaves behind.",
        "boots": "Lace the boots before the walk.",
        "空白": "",
    }
    rows = ({"url": name, "title": name, "text": text} for name, text in texts.items())
    (tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, rows)))
    crawlrank.load("pages.db", pages="pages.jsonl")
    found = crawlrank.open("pages.db").suggest("brewing")
    assert [(row["source"], row["anchor"]) for row in found] == [("cups", "porcelain gaiwan")]


def test_it_needs_a_ranked_page_and_texts(planted, tmp_path, cli):
    assert "not a ranked page" in cli("suggest", planted.path, "/missing").err
    assert cli("suggest", planted.path, "--min-similarity", 2).code == 2
    (tmp_path / "links.tsv").write_text("a\tb\n")
    crawlrank.load("graph.db", links="links.tsv")
    assert "needs the pages' text" in cli("suggest", "graph.db").err


@pytest.mark.parametrize("seed", range(6))
def test_gains_on_graphs_with_weights_self_links_and_dead_ends(seed):
    chance, size = random.Random(seed), 12
    graph = nx.empty_graph(size, nx.DiGraph)
    for _ in range(20):
        graph.add_edge(*chance.choices(range(size), k=2), weight=chance.choice([0.5, 1, 4]))

    def ranks(graph):
        return np.array(list(nx.pagerank(graph, 0.8, tol=1e-14, max_iter=1000).values()))

    sources, targets, weights = map(np.array, zip(*graph.edges(data="weight"), strict=True))
    before = ranks(graph)
    gains = Gains(from_edges(size, sources, targets.astype(np.int32), weights), before, 0.8)
    links = chance.sample(sorted(nx.non_edges(graph)), 5)
    expected = [
        ranks(nx.compose(graph, nx.DiGraph([link])))[link[1]] - before[link[1]] for link in links
    ]
    assert gains.exact(*np.array(links).T) == pytest.approx(expected, abs=1e-8)

    # Beside heavy links a new one is a small change, so the first order is all there is.
    heavy = Gains(from_edges(size, sources, targets.astype(np.int32), weights * 1e3), before, 0.8)
    links = [(source, target) for source, target in links if graph.out_degree(source)]
    estimates = [heavy.estimate(target)[source] for source, target in links]
    assert estimates == pytest.approx(heavy.exact(*np.array(links).T), rel=0.03)


def test_spans_go_with_the_words():
    text = "Straße, naïve_1 日本語x 😀 e\u0301."
    hashes, spans = word_hashes(text.encode()), zip(*word_spans(text), strict=True)
    words = [text[start:end] for start, end in spans]
    assert words == ["Straße", "naïve_1", "日", "本", "語", "x", "e\u0301"]
    assert hashes.tolist() == [word_hashes(word.upper().encode())[0] for word in words]


@pytest.mark.parametrize(
    ("text", "anchor"),
    [
        ("Brew it in a porcelain gaiwan, if you have one.", "porcelain gaiwan"),
        ("It is said that oolong keeps well.", "oolong"),
        ("It is said that oolongs keep well.", "oolongs"),
        ("An example:\n\nif oolong:\n    brew(porcelain gaiwan) = 1;\n\nOolong\n", None),
        ("Options:\n  -o  brew some oolong for each of the guests and exit", None),
        ("To make the tea, all that you priority to do is to run oolong.py twice.", None),
        ("The gaiwan is a word with more senses than one.", None),
        ("This was first put right by Tom Lane, last year.", None),
    ],
)
def test_an_anchor_is_prose_about_the_page(text, anchor):
    own = "Tom Lane warms the porcelain gaiwan. Fill the porcelain gaiwan, says Tom Lane. Gaiwan!"
    weighting = Weighting(Texts([b"the fill says warms", b"other"]), is_whole=False)
    profile = Profile.of(["Oolong"], ["gaiwan"], own, weighting.vector(own.encode()))
    assert profile.anchor_in(text, [], Fit.KEY_WORDS, 0.04) == anchor


def test_an_aside_does_not_cut_a_name_short():
    assert names_in("Standard (Neutral) Format") == ["Standard Format"]
    assert names_in("Mercury (planet)") == ["Mercury (planet)", "Mercury"]


def test_similarities_and_mentions_against_plain_counting():
    chance = random.Random(0)
    pages = [chance.choices("abcdefghij", k=chance.randrange(9)) for _ in range(30)]
    texts = Texts([" ".join(words).encode() for words in pages])
    weighting, targets = Weighting(texts, is_whole=False), ["aab", "bcd"]
    vectors = [weighting.vector(" ".join(target).encode()) for target in targets]
    comparer = Comparer(weighting, vectors, [word_hashes(b"a b")])
    counts = np.array([[words.count(w) for w in "abcdefghij"] for words in [*pages, *targets]])
    weights = np.sqrt(counts) * np.log(31 / (counts[:30] > 0).sum(axis=0))
    weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-9)
    assert comparer.similarities(texts) == pytest.approx(weights[30:] @ weights[:30].T, abs=1e-6)
    having = {at for at, words in enumerate(pages) if "ab" in "".join(words)}
    assert having and set(comparer.mentions(texts)[0]) == having
