"""The Schur form of any square matrix, by Francis's QR steps, and the eigenvectors from it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand
from tf2iree.arrays.floats import negated_where
from tf2iree.dialects import nn
from tf2iree.passes.lower.algorithms.linalg.matrices import (
    Matrix,
    diagonal,
    dot,
    for_each,
    identity,
    magnitude,
    squared,
)

_MOST_STEPS_PER_ROW = 40
_PATIENCE = 16
"""After so many steps that split nothing off, other shifts break the cycle."""


class Schur(NamedTuple):
    """`x = basis @ (triangle * scale) @ adjoint(basis)`. All three are complex."""

    triangle: Array
    basis: Array
    scale: Array
    has_converged: Array

    @classmethod
    def of(cls, x: Array) -> Schur:
        """Factors each matrix.

        The shifts are the usual ones, so a real matrix's eigenvalues come in TensorFlow's order.
        """
        batch, size, _ = x.shape
        scale = magnitude(x).astype(x.dtype)
        start = x / scale, identity(x.shape, x.dtype), xp.empty([batch, size], x.dtype)
        blocks, basis, _, ended = for_each("schur", _to_blocks, *start, xp.zeros([batch], bool))
        dtype = np.result_type(x.dtype, np.complex64)

        def split_all(t: Matrix, u: Matrix) -> None:
            def visit(k: Array) -> None:
                xp.cond(t[k + 1, k] != 0, lambda: _split_block(t, u, k, is_real=x.kind == "f"))

            xp.for_loop(0, size - 1, visit)

        triangle, basis = for_each("split", split_all, blocks.astype(dtype), basis.astype(dtype))
        return cls(triangle, basis, scale.astype(dtype), ended)

    def values(self) -> Array:
        return diagonal(self.triangle) * self.scale[:, 0]

    def vectors(self) -> Array:
        """The eigenvectors, as columns of length 1."""
        size, epsilon = self.triangle.shape[1], np.finfo(self.triangle.dtype).eps

        def substitute(x: Matrix) -> None:
            def t(i: Array, j: Array) -> Array:
                return self.triangle[x.worker, i, j]

            def entry(k: Array, i: Array) -> None:
                gap = t(k, k) - t(i, i)
                found = dot(i + 1, k + 1, lambda j: t(i, j) * x[j, k], gap)
                x[i, k] = found / xp.where(abs(gap) < epsilon**2, epsilon, gap)
                # Equal eigenvalues make the entries grow, until they would overflow.
                shrink = (1 / xp.maximum(abs(x[i, k]), 1)).astype(gap.dtype)

                def rescale(j: Array) -> None:
                    x[j, k] *= shrink

                xp.for_loop(i, k + 1, rescale)

            xp.for_loop(0, size, lambda k: xp.for_loop(0, k, lambda up: entry(k, k - 1 - up)))

        start = identity(self.triangle.shape, self.triangle.dtype)
        vectors = nn.matmul(self.basis, for_each("eigenvectors", substitute, start)[0])
        return vectors / xp.sqrt(xp.sum(squared(vectors), 1, keepdims=True)).astype(vectors.dtype)


def _to_blocks(t: Matrix, u: Matrix, mirror: Matrix, has_ended: Matrix) -> None:
    """Makes `t` triangular, but for blocks of two rows on its diagonal."""
    size, epsilon = t.whole.shape[-1], np.finfo(t.whole.dtype).eps

    def to_hessenberg(k: Array) -> None:
        _reflect(t, u, mirror, k, xp.asarray(size), clears=True)

    def is_joined(k: Array) -> Array:
        above = xp.maximum(k - 1, 0)
        noise = xp.maximum(abs(t[above, above]) + abs(t[k, k]), epsilon) * epsilon
        return (k > 0) & ~(abs(t[k, above]) <= noise)

    def step(last: Array, stalled: Array, total: Array) -> list[Array]:
        (first,) = xp.while_loop(is_joined, lambda k: [k - 1], [last])
        xp.cond(first > 0, lambda: t.clear(first, first - 1))
        is_split = first >= last - 1
        is_stuck = (stalled > 0) & (stalled % _PATIENCE == 0)
        xp.cond(~is_split, lambda: _francis_step(t, u, mirror, first, last, is_stuck))
        return [xp.where(is_split, first - 1, last), xp.where(is_split, 0, stalled + 1), total + 1]

    def goes_on(last: Array, _: Array, total: Array) -> Array:
        return (last > 0) & (total <= (_MOST_STEPS_PER_ROW + 1) * size)

    xp.for_loop(1, size, to_hessenberg)
    has_ended[()] = xp.while_loop(goes_on, step, [size - 1, 0, 0])[0] <= 0


def _francis_step(
    t: Matrix, u: Matrix, mirror: Matrix, first: Array, last: Array, is_stuck: Array
) -> None:
    """Shifts by both eigenvalues of the last two rows, and chases the bulge down."""
    spread = (abs(t[last, last - 1]) + abs(t[last - 1, last - 2])).astype(t.whole.dtype)
    ends = (xp.where(is_stuck, t[last, last] + 0.75 * spread, t[k, k]) for k in (last, last - 1))
    r, s = (end - t[first, first] for end in ends)
    cross = xp.where(is_stuck, -0.4375 * spread * spread, t[last, last - 1] * t[last - 1, last])
    mirror[first] = (r * s - cross) / t[first + 1, first] + t[first, first + 1]
    mirror[first + 1] = t[first + 1, first + 1] - t[first, first] - r - s
    mirror[first + 2] = t[first + 2, first + 1]
    xp.for_loop(
        first, last, lambda k: _reflect(t, u, mirror, k, xp.minimum(k + 3, last + 1), k > first)
    )


def _reflect(t: Matrix, u: Matrix, mirror: Matrix, k: Array, stop: Array, clears: Operand) -> None:
    """Applies Householder's reflection of the rows and columns from `k` to `stop`.

    It either clears column `k - 1` below row `k`, or does so to the vector in `mirror`.
    """
    size, dtype = t.whole.shape[-1], t.whole.dtype

    def load(i: Array) -> None:
        mirror[i] = t[i, k - 1]

    xp.cond(clears, lambda: xp.for_loop(k, stop, load))
    head = mirror[k]
    tail = dot(k + 1, stop, lambda i: squared(mirror[i]), xp.real(head))
    norm = xp.sqrt(squared(head) + tail)
    new = xp.where(xp.real(head) >= 0, -norm, norm).astype(dtype)
    gain = 1 - head / new

    def scale(i: Array) -> None:
        mirror[i] = xp.where(i == k, 1, mirror[i] / (head - new))

    def column(j: Array) -> None:
        along = xp.conj(gain) * dot(k, stop, lambda i: xp.conj(mirror[i]) * t[i, j], head)

        def subtract(i: Array) -> None:
            t[i, j] -= along * mirror[i]

        xp.for_loop(k, stop, subtract)

    def row(matrix: Matrix, i: Array) -> None:
        along = gain * dot(k, stop, lambda j: matrix[i, j] * mirror[j], head)

        def subtract(j: Array) -> None:
            matrix[i, j] -= along * xp.conj(mirror[j])

        xp.for_loop(k, stop, subtract)

    def apply() -> None:
        xp.for_loop(k, stop, scale)
        xp.for_loop(xp.maximum(k - 1, 0), size, column)
        xp.for_loop(0, xp.minimum(stop + 1, size), lambda i: row(t, i))
        xp.for_loop(0, size, lambda i: row(u, i))

    xp.cond(~(tail <= np.finfo(dtype).tiny), apply)
    xp.cond(clears, lambda: xp.for_loop(k + 1, stop, lambda i: t.clear(i, k - 1)))


def _split_block(t: Matrix, u: Matrix, k: Array, *, is_real: bool) -> None:
    """Makes a block triangular, by turning one of its eigenvectors onto the first axis."""
    below, half = t[k + 1, k], (t[k, k] - t[k + 1, k + 1]) * 0.5
    middle, square = t[k + 1, k + 1] + half, half * half + below * t[k, k + 1]
    if is_real:  # A pair is exactly conjugate, and the one above the real axis leads.
        root = xp.make_complex(*(xp.sqrt(xp.maximum(xp.real(square) * s, 0)) for s in (1, -1)))
    else:
        root = xp.sqrt(square)
    root = negated_where(xp.real(xp.conj(half) * root) < 0, root)
    factor = (1 / xp.sqrt(squared(half + root) + squared(below))).astype(half.dtype)
    if is_real:  # The phase that TensorFlow gives a complex vector.
        factor *= xp.where(xp.imag(root) > 0, xp.sign(below) * 1j, 1)
    a, b = (half + root) * factor, below * factor

    def turn(matrix: Matrix, p: tuple[Array, Array], q: tuple[Array, Array], *by: Array) -> None:
        x, y = matrix[p], matrix[q]
        matrix[p], matrix[q] = by[0] * x + by[1] * y, xp.conj(by[0]) * y - xp.conj(by[1]) * x

    size = t.whole.shape[-1]
    xp.for_loop(k, size, lambda j: turn(t, (k, j), (k + 1, j), xp.conj(a), xp.conj(b)))
    xp.for_loop(0, k + 2, lambda i: turn(t, (i, k), (i, k + 1), a, b))
    xp.for_loop(0, size, lambda i: turn(u, (i, k), (i, k + 1), a, b))
    t[k, k], t[k + 1, k + 1], t[k + 1, k] = middle + root, middle - root, 0
