"""Factorisations, inverses, determinants and linear systems."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.dialects import nn
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.linalg import elimination, householder, matrices, spectra
from tf2iree.passes.lower.algorithms.linalg.batches import batched, flat, like, right_side, square
from tf2iree.passes.lower.algorithms.linalg.elimination import Lu, substitute
from tf2iree.passes.lower.registry import rule


@rule("Cholesky")
def cholesky(x: Array) -> Array:
    return like(x, elimination.cholesky(square(x)))


@rule("CholeskyGrad")
def cholesky_gradient(factor: Array, gradient: Array) -> Array:
    """Reads the lower triangles of both, and gives a symmetric matrix."""
    lower = square(factor)
    upper = matrices.adjoint(_lower_triangle(lower))
    middle = nn.matmul(upper, _lower_triangle(flat(xp.with_shape(gradient, factor.shape))))
    middle = _lower_triangle(middle) - middle * matrices.identity(lower.shape, lower.dtype) * 0.5
    for _ in range(2):
        middle = matrices.adjoint(substitute(upper, middle, is_lower=False))
    return like(factor, (middle + matrices.adjoint(middle)) * 0.5)


def _lower_triangle(x: Array) -> Array:
    return xp.tabulate(x.shape, lambda n, i, j: xp.where(j > i, 0, x[n, i, j]))


@rule("Lu")
def lu(x: Array, *, result_dtypes: Sequence[DType]) -> list[Array]:
    found = Lu.of(square(x))
    found.require_invertible()
    return [like(x, found.factors), batched(x.shape[:-2], found.order).astype(result_dtypes[1])]


@rule("MatrixDeterminant")
def determinant(x: Array) -> Array:
    found = Lu.of(square(x))
    return like(x, found.sign * xp.prod(matrices.diagonal(found.factors), 1))


@rule("LogMatrixDeterminant")
def log_determinant(x: Array) -> list[Array]:
    found = Lu.of(square(x))
    pivots = matrices.diagonal(found.factors)
    log = xp.sum(xp.log(abs(pivots)), 1)
    sign = xp.where(abs(log) < np.inf, found.sign * xp.prod(matrices.phase(pivots), 1), 0)
    return [like(x, sign), like(x, xp.where(xp.isnan(log), -np.inf, log))]


@rule("MatrixInverse")
def inverse(x: Array, *, adjoint: bool = False) -> Array:
    a = square(x, adjoint)
    return like(x, Lu.of(a).solve(matrices.identity(a.shape, a.dtype)))


@rule("MatrixSolve")
def solve(x: Array, rhs: Array, *, adjoint: bool = False) -> Array:
    a = square(x, adjoint)
    return like(x, Lu.of(a).solve(right_side(rhs, x.shape[:-2], a.shape[1])))


def _triangular_solve(x: Array, rhs: Array, is_lower: bool, is_banded: bool) -> Array:
    batch = xp.broadcast_shapes(x.shape[:-2], rhs.shape[:-2])
    x, rhs = (xp.broadcast_to(each, [*batch, *each.shape[-2:]]) for each in (x, rhs))
    a = flat(x) if is_banded else square(x)
    b = right_side(rhs, batch, a.shape[2])
    return like(x, substitute(a, b, is_lower=is_lower, is_banded=is_banded))


@rule("MatrixTriangularSolve")
def triangular_solve(x: Array, rhs: Array, *, lower: bool = True, adjoint: bool = False) -> Array:
    triangle = matrices.adjoint(x) if adjoint else x
    return _triangular_solve(triangle, rhs, is_lower=lower != adjoint, is_banded=False)


@rule("BandedTriangularSolve")
def banded_solve(x: Array, rhs: Array, *, lower: bool = True, adjoint: bool = False) -> Array:
    *_, bands, size = x.shape
    xp.require((bands > 0) & (bands <= size), "the number of bands must be from 1 to the size")

    def mirrored(*at: Array) -> Array:
        band = bands - 1 - at[-2]
        row = at[-1] + band if lower else at[-1] - at[-2]
        return xp.conj(x[(*at[:-2], band, xp.clamp_index(row, size))])

    diagonals = xp.tabulate(x.shape, mirrored) if adjoint else x
    return _triangular_solve(diagonals, rhs, is_lower=lower != adjoint, is_banded=True)


@rule("MatrixSolveLs")
def least_squares(x: Array, rhs: Array, regularizer: Array, *, fast: bool = True) -> Array:
    a = flat(x)
    _, rows, columns = a.shape
    b = right_side(rhs, x.shape[:-2], rows)
    if not fast:
        values, u, v = spectra.svd(a, is_full=False)
        noise = xp.max(values, 1, keepdims=True) * np.finfo(a.dtype).eps * values.shape[1]
        inverses = xp.where(values > noise, 1 / values, 0).astype(a.dtype)
        return like(x, nn.matmul(v * inverses[:, None], nn.matmul(matrices.adjoint(u), b)))
    ridge, mirror = regularizer.reshape().astype(a.dtype), matrices.adjoint(a)

    def solved(gram: Array, right: Array) -> Array:
        lower = elimination.cholesky(gram + matrices.identity(gram.shape, a.dtype) * ridge)
        xp.require(abs(matrices.diagonal(lower)) > 0, "the matrix is rank deficient")
        middle = substitute(lower, right, is_lower=True)
        return substitute(matrices.adjoint(lower), middle, is_lower=False)

    (solution,) = xp.cond(
        rows >= columns,
        lambda: [solved(nn.matmul(mirror, a), nn.matmul(mirror, b))],
        lambda: [nn.matmul(mirror, solved(nn.matmul(a, mirror), b))],
    )
    return like(x, solution)


@rule("TridiagonalSolve")
def tridiagonal_solve(
    diagonals: Array, rhs: Array, *, partial_pivoting: bool = True, perturb_singular: bool = False
) -> Array:
    if perturb_singular:
        xp.refuse("perturb_singular is not supported")
    a = flat(xp.with_shape(diagonals, [*diagonals.shape[:-2], 3, diagonals.shape[-1]]))
    b = right_side(rhs, diagonals.shape[:-2], a.shape[2])
    return like(rhs, elimination.solve_tridiagonal(a, b, pivots=partial_pivoting))


@rule("TridiagonalMatMul")
def tridiagonal_matmul(upper: Array, main: Array, lower: Array, x: Array) -> Array:
    *batch, size, _ = x.shape
    xp.same_shape(upper.shape, main.shape, lower.shape, [*batch, 1, size])

    def element(*at: Array) -> Array:
        *n, i, j = at

        def term(diagonal: Array, row: Array) -> Array:
            inside = xp.clamp_index(row, size)
            return xp.where(inside == row, diagonal[(*n, 0, i)] * x[(*n, inside, j)], 0)

        return term(upper, i + 1) + term(main, i) + term(lower, i - 1)

    return xp.tabulate(x.shape, element)


@rule("Qr")
def qr(x: Array, *, full_matrices: bool = False) -> list[Array]:
    return [like(x, factor) for factor in householder.qr(flat(x), full_matrices)]


@rule("Svd")
def svd(x: Array, *, compute_uv: bool = True, full_matrices: bool = False) -> list[Array]:
    if not compute_uv:
        return [like(x, spectra.singular_values(flat(x))), *[xp.zeros([], x.dtype)] * 2]
    return [like(x, each) for each in spectra.svd(flat(x), full_matrices)]


@rule("SelfAdjointEigV2")
def self_adjoint_eig(x: Array, *, compute_v: bool = True) -> list[Array]:
    values, vectors = spectra.eigh(square(x), has_vectors=compute_v)
    return [like(x, values), like(x, vectors) if compute_v else xp.zeros([], x.dtype)]
