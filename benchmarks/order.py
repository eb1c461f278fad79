"""How soon each crawl order reaches the pages that end up with the most PageRank."""

import gzip
from collections import Counter, defaultdict

from scipy.stats import kendalltau

import crawlrank
from benchmarks.inputs.graphs import DATA
from benchmarks.inputs.sites import WORK, fresh_file, serve_folder, serve_site

_GRAPHS = {"wikispeedia": "wikispeedia-links.tsv.gz", "hollins": "hollins.tsv.gz"}
_BUDGET = 0.05


def as_site(name):
    """The graph as a folder of pages. The first page is the one with the most inlinks."""
    links = defaultdict(list)
    with gzip.open(DATA / "graphs" / _GRAPHS[name], "rt") as lines:
        for source, target in (line.rstrip("\n").split("\t") for line in list(lines)[1:]):
            links[source].append(target)
    inlinks = Counter(target for targets in links.values() for target in targets)
    numbers = {url: number for number, url in enumerate(sorted({*links, *inlinks}))}
    folder = WORK / f"site-{name}"
    folder.mkdir(parents=True, exist_ok=True)
    for url, number in numbers.items():
        anchors = "".join(f"<a href={numbers[target]}.html></a>" for target in links[url])
        (folder / f"{number}.html").write_text(f"<title>{url}</title>{anchors}")
    return folder, f"{numbers[inlinks.most_common(1)[0][0]]}.html"


def compare(name, seed):
    for order in ("bfs", "dfs", "opic", "pagerank"):
        whole, partial = fresh_file("order-whole.db"), fresh_file("order-partial.db")
        crawlrank.crawl(whole, seed, delay=0, order=order)
        ranked = crawlrank.open(whole).sql(
            "SELECT url, pagerank, fetch_order FROM scores JOIN pages USING (url) ORDER BY 2 DESC"
        )
        budget = round(_BUDGET * len(ranked))
        crawlrank.crawl(partial, seed, delay=0, order=order, max_pages=budget, rank=False)
        early = crawlrank.open(partial).sql("SELECT url FROM pages WHERE state = 'fetched'")
        fetched = {row["url"] for row in early}
        best = ranked[: len(ranked) // 100]
        share = sum(row["url"] in fetched for row in best) / len(best)
        gathered = sum(row["pagerank"] for row in ranked if row["url"] in fetched)
        tau = kendalltau([r["pagerank"] for r in ranked], [-r["fetch_order"] for r in ranked])[0]
        print(f"{name:13}{order:10}{share:8.2f}{gathered:10.3f}{tau:7.2f}", flush=True)


def main():
    print(f"{'site':13}{'order':10}{'top 1%':>8}{'PageRank':>10}{'tau':>7}")
    with serve_site("openjdk") as seed:
        compare("openjdk", seed)
    for name in _GRAPHS if DATA.is_dir() else ():
        folder, first = as_site(name)
        with serve_folder(folder) as base:
            compare(name, base + first)
    if not DATA.is_dir():
        print(f"skipped {' and '.join(_GRAPHS)}: there is no {DATA}")
