"""The range of a quantised tensor in TF1, which spreads an integer type's levels over an interval.

TensorFlow converts a whole tensor in `float32`, and a single number in `float64`. Both are here,
since they round to different levels.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, dtypes
from tf2iree.arrays.floats import round_half_away, rounded


@dataclass(frozen=True)
class Range:
    low: Array
    high: Array
    least: int
    greatest: int
    dtype: DTypeLike

    @classmethod
    def of(cls, dtype: DTypeLike, low: Array, high: Array) -> Range:
        least, greatest = map(int, dtypes.limits(np.dtype(dtype)))
        return cls(low, high, least, greatest, dtype)

    @classmethod
    def given(cls, dtype: DTypeLike, low: Array, high: Array) -> Range:
        """The range from two operands, each of one element."""
        return cls.of(dtype, low.reshape(), high.reshape())

    @property
    def ends(self) -> list[Array]:
        return [self.low, self.high]

    @property
    def width(self) -> Array:
        return self.high - self.low

    @property
    def step(self) -> Array:
        return self.width / float(self.greatest - self.least)

    def to_floats(self, levels: Array) -> Array:
        start = self._start() - self.step * float(self.least)
        return start + rounded(levels.astype(np.float32) * self.step)

    def to_levels(self, x: Array) -> Array:
        steps = self.greatest - self.least
        width = self.width.astype(np.float32 if steps < 2**24 else np.float64)
        scale = xp.where(width == 0, 0, float(steps) / width).astype(np.float32)
        levels = round_half_away(x * scale) - (round_half_away(self.low * scale) - self.least)
        return xp.clip(levels, self.least, min(self.greatest, 2**31 - 2**7)).astype(self.dtype)

    def exact_value(self, level: Operand) -> Array:
        step = self._span() / self._count
        steps = xp.asarray(level).astype(np.float64) - self.least
        return (self._start().astype(np.float64) + steps * step).astype(np.float32)

    def unbounded_level(self, value: Operand) -> Array:
        """The level nearest to a number, as an `int64`, which may lie outside the range."""
        scale = self._count / self._span()
        own, first = (
            round_half_away(xp.asarray(each, np.float32).astype(np.float64) * scale)
            for each in (value, self.low)
        )
        return xp.where(self.width == 0, 0, own - first).astype(np.int64) + self.least

    def exact_level(self, value: Operand) -> Array:
        return self.bounded(self.unbounded_level(value))

    def bounded(self, levels: Array) -> Array:
        return xp.clip(levels, self.least, self.greatest).astype(self.dtype)

    def centred(self, levels: Array) -> Array:
        """Counts the levels from that of 0, in `int32`."""
        return levels.astype(np.int32) - self.unbounded_level(0.0).astype(np.int32)

    def times(self, other: Range) -> Range:
        """The range of the products of centred levels."""
        step = self.step * other.step
        return Range.of(np.int32, step * -(2.0**31), step * 2.0**31)

    @property
    def _count(self) -> float:
        return float(self.greatest - self.least + 1)

    def _span(self) -> Array:
        """The width with one more step. Its rounding decides the tie at 0 in a symmetric range."""
        return self.width.astype(np.float64) * (self._count / (self._count - 1))

    def _start(self) -> Array:
        """The low end, moved so that 0 is a level."""
        start = rounded(round_half_away(self.low / self.step) * self.step)
        return xp.where(self.width == 0, self.low, start)


def require_dtype(dtype: DTypeLike, *allowed: DTypeLike) -> None:
    """Refuses the types for which TensorFlow has no kernel, and so defines no result."""
    if np.dtype(dtype) not in allowed:
        names = " or ".join(f"q{np.dtype(each)}" for each in allowed)
        xp.refuse(f"it has q{np.dtype(dtype)} where TensorFlow's kernel has {names}")
