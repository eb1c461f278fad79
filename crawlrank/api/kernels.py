"""PageRank and HITS of a SciPy matrix, a dense array or a networkx graph."""

from typing import Any

from crawlrank.jobs.matrices import hits_of, pagerank_of


def pagerank(A: Any, teleport: Any = None, damping: float = 0.85) -> Any:
    """The share of time that a random surfer spends on each node, within 1e-9 (L1).

    The surfer follows a link with probability `damping`, and otherwise, or at a dead end, jumps
    to a node chosen in proportion to `teleport` (by default, any node).

    `A[i, j]` is the weight of the link from `i` to `j`. The result holds n scores, or n x k for
    an n x k `teleport`. A networkx graph gives a dict by node, and its `teleport` may be one too.

    >>> (pagerank([[0, 0, 1], [0, 0, 1], [0, 0, 0]]) * 47).round(6)
    array([10., 10., 27.])
    """
    return pagerank_of(A, teleport, damping)


def hits(A: Any) -> tuple[Any, Any]:
    """`(hubs, authorities)`: the limit reached from all hubs equal, each scaled to sum 1.

    `A` is as for `pagerank`. Without links, every score is 0.
    """
    return hits_of(A)
