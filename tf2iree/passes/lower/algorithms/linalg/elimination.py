"""Cholesky and LU factorisations, and solving by substitution."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.passes.lower.algorithms.linalg.matrices import Matrix, diagonal, dot, for_each


def cholesky(x: Array) -> Array:
    """Reads the lower triangle. That of the result is NaN unless `x` is positive definite."""
    batch, size, _ = x.shape

    def factor(a: Matrix, failed: Matrix) -> None:
        def entry(i: Array, j: Array) -> None:
            rest = a[i, j] - dot(0, j, lambda k: a[i, k] * xp.conj(a[j, k]), x)
            a[i, j] = xp.where(i == j, xp.sqrt(xp.real(rest)).astype(x.dtype), rest / a[j, j])
            failed[()] |= (i == j) & (xp.real(rest) <= 0)

        xp.for_loop(0, size, lambda i: xp.for_loop(0, i + 1, lambda j: entry(i, j)))

    lower, failed = for_each("cholesky", factor, x, xp.zeros([batch], bool))
    return xp.tabulate(
        x.shape, lambda n, i, j: xp.where(j > i, 0, xp.where(failed[n], np.nan, lower[n, i, j]))
    )


class Lu(NamedTuple):
    factors: Array
    """Both triangles; the lower one's diagonal is 1, and is not stored."""
    order: Array
    """The row of the matrix that each row of the product is."""
    sign: Array

    @classmethod
    def of(cls, x: Array) -> Lu:
        batch, size, _ = x.shape

        def factor(a: Matrix, order: Matrix, sign: Matrix) -> None:
            def column(k: Array) -> None:
                def larger(i: Array, best: Array) -> list[Array]:
                    return [xp.where(abs(a[i, k]) > abs(a[best, k]), i, best)]

                def eliminate(i: Array) -> None:
                    a[i, k] = xp.where(a[k, k] == 0, a[i, k], a[i, k] / a[k, k])
                    a.add_row(i, k, -a[i, k], k + 1)

                (pivot,) = xp.for_loop(k + 1, size, larger, [k])
                xp.for_loop(0, size, lambda j: a.swap((k, j), (pivot, j)))
                order.swap(k, pivot)
                sign[()] = xp.where(pivot == k, sign[()], -sign[()])
                xp.for_loop(k + 1, size, eliminate)

            xp.for_loop(0, size, column)

        order = xp.broadcast_to(xp.arange(size, np.int32), [batch, size])
        return cls(*for_each("lu", factor, x, order, xp.full([batch], 1, x.dtype)))

    def require_invertible(self) -> None:
        xp.require(abs(diagonal(self.factors)) > 0, "the matrix is not invertible")

    def solve(self, rhs: Array) -> Array:
        self.require_invertible()
        permuted = xp.tabulate(rhs.shape, lambda n, i, j: rhs[n, self.order[n, i], j])
        middle = substitute(self.factors, permuted, is_lower=True, is_unit=True)
        return substitute(self.factors, middle, is_lower=False)


def substitute(
    triangle: Array, rhs: Array, *, is_lower: bool, is_unit: bool = False, is_banded: bool = False
) -> Array:
    """Solves a triangular system. A banded one is given as its diagonals, the highest first."""
    _, size, columns = rhs.shape
    bands: Size = triangle.shape[1]

    def solve(x: Matrix) -> None:
        def entry(i: Array, j: Array) -> Array:
            if not is_banded:
                return triangle[x.worker, i, j]
            return triangle[x.worker, i - j + (0 if is_lower else bands - 1), i]

        def row(step: Array) -> None:
            i = step if is_lower else size - 1 - step

            def divide(c: Array) -> None:
                x[i, c] /= entry(i, i)

            low, high = xp.maximum(i + 1 - bands, 0), xp.minimum(i + bands, size)
            start, stop = (low, i) if is_lower else (i + 1, high)
            xp.for_loop(start, stop, lambda j: x.add_row(i, j, -entry(i, j)))
            if not is_unit:
                xp.for_loop(0, columns, divide)

        xp.for_loop(0, size, row)

    return for_each("triangular_solve", solve, rhs)[0]


def solve_tridiagonal(diagonals: Array, rhs: Array, *, pivots: bool) -> Array:
    """Solves tridiagonal systems.

    `diagonals` is `[batch, 3, size]`, the upper one first. A singular matrix gives NaN.
    """
    batch, size, columns = rhs.shape

    def eliminate(band: Matrix, x: Matrix) -> None:
        """Eliminates below the diagonal.

        Row `i` of `band` holds the columns from `i - 1` to `i + 2`.
        """

        def step(i: Array) -> None:
            upper = xp.where(pivots & (abs(band[i + 1, 0]) > abs(band[i, 1])), i + 1, i)
            for k in range(3):
                band.swap((i, k + 1), (upper, xp.where(upper == i, k + 1, k)))
            xp.for_loop(0, columns, lambda c: x.swap((i, c), (upper, c)))
            factor = -band[i + 1, 0] / band[i, 1]
            for k in (1, 2):
                band[i + 1, k] += factor * band[i, k + 1]
            x.add_row(i + 1, i, factor)

        xp.for_loop(0, size - 1, step)

    by_rows = xp.pad(diagonals[:, ::-1].transpose(0, 2, 1), [(0, 0), (0, 0), (0, 1)])
    band, x = for_each("tridiagonal_elimination", eliminate, by_rows, rhs)
    upper = xp.tabulate([batch, 3, size], lambda n, k, i: band[n, i, 3 - k])
    is_singular = xp.any(band[:, :, 1:2] == 0, 1, keepdims=True)
    return xp.where(is_singular, np.nan, substitute(upper, x, is_lower=False, is_banded=True))
