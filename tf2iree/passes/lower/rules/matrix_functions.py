"""The eigenvalues of any square matrix, and its root, logarithm and exponential."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.linalg import functions, matrices
from tf2iree.passes.lower.algorithms.linalg.batches import batched, like, square
from tf2iree.passes.lower.algorithms.linalg.schur import Schur
from tf2iree.passes.lower.registry import rule


@rule("Eig")
def eig(x: Array, *, result_dtypes: Sequence[DType], compute_v: bool = True) -> list[Array]:
    """As in TensorFlow, only a complex matrix has its eigenvalues sorted, by their magnitude."""
    schur = Schur.of(square(x))
    values = schur.values()
    is_sound = schur.has_converged[:, None] & (abs(values) < np.inf)
    xp.require(is_sound, "the eigenvalues were not found; the matrix may not be finite")
    results = [values, schur.vectors()] if compute_v else [values]
    if x.kind == "c":
        order = matrices.ascending(abs(values))
        results = [_reordered(each, order) for each in results]
    elif compute_v:
        results[1] = _with_exact_pairs(results[1], values)
    results = [batched(x.shape[:-2], each).astype(result_dtypes[0]) for each in results]
    return results if compute_v else [*results, xp.zeros([], result_dtypes[1])]


@rule("MatrixSquareRoot")
def square_root(x: Array) -> Array:
    return like(x, functions.square_root(square(x)))


@rule("MatrixLogarithm")
def logarithm(x: Array) -> Array:
    return like(x, functions.logarithm(square(x)))


@rule("MatrixExponential")
def exponential(x: Array) -> Array:
    return like(x, functions.exponential(square(x)))


def _reordered(x: Array, order: Array) -> Array:
    return xp.tabulate(x.shape, lambda *at: x[(*at[:-1], order[at[0], at[-1]])])


def _with_exact_pairs(vectors: Array, values: Array) -> Array:
    """Makes the vectors of a real matrix real, or conjugate to their neighbours."""

    def element(n: Array, i: Array, k: Array) -> Array:
        side, own = xp.imag(values[n, k]), vectors[n, i, k]
        partner = xp.conj(vectors[n, i, xp.maximum(k - 1, 0)])
        return xp.where(side < 0, partner, xp.where(side > 0, own, xp.real(own).astype(own.dtype)))

    return xp.tabulate(vectors.shape, element)
