"""The square root, the logarithm and the exponential of a matrix."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes, sizes
from tf2iree.dialects import nn
from tf2iree.passes.lower.algorithms.linalg.matrices import Matrix, adjoint, dot, for_each, identity
from tf2iree.passes.lower.algorithms.linalg.schur import Schur

_MOST_HALVINGS = 64
_RADIUS = 0.25
"""Within it, each term of the logarithm's series gives two more bits."""


def square_root(x: Array) -> Array:
    """The principal root. A real matrix with a negative eigenvalue has no real one: it is NaN."""
    schur = Schur.of(x)
    root = _from_triangle(schur, for_each("root", _take_root, schur.triangle * schur.scale)[0])
    if x.kind == "c":
        return root
    values = schur.values()[:, None]
    is_negative = (xp.imag(values) == 0) & (xp.real(values) < 0)
    return xp.where(xp.any(is_negative, 2, keepdims=True), np.nan, xp.real(root))


def logarithm(x: Array) -> Array:
    """The principal logarithm: roots bring the matrix near the identity, where a series serves."""
    schur, size, terms = Schur.of(x), x.shape[1], np.finfo(x.dtype).nmant // 2 + 1
    triangle, real = schur.triangle * schur.scale, dtypes.real_dtype(x.dtype)

    def take_logarithm(t: Matrix, series: Matrix) -> None:
        def unit(i: Array, j: Array) -> Array:
            return (i == j).astype(x.dtype)

        def is_far(roots: Array, _: Array) -> Array:
            like = xp.constant(0, real)

            def row(i: Array, most: Array) -> list[Array]:
                return [xp.maximum(most, dot(i, size, lambda j: abs(t[i, j] - unit(i, j)), like))]

            return (xp.for_loop(0, size, row, [like])[0] > _RADIUS) & (roots < _MOST_HALVINGS)

        def halve(roots: Array, factor: Array) -> list[Array]:
            _take_root(t)
            return [roots + 1, factor * 2]

        _, factor = xp.while_loop(is_far, halve, [0, xp.constant(1, real)])

        def horner(step: Array, i: Array, j: Array) -> None:
            weight = (factor / (terms - step).astype(real)).astype(x.dtype)

            def term(m: Array) -> Array:
                return (t[i, m] - unit(i, m)) * (unit(m, j) * weight - series[m, j])

            series[i, j] = dot(i, j + 1, term, x)

        def add_term(step: Array) -> None:
            xp.for_loop(0, size, lambda i: xp.for_loop(i, size, lambda j: horner(step, i, j)))

        xp.for_loop(0, terms, add_term)

    _, series = for_each("logarithm", take_logarithm, triangle, xp.zeros(x.shape, x.dtype))
    # Near 1, the diagonal has lost digits.
    exact = xp.tabulate(
        x.shape, lambda n, i, j: xp.where(i == j, xp.log(triangle[n, i, i]), series[n, i, j])
    )
    return _from_triangle(schur, exact)


def exponential(x: Array) -> Array:
    """Sums the series of a matrix that is halved until it is small, and squares that again."""
    norm = xp.max(xp.sum(abs(x), 1, keepdims=True), 2, keepdims=True)
    halvings = xp.where(norm > 1, xp.minimum(xp.ceil(xp.log(norm) / np.log(2)), _MOST_HALVINGS), 0)
    small, one = x * xp.power(0.5, halvings).astype(x.dtype), identity(x.shape, x.dtype)
    terms = 18 if np.finfo(x.dtype).bits == 64 else 11

    def horner(step: Array, so_far: Array) -> list[Array]:
        return [one + nn.matmul(small, so_far) / xp.asarray(terms - step).astype(x.dtype)]

    def square(step: Array, y: Array) -> list[Array]:
        return [xp.where(xp.asarray(step).astype(halvings.dtype) < halvings, nn.matmul(y, y), y)]

    most = sizes.maximum(xp.max(halvings.astype(np.int32)).as_size(), 0)
    return xp.for_loop(0, most, square, xp.for_loop(0, terms, horner, [one]))[0]


def _take_root(t: Matrix) -> None:
    """Replaces a triangular matrix by its square root."""

    def column(j: Array) -> None:
        def entry(up: Array) -> None:
            i = j - 1 - up
            known = dot(i + 1, j, lambda k: t[i, k] * t[k, j], t[j, j])
            t[i, j] = (t[i, j] - known) / (t[i, i] + t[j, j])

        t[j, j] = xp.sqrt(t[j, j])
        xp.for_loop(0, j, entry)

    xp.for_loop(0, t.whole.shape[-1], column)


def _from_triangle(schur: Schur, triangle: Array) -> Array:
    whole = nn.matmul(nn.matmul(schur.basis, triangle), adjoint(schur.basis))
    return xp.where(schur.has_converged[:, None, None], whole, np.nan)
