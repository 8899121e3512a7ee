"""The criterion functions of Zhao and Karypis, which score a partition of unit-length rows.

All five depend on three numbers a cluster: its size, the squared length of its composite (the sum of its rows), and
the composite's dot product with the sum of all rows, here called its pull.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from monoseme.core.jit import inline, kernel

Matrix = Any  # A NumPy array or a SciPy sparse array, one row a context.

CRITERIA = ("i1", "i2", "e1", "h1", "h2")
I1, I2, E1, H1, H2 = range(len(CRITERIA))
TINY = 1e-12
DENSE_SHARE = 0.05  # Above this share of filled cells, a dense product is the faster one.


def unit(vectors: Matrix) -> Matrix:
    """The rows at unit length. Rows of zeros stay."""
    if not sparse.issparse(vectors):
        return vectors / np.sqrt(np.maximum(squared_lengths(vectors), TINY))[:, None]
    rows = sparse.csr_array(vectors)
    lengths = np.repeat(np.sqrt(np.maximum(squared_lengths(rows), TINY)), np.diff(rows.indptr))
    return sparse.csr_array((rows.data / lengths, rows.indices, rows.indptr), rows.shape)


def squared_lengths(vectors: Matrix) -> np.ndarray:
    return vectors.power(2).sum(axis=1) if sparse.issparse(vectors) else np.einsum("ij,ij->i", vectors, vectors)


def dot_products(rows: Matrix) -> np.ndarray:
    """Of every row with every row."""
    if sparse.issparse(rows) and rows.nnz > DENSE_SHARE * rows.shape[0] * rows.shape[1]:
        rows = rows.toarray()
    return np.ascontiguousarray(safe_sparse_dot(rows, rows.T, dense_output=True), np.float32)


def unit_rows(vectors: Matrix) -> sparse.csr_array:
    """The rows at unit length, in the one layout that the kernels are compiled for."""
    return sparse.csr_array(unit(vectors), dtype=np.float32)


def composites(rows: Matrix, labels: np.ndarray, k: int) -> np.ndarray:
    """The sum of each cluster's rows."""
    members = sparse.csc_array((np.ones(len(labels), rows.dtype), labels, np.arange(len(labels) + 1)), (k, len(labels)))
    sums = members @ rows
    return sums.toarray() if sparse.issparse(sums) else sums


def summaries(rows: Matrix, labels: np.ndarray, whole: np.ndarray | None = None) -> np.ndarray:
    """Three rows: the clusters' sizes, squares and pulls. `whole` is the sum of all rows, if these are only some."""
    sizes = np.bincount(labels)
    sums = composites(rows, labels, len(sizes)).astype(np.float64)
    return np.array([sizes, (sums**2).sum(axis=1), sums @ (sums.sum(axis=0) if whole is None else whole)])


def measure(rows: Matrix, labels: np.ndarray, criterion: str) -> float:
    """The criterion's value for a partition of unit rows. E1 is better when lower, the others when higher."""
    return abs(total_merit(CRITERIA.index(criterion), *summaries(rows, labels)))


@inline
def terms(criterion: int, size: float, square: float, pull: float) -> tuple[float, float]:
    """What one cluster adds to the internal and to the external criterion."""
    if size == 0 or square < TINY:
        return 0.0, 0.0
    length = np.sqrt(square)
    return (square / size if criterion in (I1, H1) else length), size * pull / length


@inline
def merit(criterion: int, internal: float, external: float) -> float:
    """The criterion, with E1 negated so that higher is always better."""
    if criterion == E1:
        return -external
    return internal / max(external, TINY) if criterion in (H1, H2) else internal


@inline
def summed_terms(criterion: int, sizes: np.ndarray, squares: np.ndarray, pulls: np.ndarray) -> tuple[float, float]:
    internal = external = 0.0
    for cluster in range(len(sizes)):
        inner, outer = terms(criterion, sizes[cluster], squares[cluster], pulls[cluster])
        internal += inner
        external += outer
    return internal, external


@kernel
def total_merit(criterion: int, sizes: np.ndarray, squares: np.ndarray, pulls: np.ndarray) -> float:
    internal, external = summed_terms(criterion, sizes, squares, pulls)
    return merit(criterion, internal, external)
