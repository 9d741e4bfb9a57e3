"""QR by Householder reflections; singular values and eigenvalues by Jacobi rotations."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.floats import negated_where
from tf2iree.dialects import nn
from tf2iree.passes.lower.algorithms.linalg.matrices import (
    Matrix,
    adjoint,
    ascending,
    diagonal,
    dot,
    for_each,
    identity,
    magnitude,
    phase,
    squared,
)

_MOST_SWEEPS = 40
"""Jacobi's method converges quadratically, and seldom needs more than 10."""


def qr(x: Array, is_full: bool) -> tuple[Array, Array]:
    """Factors each matrix into Q and R. The signs are those of Eigen and LAPACK."""
    batch, rows, columns = x.shape
    steps = sizes.minimum(rows, columns)
    inner = rows if is_full else steps
    tiny = np.finfo(x.dtype).tiny

    def factor(a: Matrix, q: Matrix, gains: Matrix) -> None:
        """Applies Householder's reflections.

        Both matrices are transposed, so that columns are contiguous. `a` keeps the mirrors.
        """

        def reflect(target: Matrix, j: Array, k: Array, gain: Array) -> None:
            along = target[j, k] + dot(k + 1, rows, lambda i: xp.conj(a[k, i]) * target[j, i], x)

            def subtract(i: Array) -> None:
                target[j, i] -= gain * along * a[k, i]

            target[j, k] -= gain * along
            xp.for_loop(k + 1, rows, subtract)

        def clear_column(k: Array) -> None:
            head = a[k, k]
            tail = dot(k + 1, rows, lambda i: squared(a[k, i]), xp.real(head))
            norm = xp.sqrt(squared(head) + tail)
            is_clear = (tail <= tiny) & (squared(xp.imag(head)) <= tiny)
            new = xp.where(xp.real(head) >= 0, -norm, norm).astype(x.dtype)

            def scale(i: Array) -> None:
                a[k, i] = xp.where(is_clear, 0, a[k, i] / (head - new))

            xp.for_loop(k + 1, rows, scale)
            a[k, k], gains[k] = xp.where(is_clear, head, new), xp.where(is_clear, 0, 1 - head / new)
            xp.for_loop(k + 1, columns, lambda j: reflect(a, j, k, xp.conj(gains[k])))

        def accumulate(step: Array) -> None:
            k = steps - 1 - step
            xp.for_loop(k, inner, lambda j: reflect(q, j, k, gains[k]))

        xp.for_loop(0, steps, clear_column)
        xp.for_loop(0, steps, accumulate)

    start = (
        x.transpose(0, 2, 1),
        identity((batch, inner, rows), x.dtype),
        xp.empty([batch, steps], x.dtype),
    )
    a, q, _ = for_each("qr", factor, *start)
    r = xp.tabulate([batch, inner, columns], lambda n, i, j: xp.where(i > j, 0, a[n, j, i]))
    return q.transpose(0, 2, 1), r


def svd(x: Array, is_full: bool) -> tuple[Array, Array, Array]:
    """The singular values from the greatest down, `u` and `v`."""
    _, rows, columns = x.shape
    count = sizes.minimum(rows, columns)
    if count == rows != columns:
        values, v, u = svd(adjoint(x), is_full)
        return values, u, v
    unit = magnitude(x)
    turned, v = _orthogonalized(x / unit.astype(x.dtype))
    lengths = xp.sqrt(xp.sum(squared(turned), 2))
    order = ascending(-lengths)
    # QR normalises the columns, and finds a basis where they vanish.
    q, r = qr(_columns(turned, order, count), is_full)
    phases = xp.pad(phase(diagonal(r)), [(0, 0), (0, q.shape[2] - count)], 1)
    values = xp.tabulate([x.shape[0], count], lambda n, k: lengths[n, order[n, k]] * unit[n, 0, 0])
    return values, q * phases[:, None], _columns(v, order, columns if is_full else count)


def eigh(x: Array) -> tuple[Array, Array]:
    """The eigenvalues from the least up, and their vectors. Only the lower triangle is read.

    Once shifted to be positive definite, the matrix has its eigenvectors as singular vectors.
    """
    batch, size, _ = x.shape

    def mirrored(n: Array, i: Array, j: Array) -> Array:
        above = xp.where(i == j, xp.real(x[n, i, i]).astype(x.dtype), xp.conj(x[n, j, i]))
        return xp.where(i > j, x[n, i, j], above)

    whole = xp.tabulate(x.shape, mirrored)
    scaled = whole / magnitude(whole).astype(x.dtype)
    shift = xp.sqrt(xp.sum(squared(scaled), [1, 2], keepdims=True)) * 1.5
    _, v = _orthogonalized(scaled + identity((batch, size, size), x.dtype) * shift.astype(x.dtype))
    values = xp.sum(xp.real(xp.conj(v) * nn.matmul(v, whole, transpose_b=True)), 2)
    order = ascending(values)
    return xp.tabulate(values.shape, lambda n, k: values[n, order[n, k]]), _columns(v, order, size)


def _orthogonalized(x: Array) -> tuple[Array, ...]:
    """Finds a unitary `v` such that the columns of `x @ v` are orthogonal. Both are transposed."""
    batch, rows, columns = x.shape
    epsilon = np.finfo(x.dtype).eps

    def sweep_until_done(a: Matrix, v: Matrix) -> None:
        def pair(p: Array, q: Array, has_turned: Array) -> list[Array]:
            cross = dot(0, rows, lambda i: xp.conj(a[p, i]) * a[q, i], x)
            size = abs(cross)
            first = dot(0, rows, lambda i: squared(a[p, i]), size)
            second = dot(0, rows, lambda i: squared(a[q, i]), size)
            # A column that is all rounding error would be turned for ever.
            is_due = (size > epsilon * xp.sqrt(first * second)) & (size > epsilon**3)

            def turn() -> None:
                slope = (second - first) / (2 * size)
                tangent = negated_where(slope < 0, 1 / (abs(slope) + xp.sqrt(1 + slope * slope)))
                cosine = 1 / xp.sqrt(1 + tangent * tangent)
                sine = (cosine * tangent).astype(x.dtype) * phase(cross)
                for matrix in (a, v):
                    _rotate(matrix, p, q, cosine.astype(x.dtype), sine)

            xp.cond(is_due, turn)
            return [has_turned | is_due]

        def sweep(count: Array, _: Array) -> list[Array]:
            def against_later(p: Array, has_turned: Array) -> list[Array]:
                return xp.for_loop(p + 1, columns, lambda q, so: pair(p, q, so), [has_turned])

            return [count + 1, *xp.for_loop(0, columns, against_later, [False])]

        xp.while_loop(lambda count, goes_on: goes_on & (count < _MOST_SWEEPS), sweep, [0, True])

    start = x.transpose(0, 2, 1), identity((batch, columns, columns), x.dtype)
    return for_each("jacobi", sweep_until_done, *start)


def _rotate(matrix: Matrix, p: Array, q: Array, cosine: Array, sine: Array) -> None:
    def step(i: Array) -> None:
        a, b = matrix[p, i], matrix[q, i]
        matrix[p, i], matrix[q, i] = cosine * a - xp.conj(sine) * b, sine * a + cosine * b

    xp.for_loop(0, matrix.whole.shape[-1], step)


def _columns(transposed: Array, order: Array, count: Size) -> Array:
    batch, _, rows = transposed.shape
    return xp.tabulate([batch, rows, count], lambda n, i, k: transposed[n, order[n, k], i])
