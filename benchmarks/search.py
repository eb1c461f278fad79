"""Search: its quality beside bm25s, what links, feedback and clusters add, and its speed."""

import json
import random
import statistics
import time
from collections import Counter, defaultdict

import bm25s
import ir_measures
import numpy as np
from Stemmer import Stemmer

import crawlrank
from benchmarks.inputs import judged
from benchmarks.inputs.graphs import DATA
from benchmarks.inputs.sites import crawled, fresh_file
from benchmarks.processes import CRAWLRANK, measure
from crawlrank.analysis.search.query import parse
from crawlrank.jobs.search.index import open_index
from crawlrank.jobs.search.options import Options
from crawlrank.jobs.search.results import rank_pages
from crawlrank.storage.queries.search_sources import read_titles

MEASURES = (ir_measures.AP, ir_measures.nDCG @ 10)


def imported(name, pages):
    file = fresh_file(f"search-{name}.jsonl")
    with file.open("w") as lines:
        lines.writelines(json.dumps(page) + "\n" for page in pages)
    crawlrank.load(path := fresh_file(f"search-{name}.db"), pages=file)
    file.unlink()
    return crawlrank.open(path)


def peer(pages):
    """bm25s with its defaults, English stop words and the Snowball stemmer."""
    options = {"stopwords": "en", "stemmer": Stemmer("english"), "show_progress": False}
    retriever = bm25s.BM25()
    texts = [f"{page['title']} {page['text']}" for page in pages]
    retriever.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(query, n=1000):
        tokens = bm25s.tokenize(query, return_ids=False, **options)
        found, scores = retriever.retrieve(tokens, k=n, show_progress=False)
        return [pages[at]["url"] for at, score in zip(found[0], scores[0], strict=True) if score]

    return search


def urls(db, query, n=1000, **options):
    """What `search` lists, without making a thousand snippets."""
    with open_index(db.path) as index:
        pages = rank_pages(index, parse(query), Options(**options)).pages[:n]
        return [url for url, _ in read_titles(index.db, pages.tolist())]


def scored(rankings, relevant):
    run = {str(q): {url: -rank for rank, url in enumerate(r)} for q, r in enumerate(rankings)}
    qrels = {str(q): dict.fromkeys(each, 1) for q, each in enumerate(relevant) if each}
    values = ir_measures.calc_aggregate(MEASURES, qrels, run)
    return [values[name] for name in MEASURES]


def quality():
    print("AP and nDCG@10: bm25s, bm25-plain, the default")
    for name, load in {
        "cacm": lambda: judged.public("cacm"),
        "cranfield": lambda: judged.public("cranfield"),
        "wikispeedia": judged.wikispeedia,
        "book-index": lambda: judged.book_index(crawled("postgresql")),
    }.items():
        collection = load()
        db, (queries, relevant) = imported(name, collection.pages), zip(*collection.judged)  # noqa: B905
        runs = [list(map(peer(collection.pages), queries))]
        runs += [[urls(db, q, model=model) for q in queries] for model in ("bm25-plain", "bm25")]
        figures = [scored(run, relevant) for run in runs]
        cells = "   ".join(f"{ap:.3f} {ndcg:.3f}" for ap, ndcg in figures)
        print(f"{name:12} {cells}   AP {figures[2][0] / figures[0][0] - 1:+.1%}")
        if name in ("cacm", "cranfield"):
            feedback(db, queries, relevant, runs[2])
            db.rank()
            ap, ndcg = scored([urls(db, query) for query in queries], relevant)
            print(f"  after `rank` has taken out near-duplicates: {ap:.3f} {ndcg:.3f}")


