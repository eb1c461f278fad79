"""The graphs that the kernels are timed on, as SciPy CSR matrices (row links to column)."""

import gzip
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

CHECKOUT = Path(__file__).resolve().parents[2]
DATA = CHECKOUT.parent / "shared" / "data"
CACHE = CHECKOUT / ".bench"


def cnr_2000(data: Path = DATA) -> sparse.csr_array:
    links = np.loadtxt(_existing(data / "graphs/cnr-2000.tsv.gz"), np.int32, skiprows=1)
    return _matrix(links.max() + 1, links[:, 0], links[:, 1])


def cnr_2000_shuffled(data: Path = DATA) -> sparse.csr_array:
    """Its own ids follow its URLs, which keeps most links near each other in memory."""
    links = cnr_2000(data).tocoo()
    ids = np.random.default_rng(0).permutation(links.shape[0]).astype(np.int32)
    return _matrix(len(ids), ids[links.row], ids[links.col])


def wikispeedia(data: Path = DATA) -> sparse.csr_array:
    with gzip.open(_existing(data / "graphs/wikispeedia-links.tsv.gz"), "rt") as lines:
        next(lines)
        return _labelled([(*line.split(), 1.0) for line in lines])


def openjdk(data: Path = DATA) -> sparse.csr_array:
    """The graph of the crawl that the correctness benchmark leaves behind."""
    address = _existing(CACHE / "openjdk.db").as_uri() + "?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as db:
        links = db.execute("SELECT source, target, weight FROM ranked_links").fetchall()
    if not links:
        raise FileNotFoundError("the crawl is not ranked: run the correctness benchmark first")
    return _labelled(links)


def generated(data: Path = DATA) -> sparse.csr_array:
    """5 million nodes and 50 million links, made once and then read from the cache."""
    path = CACHE / "generated.npz"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        sparse.save_npz(partial, power_law(5_000_000, 50_000_000).astype(bool), compressed=False)
        partial.replace(path)
    return sparse.load_npz(path).astype(np.float64)


def power_law(nodes: int, links: int, seed: int = 0) -> sparse.csr_array:
    """Distinct random links between shuffled ids, with degree exponents 2.7 out and 2.1 in."""
    random = np.random.default_rng(seed)
    source_ids, target_ids = random.permutation(nodes), random.permutation(nodes)

    def draw(ids: Any, exponent: float, count: int) -> Any:
        # The node of rank r is drawn in proportion to r ** (-1 / (exponent - 1)).
        power = 1 - 1 / (exponent - 1)
        ranks = (1 + random.random(count) * ((nodes + 1) ** power - 1)) ** (1 / power)
        return ids[np.minimum(ranks.astype(np.int64), nodes) - 1]

    pairs = np.empty(0, np.int64)
    while missing := links - len(pairs):
        fresh = draw(source_ids, 2.7, missing) * nodes + draw(target_ids, 2.1, missing)
        pairs = np.concatenate([pairs, np.sort(fresh)])
        pairs.sort(kind="stable")  # merges the two runs
        pairs = pairs[np.r_[True, pairs[1:] != pairs[:-1]]]
    return _matrix(nodes, pairs // nodes, pairs % nodes)


LOADERS: dict[str, Callable[[Path], sparse.csr_array]] = {
    "cnr-2000": cnr_2000,
    "cnr-2000-shuffled": cnr_2000_shuffled,
    "wikispeedia": wikispeedia,
    "openjdk": openjdk,
    "generated": generated,
}


def _existing(path: Path) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is absent")
    return path


def _labelled(links: Sequence[tuple[Any, ...]]) -> sparse.csr_array:
    sources, targets, weights = zip(*links, strict=True)
    ids = {label: i for i, label in enumerate(sorted({*sources, *targets}))}
    return _matrix(len(ids), [ids[s] for s in sources], [ids[t] for t in targets], weights)


def _matrix(size: int, sources: Any, targets: Any, weights: Any = None) -> sparse.csr_array:
    weights = np.ones(len(sources)) if weights is None else np.array(weights, np.float64)
    ends = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
    return sparse.csr_array((weights, ends), shape=(size, size))
