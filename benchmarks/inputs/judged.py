"""Queries and judgements to measure search with.

CACM and Cranfield are public test collections. The others are derived here, from what a site's
authors wrote for another purpose: a book index, links, the markup of definitions.
"""

import gzip
import json
import random
import re
from collections import defaultdict
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from benchmarks.inputs.graphs import DATA
from benchmarks.inputs.sites import site_folder

SAMPLE = 200


class Collection(NamedTuple):
    pages: list[dict]  # url, title, text
    judged: list[tuple[str, set[str]]]  # a query, and its relevant URLs


def public(name):
    folder = DATA / "search" / name
    relevant = defaultdict(set)
    for query, _, url, grade in map(str.split, (folder / "qrels.txt").read_text().splitlines()):
        relevant[query] |= {url} if int(grade) > 0 else set()
    queries = (line.split("\t") for line in (folder / "queries.tsv").read_text().splitlines())
    pages = map(json.loads, (folder / "pages.jsonl").read_text().splitlines())
    return Collection(list(pages), [(text, relevant[q]) for q, text in queries if relevant[q]])


def wikispeedia_pages():
    with gzip.open(DATA / "graphs/wikispeedia-pages.jsonl.gz", "rt") as lines:
        return list(map(json.loads, lines))


def wikispeedia():
    """A title is the query. Its article, and those that it links with both ways, are relevant."""
    with gzip.open(DATA / "graphs/wikispeedia-links.tsv.gz", "rt") as lines:
        links = {tuple(line.split()) for line in lines}
    pages, partners = wikispeedia_pages(), defaultdict(set)
    for source, target in links:
        partners[source] |= {source, target} if (target, source) in links else set()
    judged = [(p["title"], partners[p["url"]]) for p in pages if len(partners[p["url"]]) > 5]
    return Collection(pages, _sample(judged))


def book_index(crawl):
    """An entry of PostgreSQL's index is the query, and the pages that it points to are relevant."""
    index = LexborHTMLParser((site_folder("postgresql") / "bookindex.html").read_text())
    rows = crawl.sql("SELECT url, title, text FROM pages WHERE text != ''")
    pages = [row | {"url": row["url"].rpartition("/")[2]} for row in rows]
    judged = []
    for entry in index.css("div.indexdiv > dl > dt"):
        following = entry.next if entry.next and entry.next.tag == "dd" else entry
        anchors = [*entry.css("a.indexterm"), *following.css("a.indexterm")]
        if urls := {anchor.attributes["href"].partition("#")[0] for anchor in anchors}:
            judged.append((entry.text().partition(",")[0].strip(), urls))
    return Collection([p for p in pages if p["url"] != "bookindex.html"], _sample(judged, 400))


def definitions(site):
    """Class and module names that only one page defines, each with that page's path."""
    folder, defining = site_folder(site), defaultdict(set)
    for file in sorted(folder.rglob("*.html")):
        html = file.read_text()
        if site == "openjdk":
            names = re.findall(r'<h1 title="(?:Class|Interface|Enum Class|Module) ([\w.]+)', html)
        else:
            names = re.findall(r'id="module-([\w.]+)"', html)
            names += re.findall(r'<dl class="py class">\s*<dt [^>]*id="(?:\w+\.)*(\w+)"', html)
        for name in names:
            defining[name].add(file.relative_to(folder).as_posix())
    return _sample([(name, paths) for name, paths in sorted(defining.items()) if len(paths) == 1])


def _sample(judged, size=SAMPLE):
    return random.Random(0).sample(judged, min(size, len(judged)))