def feedback(db, queries, relevant, rankings):
    before, after, remaining = [], [], []
    for query, wanted, ranking in zip(queries, relevant, rankings, strict=True):
        seen = set(ranking[:10])
        again = urls(db, query, relevant=[*seen & wanted], irrelevant=[*seen - wanted])
        before.append(ranking[10:])
        after.append([url for url in again if url not in seen])
        remaining.append(wanted - seen)
    figures = (scored(run, remaining)[0] for run in (before, after))
    print(
        "  AP beyond the first ten, before and after marking those: {:.3f} {:.3f}".format(*figures)
    )


def names():
    print("the defining page is first: bm25-plain without links, with them; the default likewise")
    for site in ("openjdk", "python"):
        db, asked = crawled(site), judged.definitions(site)

        def share(db=db, asked=asked, **options):
            firsts = ((urls(db, name, 1, **options), paths) for name, paths in asked)
            return np.mean([any(url.split("/", 3)[3] in p for url in found) for found, p in firsts])

        shares = (share(model=m, link_weight=w) for m in ("bm25-plain", "bm25") for w in (0, None))
        print(f"{site:12}", *(f"{value:.1%}" for value in shares))


def clusters():
    db, topics = imported("wikispeedia", judged.wikispeedia_pages()), defaultdict(list)
    for line in (DATA / "graphs/wikispeedia-topics.tsv").read_text().splitlines()[1:]:
        topics[line.split("\t")[1]].append(line.split("\t")[0])
    queries = "power field revolution light king war sea star plant language church energy game"
    print("purity of 5 clusters of 50 results, and that of the same clusters with shuffled members")
    for linkage in ("single", "average", "complete"):
        purities, chance = [], random.Random(0)
        for query in queries.split():
            rows = db.search(query, 50, clusters=5, linkage=linkage)
            groups, kinds = [r["cluster"] for r in rows], [topics[r["url"]] for r in rows]
            by_chance = [purity(groups, chance.sample(kinds, len(kinds))) for _ in range(50)]
            purities.append((purity(groups, kinds), np.mean(by_chance)))
        print("{:12} {:.3f} {:.3f}".format(linkage, *np.mean(purities, axis=0)))


def purity(groups, kinds):
    counts = defaultdict(Counter)
    for group, topics in zip(groups, kinds, strict=True):
        counts[group].update(topics)
    return sum(max(each.values(), default=0) for each in counts.values()) / len(groups)


def speed():
    small, chance = crawled("openjdk", fresh=True), random.Random(0)
    pages = small.sql("SELECT url, title, text FROM pages WHERE text != ''")
    queries = []
    for number in range(300):  # words as often as the text has them, so mostly common ones
        words = chance.choice(pages)["text"].split()
        start = chance.randrange(len(words))
        queries.append(" ".join(words[start : start + 1 + number % 3]))

    def remixed():
        for copy in range(10):
            for page in pages:
                own, other = page["text"], chance.choice(pages)["text"]
                text = own[: len(own) // 2] + other[len(other) // 2 :]
                yield page | {"url": f"{page['url']}?{copy}", "text": text}

    print("pages, indexing s, API median and 95th percentile in ms, whole process s")
    for db in (small, imported("tenfold", remixed())):
        indexing = timed(db.index)
        times = sorted(timed(db.search, query) * 1000 for query in queries)
        commands = ([*CRAWLRANK, "search", db.path, "--", query] for query in queries[:15])
        process = statistics.median(measure(command, None).seconds for command in commands)
        print(f"{db.index():8,} {indexing:6.1f} {times[150]:6.1f} {times[285]:6.1f} {process:6.2f}")
    started, search = time.perf_counter(), peer(pages)
    indexing = time.perf_counter() - started
    median = statistics.median(timed(search, query, 10) * 1000 for query in queries)
    print(f"bm25s on the smaller, in memory, without snippets: {indexing:.1f} s, {median:.1f} ms")


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def main(*parts):
    for part in (quality, names, clusters, speed):
        if part in (quality, clusters) and not DATA.is_dir():
            print(f"skipped {part.__name__}: there is no {DATA}")
        elif not parts or part.__name__ in parts:
            part()
