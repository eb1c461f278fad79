"""On Wikispeedia: how well half of a topic, as the teleport set, finds the other half."""

import random
from collections import defaultdict

import numpy as np

import crawlrank
from benchmarks.inputs.graphs import DATA
from benchmarks.inputs.sites import fresh_file


def average_precision(scores, wanted):
    hits = np.array([url in wanted for url in sorted(scores, key=scores.get, reverse=True)])
    return (hits.cumsum() / np.arange(1, len(hits) + 1))[hits].mean()


def main():
    if not DATA.is_dir():
        print(f"skipped: there is no {DATA}")
        return
    path = fresh_file("wikispeedia.db")
    crawlrank.load(path, links=DATA / "graphs/wikispeedia-links.tsv.gz")
    db, members, chance = crawlrank.open(path), defaultdict(list), random.Random(0)
    known = {row["url"] for row in db.sql("SELECT url FROM pages")}
    for line in (DATA / "graphs/wikispeedia-topics.tsv").read_text().splitlines()[1:]:
        topic, url = line.split("\t")
        members[topic] += [url] * (url in known)
    given = {topic: set(chance.sample(urls, len(urls) // 2)) for topic, urls in members.items()}
    for topic, urls in given.items():
        db.topic_add(topic, urls)
    db.rank()
    plain, results = {row["url"]: row["pagerank"] for row in db.top(0)}, []
    for topic, urls in given.items():
        rows = [row for row in db.top(0, topic=topic) if row["url"] not in urls]
        lift = {row["url"]: row["score"] / plain[row["url"]] for row in rows}
        rankings = (lift, {url: plain[url] for url in lift})
        results.append([average_precision(r, set(members[topic]) - urls) for r in rankings])
        print(f"{topic:26} lift {results[-1][0]:.3f}   PageRank {results[-1][1]:.3f}")
    print("{:26} lift {:.3f}   PageRank {:.3f}".format("mean", *np.mean(results, axis=0)))
