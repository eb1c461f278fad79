"""A site owner's commands: against wget and a new crawl, at finding hidden links, and for time."""

import gzip
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy import sparse

import crawlrank
from benchmarks.correctness import crawl, rows
from benchmarks.inputs.graphs import DATA
from benchmarks.inputs.sites import fresh_file, require, serve_folder, serve_site, site_folder
from benchmarks.processes import CRAWLRANK, measure

_TARGETS, _SHOWN = 200, 10


def broken_links():
    for name in ("python", "postgresql"):
        with serve_site(name) as seed, tempfile.TemporaryDirectory() as folder:
            found = crawl(name, seed).audit("broken_link")
            wget = [require("wget", "wget"), "--spider", "-r", "--follow-tags=a", "--no-proxy"]
            log = subprocess.run(
                [*wget, "-nv", seed], cwd=folder, capture_output=True, text=True, env={"LANG": "C"}
            )
        _, _, listed = log.stderr.rpartition("\nFound ")
        theirs, ours = set(re.findall(r"(?m)^http\S+", listed)), {row["url"] for row in found}
        print(
            f"{name}: wget reports {len(theirs)} broken URLs, audit {len(ours)} in {len(found)}"
            f" links; {len(theirs ^ ours)} differ"
        )


def exactness():
    """Edits a copy of the PostgreSQL manual, and crawls it again."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(site_folder("postgresql"), Path(folder) / "site"))
        Path(folder).chmod(0o755)
        with serve_folder(root) as base:
            db = crawl("whatif-before", base + "index.html")
            predicted = db.whatif(
                add=[("/tutorial.html", "/sql-vacuum.html")],
                remove=[("/index.html", "/admin.html")],
                drop="/sql-merge.html",
                n=0,
            )
            for name, old, new in (
                ("tutorial.html", "</body>", '<a href="sql-vacuum.html"></a></body>'),
                ("index.html", 'href="admin.html"', ""),
            ):
                (root / name).write_text((root / name).read_text().replace(old, new))
            (root / "sql-merge.html").unlink()
            actual = dict(
                rows(crawl("whatif-after", base + "index.html"), "SELECT url, pagerank FROM scores")
            )
    error = sum(abs(row["after"] - actual.get(row["url"], 0)) for row in predicted)
    moved = sum(abs(row["change"]) for row in predicted)
    print(f"postgresql: whatif moves {moved:.1e} of rank, and is {error:.1e} (L1) from a new crawl")
    suggested, errors = [*db.suggest(), *db.suggest("/sql-vacuum.html")], []
    for row in suggested:
        changes = db.whatif(add=[(row["source"], row["target"])], n=0)
        (change,) = (other["change"] for other in changes if other["url"] == row["target"])
        errors.append(abs(row["gain"] / change - 1))
    print(f"  {len(errors)} gains from suggest differ from whatif by at most {max(errors):.1e}")


def _baselines(db, pages, links):
    """Each gives a score to every page, as a source for the target."""
    numbers = {page["url"]: number for number, page in enumerate(pages)}
    pairs = np.array([[numbers[url] for url in link] for link in links]).T
    linked = sparse.csr_array((np.ones(len(links)), pairs), (len(pages),) * 2)
    near = (linked + linked.T).sign()
    ranks = dict(rows(db, "SELECT url, pagerank FROM scores"))
    pagerank = np.array([ranks.get(page["url"], 0) for page in pages])
    texts, terms = [page["text"].lower() for page in pages], {}
    counts = [
        (number, terms.setdefault(word, len(terms)), 1 + np.log(count))
        for number, text in enumerate(texts)
        for word, count in Counter(re.findall(r"\w+", text)).items()
    ]
    row, column, weight = map(np.array, zip(*counts, strict=True))
    weight *= np.log(len(pages) / np.bincount(column))[column]
    vectors = sparse.csr_array((weight / np.sqrt(np.bincount(row, weight**2))[row], (row, column)))

    def cosine(target):
        return vectors @ vectors[[target]].toarray()[0]

    def has_title(target):
        title = pages[target]["title"].lower()
        return np.array([title in text for text in texts])

    return numbers, {
        "highest PageRank": lambda _: pagerank,
        "most common neighbours": lambda target: near @ near[[target]].toarray()[0],
        "most similar text": cosine,
        "has the title, by PageRank": lambda target: has_title(target) * pagerank,
        "has the title, by similarity": lambda target: has_title(target) * cosine(target),
    }


def recovery(seed="0"):
    if not DATA.is_dir():
        print(f"skipped: there is no {DATA}")
        return
    chance, texts = random.Random(int(seed)), DATA / "graphs/wikispeedia-pages.jsonl.gz"
    with gzip.open(DATA / "graphs/wikispeedia-links.tsv.gz", "rt") as lines:
        links = [tuple(line.split()) for line in lines][1:]
    with gzip.open(texts, "rt") as lines:
        pages = list(map(json.loads, lines))
    chance.shuffle(links)
    hidden, kept, edge_list = defaultdict(set), links[len(links) // 10 :], fresh_file("kept.tsv")
    for source, target in links[: len(links) // 10]:
        hidden[target].add(source)
    edge_list.write_text("source\ttarget\n" + "".join(f"{s}\t{t}\n" for s, t in kept))
    crawlrank.load(path := fresh_file("hidden.db"), links=edge_list, pages=texts)
    db = crawlrank.open(path)
    db.rank()
    known = {page["url"] for page in pages}
    numbers, baselines = _baselines(db, pages, [link for link in kept if known.issuperset(link)])
    targets = chance.sample(sorted(known & hidden.keys()), _TARGETS)

    found = defaultdict(list)
    for target in targets:
        found["suggest"].append([row["source"] for row in db.suggest(target, _SHOWN)])
        taken = {
            target,
            *(s for (s,) in rows(db, "SELECT source FROM links WHERE target = ?", target)),
        }
        for name, score in baselines.items():
            scores = score(numbers[target])
            ordered = (pages[at]["url"] for at in np.argsort(-scores) if scores[at] > 0)
            found[name].append([url for url in ordered if url not in taken][:_SHOWN])
    wanted = sum(len(hidden[target]) for target in targets)
    print(
        f"wikispeedia: {_SHOWN} sources for each of {_TARGETS} pages with {wanted} hidden inlinks"
    )
    has_title = baselines["has the title, by PageRank"]
    named = sum(
        np.count_nonzero(has_title(numbers[t])[[numbers[s] for s in hidden[t] & known]])
        for t in targets
    )
    print(f"  the source's text has the title for {named / wanted:.1%} of them")
    for name, lists in found.items():
        hits = np.array([len(hidden[t] & set(s)) for t, s in zip(targets, lists, strict=True)])
        print(
            f"  {name:30} recovers {hits.sum() / wanted:5.1%}, at least one for"
            f" {(hits > 0).mean():5.1%} of pages; {hits.sum() / sum(map(len, lists)):5.1%} of its"
            " rows are hidden links"
        )


def times():
    page, other = "/java.base/java/util/ArrayDeque.html", "/java.sql/module-summary.html"
    with serve_site("openjdk") as seed:
        path = crawl("openjdk", seed).path
        older = shutil.copy(path, fresh_file("older-openjdk.db"))
        crawlrank.crawl(path, refresh=True, delay=0, per_host=32)
    for verb, *arguments in (
        ["audit"],
        ["explain", "/java.base/java/lang/Object.html"],
        ["whatif", "--add", other, page, "--drop", "/java.base/java/util/List.html"],
        ["suggest", page],
        ["suggest"],
        ["diff"],
        ["diff", older],
        ["tree"],
    ):
        command = ["sh", "-c", 'exec "$@" > /dev/null', "-", *CRAWLRANK, verb, path, *arguments]
        megabytes = measure(command).megabytes
        used = sum(os.times()[2:4])
        seconds = statistics.median(measure(command, None).seconds for _ in range(3))
        cpu = (sum(os.times()[2:4]) - used) / 3
        label = " ".join([verb, *(Path(word).name for word in arguments[:1])])
        print(f"openjdk: {label:26} {seconds:5.2f} s, {cpu:5.2f} s of CPU, {megabytes:5.0f} MB")


def main(part=None, *arguments):
    for run in (broken_links, exactness, recovery, times):
        if part in (None, run.__name__):
            run(*arguments)
