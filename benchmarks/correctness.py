"""Completeness against wget, scores against networkx, and duplicates against brute force."""

import re
import subprocess
import tempfile
import unicodedata
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse

import crawlrank
from benchmarks.inputs.sites import fresh_file, require, serve_site

_TOPICS = {"postgresql": ["/sql-*", "/tutorial*"], "python": ["/library/*", "/c-api/*"]}
_UNSPACED = re.compile("[\u0e00-\u109f\u3005-\u312f\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f]")


def crawl(name, seed):
    db = fresh_file(f"{name}.db")
    crawlrank.crawl(db, seed, delay=0, per_host=32)
    return crawlrank.open(db)


def rows(db, query, *parameters):
    return [tuple(row.values()) for row in db.sql(query, parameters)]


def completeness_and_scores(name):
    log = fresh_file("access.log")
    with serve_site(name, log) as seed, tempfile.TemporaryDirectory() as folder:
        db = crawl(name, seed)
        requested = log.read_text().split()
        wget = [require("wget", "wget"), "-qr", "-l", "inf", "-nH", "--follow-tags=a", "--no-proxy"]
        subprocess.run([*wget, "-P", folder, seed], check=False)
        base = seed.removesuffix("index.html")
        theirs = {f"{base}{file.relative_to(folder)}" for file in Path(folder).rglob("*.html")}
    ours = {url for (url,) in rows(db, "SELECT url FROM pages WHERE text IS NOT NULL")}
    print(
        f"{name}: wget finds {len(theirs)} HTML pages, crawlrank {len(ours)};"
        f" {len(theirs - ours)} missed, {len(requested) - len(set(requested))} requested twice"
    )
    for glob in _TOPICS[name]:
        db.topic_add(glob, match=glob)
    db.rank()
    graph = nx.DiGraph()
    graph.add_nodes_from(url for (url,) in rows(db, "SELECT url FROM scores"))
    graph.add_weighted_edges_from(rows(db, "SELECT * FROM ranked_links"))
    for glob in [None, *_TOPICS[name]]:
        teleport = glob and {url: 1 for url in graph if url.startswith(base + glob.strip("/*"))}
        expected = nx.pagerank(graph, 0.85, teleport, max_iter=10_000, tol=1e-13 / len(graph))
        found = db.top(0, topic=glob)
        error = sum(
            abs(row["score" if glob else "pagerank"] - expected[row["url"]]) for row in found
        )
        print(f"  {glob or 'PageRank'}: L1 distance from networkx {error:.1e}")


def shingles(text):
    """The definition, written independently of the kernel."""
    kept = (c if c == "_" or unicodedata.category(c)[0] in "LNM" else " " for c in text.casefold())
    words = _UNSPACED.sub(r" \g<0> ", "".join(kept)).split()
    return {" ".join(words[start : start + 5]) for start in range(len(words) - 4)}


def duplicates(threshold=0.9):
    with serve_site("handbook") as seed:
        db = crawl("handbook", seed)
    urls, texts, originals = zip(
        *rows(
            db,
            "SELECT url, text, duplicate_of FROM pages WHERE text IS NOT NULL ORDER BY noindex,"
            " url NOT IN (SELECT canonical FROM pages WHERE canonical NOTNULL), NOT in_sitemap,"
            " depth, length(url), url",
        ),
        strict=True,
    )
    numbers, sets = {}, []
    for text in texts:
        sets.append([numbers.setdefault(shingle, len(numbers)) for shingle in shingles(text)])
    sizes = np.array([len(own) for own in sets])
    matrix = sparse.csr_array(
        (np.ones(sizes.sum()), np.concatenate(sets), np.r_[0, sizes.cumsum()])
    )
    shared = (matrix @ matrix.T).toarray()
    similarity = shared / np.maximum(sizes[:, None] + sizes - shared, 1)
    is_kept = np.zeros(len(urls), bool)
    for index in range(len(urls)):
        is_kept[index] = not (similarity[index, is_kept] >= threshold).any()
    marked = [index for index, original in enumerate(originals) if original]
    below = sum(similarity[index, urls.index(originals[index])] < threshold for index in marked)
    print(
        f"handbook: {len(urls)} pages; brute force marks {(~is_kept).sum()}, of which crawlrank"
        f" marks {(~is_kept[marked]).sum()}; {below} of its {len(marked)} are below the threshold"
    )
    with serve_site("openjdk") as seed:
        found = crawl("openjdk", seed).duplicates()
    print(f"openjdk: {len(found)} duplicates")
    for row in found[:10]:
        print(f"  {row['similarity']:.3f} {row['url']} {row['duplicate_of']}")


def main():
    for name in _TOPICS:
        completeness_and_scores(name)
    duplicates()
