"""The implicit QR method with Wilkinson's shift, on a real matrix with two distinct diagonals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.control import vector_loop
from tf2iree.arrays.floats import negated_where
from tf2iree.passes.lower.algorithms.linalg.matrices import Matrix

_MOST_STEPS = 60
"""For one value. The method converges cubically, and seldom needs more than 3."""


@dataclass(frozen=True)
class _Band:
    """It comes from a matrix whose largest element is 1."""

    main: Matrix
    side: Matrix
    """Element `k` joins `k - 1` and `k`. The first and the last are 0."""
    vectors: Matrix
    """Its rows take each rotation of the columns."""

    def diagonalize(self) -> None:
        count = self.main.whole.shape[-1]

        def split_off(done: Array) -> None:
            last = count - 1 - done

            def step(taken: Array) -> list[Array]:
                self._step(last)
                return [taken + 1]

            xp.while_loop(lambda taken: self._is_joined(last) & (taken < _MOST_STEPS), step, [0])
            self.side[last] = 0

        xp.for_loop(0, count, split_off)

    def _step(self, last: Array) -> None:
        """Rotates the block that ends at `last`, so that its last side element shrinks."""
        raise NotImplementedError

    def _is_joined(self, k: Array) -> Array:
        beside = abs(self.main[xp.maximum(k - 1, 0)]) + abs(self.main[k])
        return abs(self.side[k]) > self._epsilon * xp.maximum(beside, 0.25)

    @property
    def _epsilon(self) -> float:
        return float(np.finfo(self.main.whole.dtype).eps)


class Tridiagonal(_Band):
    """A symmetric one."""

    def _step(self, last: Array) -> None:
        main, side = self.main, self.side
        (first,) = xp.while_loop(self._is_joined, lambda k: [k - 1], [last])

        def chase(k: Array, kept: Array, bulge: Array) -> list[Array]:
            cosine, sine, side[k] = _rotation(kept, bulge)
            upper, lower, between, below = main[k], main[k + 1], side[k + 1], side[k + 2]
            along = (lower - upper) * sine + 2 * cosine * between
            main[k], main[k + 1] = upper + sine * along, lower - sine * along
            side[k + 2] = cosine * below
            _rotate(self.vectors, k, k + 1, cosine, sine)
            return [cosine * along - between, sine * below]

        shift = _wilkinson_shift(main[last - 1], side[last], main[last])
        side[last], _ = xp.for_loop(first, last, chase, [main[first] - shift, side[first + 1]])
        side[first] = 0


@dataclass(frozen=True)
class Bidiagonal(_Band):
    """An upper one."""

    left_vectors: Matrix
    """Its rows take each rotation of the rows."""

    def _step(self, last: Array) -> None:
        def goes_on(k: Array) -> Array:
            return self._is_joined(k) & (abs(self.main[xp.maximum(k - 1, 0)]) > self._epsilon / 4)

        (first,) = xp.while_loop(goes_on, lambda k: [k - 1], [last])
        xp.cond(
            self._is_joined(first),
            lambda: self._clear_row_before(first, last),
            lambda: self._sweep(first, last),
        )
        self.side[first] = 0

    def _clear_row_before(self, first: Array, last: Array) -> None:
        """That row has 0 on the diagonal, which no shift would get past."""
        main, side = self.main, self.side

        def chase(k: Array, bulge: Array) -> list[Array]:
            cosine, sine, main[k] = _rotation(main[k], bulge)
            beside = side[k + 1]
            side[k + 1] = cosine * beside
            _rotate(self.left_vectors, k, first - 1, cosine, sine)
            return [-sine * beside]

        xp.for_loop(first, last + 1, chase, [side[first]])

    def _sweep(self, first: Array, last: Array) -> None:
        main, side = self.main, self.side

        def chase(k: Array, kept: Array, bulge: Array) -> list[Array]:
            cosine, sine, side[k] = _rotation(kept, bulge)
            _rotate(self.vectors, k, k + 1, cosine, sine)
            upper, between = _rotated(main[k], side[k + 1], cosine, sine)
            bulge, lower, below = sine * main[k + 1], cosine * main[k + 1], side[k + 2]
            cosine, sine, main[k] = _rotation(upper, bulge)
            _rotate(self.left_vectors, k, k + 1, cosine, sine)
            kept, main[k + 1] = _rotated(between, lower, cosine, sine)
            side[k + 2] = cosine * below
            return [kept, sine * below]

        upper, lower = (main[k] * main[k] + side[k] * side[k] for k in (last - 1, last))
        shift, head = _wilkinson_shift(upper, main[last - 1] * side[last], lower), main[first]
        start = [head * head - shift, head * side[first + 1]]
        side[last], _ = xp.for_loop(first, last, chase, start)


def _wilkinson_shift(upper: Array, between: Array, lower: Array) -> Array:
    """The eigenvalue of a symmetric 2x2 matrix that is nearer to its lower corner."""
    slope = (upper - lower) / (2 * between)
    return lower - between / (slope + negated_where(slope < 0, xp.sqrt(slope * slope + 1)))


def _rotation(kept: Array, cleared: Array) -> tuple[Array, Array, Array]:
    """The cosine and the sine that clear the second number, and what the first becomes."""
    square, limits = kept * kept + cleared * cleared, np.finfo(kept.dtype)
    is_nothing, length = square < limits.tiny / limits.eps, xp.sqrt(square)
    return (
        xp.where(is_nothing, 1, kept / length),
        xp.where(is_nothing, 0, cleared / length),
        xp.where(is_nothing, kept, length),
    )


def _rotated(a: Array, b: Array, cosine: Array, sine: Array) -> tuple[Array, Array]:
    return cosine * a + sine * b, cosine * b - sine * a


def _rotate(matrix: Matrix, p: Array, q: Array, cosine: Array, sine: Array) -> None:
    cosine, sine = (each.astype(matrix.whole.dtype) for each in (cosine, sine))

    def step(i: Array) -> None:
        matrix[p, i], matrix[q, i] = _rotated(matrix[p, i], matrix[q, i], cosine, sine)

    vector_loop(0, matrix.whole.shape[-1], step)
