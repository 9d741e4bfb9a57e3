"""Householder's reflections, and the QR factorisation by them.

Every matrix here is transposed, so that its columns are contiguous.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Size, sizes
from tf2iree.arrays.control import vector_loop
from tf2iree.passes.lower.algorithms.linalg.matrices import Matrix, dot, for_each, identity, squared


@dataclass(frozen=True)
class Reflections:
    """Reflection `k` is `I - gains[k] * v * adjoint(v)`.

    Its `v` is 1 at `k + offset`, and `mirrors[k]` holds the elements after that.
    """

    mirrors: Matrix
    gains: Matrix
    offset: int = 0

    def find(self, k: Array) -> Array:
        """Makes the reflection that clears the tail of `mirrors[k]`, and gives the new head.

        That is real. Its sign is that of Eigen and LAPACK.
        """
        column, at = self.mirrors, k + self.offset
        head = column[k, at]
        tail = dot(at + 1, self._length, lambda i: squared(column[k, i]), xp.real(head))
        norm, tiny = xp.sqrt(squared(head) + tail), np.finfo(head.dtype).tiny
        is_clear = (tail <= tiny) & (squared(xp.imag(head)) <= tiny)
        new = xp.where(xp.real(head) >= 0, -norm, norm).astype(head.dtype)

        def scale(i: Array) -> None:
            column[k, i] = xp.where(is_clear, 0, column[k, i] / (head - new))

        vector_loop(at + 1, self._length, scale)
        column[k, at] = xp.where(is_clear, head, new)
        self.gains[k] = xp.where(is_clear, 0, 1 - head / new)
        return xp.real(column[k, at])

    def clear(self, k: Array, target: Matrix) -> None:
        """Multiplies the columns after `k` by the adjoint of a reflection, from the left."""
        self._from_left(k, xp.conj(self.gains[k]), target, k + 1)

    def from_right(self, k: Array, target: Matrix, sums: Matrix) -> None:
        """Multiplies the rows after `k` by a reflection. `sums` is scratch for a column."""
        at, rows = k + self.offset, target.whole.shape[-1]

        def element(j: Array) -> Array:
            return xp.where(j == at, 1, self.mirrors[k, j])

        def gather(j: Array) -> None:
            factor = element(j)

            def add(i: Array) -> None:
                sums[i] = xp.where(j == at, 0, sums[i]) + factor * target[j, i]

            vector_loop(k + 1, rows, add)

        def spread(j: Array) -> None:
            factor = self.gains[k] * xp.conj(element(j))

            def subtract(i: Array) -> None:
                target[j, i] -= factor * sums[i]

            vector_loop(k + 1, rows, subtract)

        xp.for_loop(at, self._length, gather)
        xp.for_loop(at, self._length, spread)

    def multiply_out(self, count: Size, target: Matrix) -> None:
        """Turns the first columns of the identity into those of the product of `count` of them."""

        def apply(step: Array) -> None:
            k = count - 1 - step
            self._from_left(k, self.gains[k], target, k + self.offset)

        xp.for_loop(0, count, apply)

    @property
    def _length(self) -> Size:
        return self.mirrors.whole.shape[-1]

    def _from_left(self, k: Array, gain: Array, target: Matrix, first: Operand) -> None:
        mirrors, at = self.mirrors, k + self.offset

        def reflect(j: Array) -> None:
            rest = dot(at + 1, self._length, lambda i: xp.conj(mirrors[k, i]) * target[j, i], gain)
            factor = gain * (target[j, at] + rest)

            def subtract(i: Array) -> None:
                target[j, i] -= factor * mirrors[k, i]

            target[j, at] -= factor
            vector_loop(at + 1, self._length, subtract)

        xp.for_loop(first, target.whole.shape[1], reflect)


def qr(x: Array, is_full: bool) -> tuple[Array, Array]:
    """Factors each matrix into Q and R."""
    batch, rows, columns = x.shape
    steps = sizes.minimum(rows, columns)
    inner = rows if is_full else steps

    def factor(a: Matrix, q: Matrix, gains: Matrix) -> None:
        reflections = Reflections(a, gains)

        def clear_column(k: Array) -> None:
            reflections.find(k)
            reflections.clear(k, a)

        xp.for_loop(0, steps, clear_column)
        reflections.multiply_out(steps, q)

    start = (
        x.transpose(0, 2, 1),
        identity((batch, inner, rows), x.dtype),
        xp.empty([batch, steps], x.dtype),
    )
    a, q, _ = for_each("qr", factor, *start)
    r = xp.tabulate([batch, inner, columns], lambda n, i, j: xp.where(i > j, 0, a[n, j, i]))
    return q.transpose(0, 2, 1), r
