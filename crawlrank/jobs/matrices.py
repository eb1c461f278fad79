"""Reading a user's matrix or networkx graph, checking its weights, and ranking it."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from crawlrank.analysis.arrays import Floats
from crawlrank.analysis.ranking.derived_graphs import from_edges
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.hits import hits
from crawlrank.analysis.ranking.pagerank import pagerank
from crawlrank.config.errors import CrawlrankError, UsageError

Nodes = list[Hashable] | None  # a networkx graph's nodes in row order; None for a matrix


def pagerank_of(A: Any, teleport: Any, damping: float) -> Any:
    graph, nodes = _read_graph(A)
    if teleport is not None:
        teleport = _read_teleport(teleport, graph.size, nodes)
    return _label(pagerank(graph, teleport, damping).scores, nodes)


def hits_of(A: Any) -> tuple[Any, Any]:
    graph, nodes = _read_graph(A)
    found = hits(graph)
    if found is None:
        raise CrawlrankError("HITS did not converge: the graph's top singular values nearly tie.")
    return _label(found.hubs, nodes), _label(found.authorities, nodes)


def _read_graph(A: Any) -> tuple[Graph, Nodes]:
    # Whoever holds a networkx graph has imported networkx; nobody else should wait for it.
    networkx = sys.modules.get("networkx")
    if networkx is None or not isinstance(A, networkx.Graph):
        return _read_matrix(A), None
    nodes = list(A)
    row = {node: i for i, node in enumerate(nodes)}
    links = list(A.edges(data="weight", default=1))
    if not A.is_directed():
        links += [(target, source, w) for source, target, w in links if source != target]
    sources = np.array([row[source] for source, _, _ in links], np.int32)
    targets = np.array([row[target] for _, target, _ in links], np.int32)
    return _from_links(len(nodes), sources, targets, [w for _, _, w in links]), nodes


def _read_matrix(A: Any) -> Graph:
    from scipy import sparse  # slow to import, and the command line never needs it

    if not sparse.issparse(A):
        A = _as_floats(A, "The adjacency matrix")
    if A.ndim != 2 or A.shape[0] != A.shape[1]:
        raise UsageError(f"The adjacency matrix must be square, but its shape is {A.shape}.")
    if getattr(A, "format", None) == "coo":  # SciPy would add up repeats in their own narrow type
        return _from_links(A.shape[0], A.row, A.col, A.data)
    rows = A.tocsr() if sparse.issparse(A) else sparse.csr_array(A)
    return Graph(
        np.ascontiguousarray(rows.indptr, np.int64),
        np.ascontiguousarray(rows.indices[: rows.nnz], np.int32),
        _read_weights(rows.data[: rows.nnz]),
    )


def _from_links(size: int, sources: Any, targets: Any, weights: Any) -> Graph:
    return from_edges(size, sources, targets.astype(np.int32), _read_weights(weights))


def _read_weights(values: Any) -> Floats | None:
    """Checked link weights, or None when all are equal, which ranks the same and faster."""
    weights = _as_floats(values, "Link weights")
    if not weights.size:
        return None
    least, most = weights.min(), weights.max()
    _check_range(least, most, "Link weights")
    return None if least == most else weights


def _read_teleport(teleport: Any, size: int, nodes: Nodes) -> Floats:
    if nodes is not None and hasattr(teleport, "to_dict"):  # a Series, whose index names the nodes
        teleport = teleport.to_dict()
    if isinstance(teleport, Mapping):
        if nodes is None:
            raise UsageError("teleport may be a dict only for a networkx graph; pass an array.")
        if unknown := teleport.keys() - set(nodes):
            raise UsageError(f"teleport names {min(unknown, key=repr)!r}, which is not a node.")
        teleport = [teleport.get(node, 0) for node in nodes]
    elif hasattr(teleport, "toarray"):
        teleport = teleport.toarray()
    weights = _as_floats(teleport, "teleport")
    if weights.ndim not in (1, 2) or len(weights) != size:
        raise UsageError(f"teleport must have shape ({size},) or ({size}, k), not {weights.shape}.")
    if weights.size:
        least = weights.min()
        for column, most in enumerate(np.atleast_1d(weights.max(axis=0))):
            where = f" in column {column}" if weights.ndim == 2 and most == 0 else ""
            _check_range(least, most, f"The teleport weights{where}")
    return weights


def _as_floats(values: Any, name: str) -> Floats:
    try:
        if not np.iscomplexobj(values):
            return np.asarray(values, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"{name} must be an array of real numbers: {error}") from None
    raise UsageError(f"{name} must be an array of real numbers, not complex ones.")


def _check_range(least: float, most: float, name: str) -> None:
    if not (np.isfinite(least) and np.isfinite(most)):
        raise UsageError(f"{name} must be finite, but one is NaN or infinite.")
    if least < 0:
        raise UsageError(f"{name} must not be negative, but one is {least:g}.")
    if most == 0:
        raise UsageError(f"{name} are all zero.")


def _label(scores: Floats, nodes: Nodes) -> Any:
    return scores if nodes is None else dict(zip(nodes, scores.tolist(), strict=True))
