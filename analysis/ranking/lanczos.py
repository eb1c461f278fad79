"""The limit of power iteration on a symmetric matrix, reached by thick-restart Lanczos.

Every vector is a polynomial in the matrix times the start, so the result is the start's projection
on the top eigenspace: tied eigenvalues are settled just as power iteration settles them.

Long vectors go through `einsum`, not BLAS, whose idle threads spin on the cores that the matrix
product needs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crawlrank.analysis.arrays import Floats
from crawlrank.analysis.ranking.peers import ALONE, Peers

MAX_PRODUCTS = 5_000
TIE = 1e-11  # eigenvalues this close, relatively, are taken to differ by rounding alone
BASIS_BYTES = 32 << 20  # a small graph can afford a long basis, which converges sooner
MIN_BASIS, MAX_BASIS = 6, 24


@dataclass(frozen=True)
class Eigenvector:
    vector: Floats  # of length 1
    products: int
    error: float  # in the 2-norm: the residual over the estimated gap to the next eigenvalue
    rounding: float  # the further relative error that so narrow a gap makes of rounding


def top_eigenvector(
    multiply: Callable[[Floats, Floats], None],
    start: Floats,
    tolerance: float,
    peers: Peers = ALONE,
) -> Eigenvector | None:
    """`multiply(x, out)` applies a positive semi-definite matrix. None if it takes too long."""
    size = min(max(BASIS_BYTES // peers.total(start.nbytes), MIN_BASIS), MAX_BASIS)
    basis = np.empty((size + 1, len(start)))
    np.divide(start, _length(start, peers), out=basis[0])
    projected = np.zeros((size, size))  # the matrix in that basis; only its upper half is kept
    origin = np.eye(size)[0]  # the start in that basis
    used = 0
    for products in range(1, MAX_PRODUCTS + 1):
        multiply(basis[used], basis[used + 1])
        used += 1
        projected[:used, used - 1], length = _orthogonalise(basis[used], basis[:used], peers)
        # Peers take the first one's, since LAPACK may pick other signs on another processor.
        values, vectors = peers.everyone(np.linalg.eigh(projected[:used, :used], "U"))[0]
        tied = values >= values[-1] * (1 - TIE)
        best = vectors[:, tied] @ (origin[:used] @ vectors[:, tied])
        best /= _length(best)
        gap = values[-1] - values[~tied].max(initial=0)
        error = float(length * abs(best[-1]) / gap)
        if error <= tolerance:
            rounding = float(4 * np.finfo(float).eps * values[-1] / gap)
            return Eigenvector(np.einsum("i,ij", best, basis[:used]), products, error, rounding)
        basis[used] /= length
        if used == size:
            used = size // 2
            kept = vectors[:, -used:]
            _rotate(basis[:size], kept)
            basis[used] = basis[size]
            projected[:] = np.diag(np.pad(values[-used:], (0, size - used)))
            origin = np.pad(origin @ kept, (0, size - used))
    return None


def _orthogonalise(vector: Floats, basis: Floats, peers: Peers) -> tuple[Floats, float]:
    """Take the basis out of `vector`. Returns the parts taken and the length that is left."""
    parts = np.zeros(len(basis))
    length = 0.0
    # Nearly all of it lies along the last two. Go on while cancellation leaves mostly rounding.
    for first in (-2, 0, 0, 0):
        found = peers.total(np.einsum("ij,j", basis[first:], vector))
        vector -= np.einsum("i,ij", found, basis[first:])
        parts[first:] += found
        if first == 0 and (length := _length(vector, peers)) >= _length(found):
            break
    return parts, length


def _rotate(basis: Floats, kept: Floats) -> None:
    """Overwrite the first rows with the combinations `kept`, without a second basis in memory."""
    for first in range(0, basis.shape[1], 4096):
        block = basis[:, first : first + 4096]
        block[: kept.shape[1]] = np.einsum("ik,ij->kj", kept, block)


def _length(vector: Floats, peers: Peers = ALONE) -> float:
    return float(np.sqrt(peers.total(np.einsum("i,i", vector, vector))))
