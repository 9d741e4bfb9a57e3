"""Exact decimal numbers inside a kernel, so that floats are read and printed as in C."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand
from tf2iree.passes.lower.strings.collector import Collector, for_each, repeat_while, when

MOST_DIGITS = 800
"""Further digits only tell whether a number lies above a tie between two doubles."""
_CAPACITY = 2048
_MOST_DOUBLINGS = 24
"""At a time, so that a digit times five to this power fits 63 bits."""
_FIVES = 5 ** np.arange(_MOST_DOUBLINGS + 1)
_LOG2_10 = 217_706
"""Times 2**16, rounded up."""


class Decimal:
    """A number that is not negative: `count` digits, the lowest first, times `10**exponent`."""

    def __init__(self, collector: Collector) -> None:
        self._digits = collector.scratch(xp.empty([_CAPACITY], np.int8))
        self.count, self.exponent, self._carry = (collector.variable() for _ in range(3))

    @property
    def magnitude(self) -> Array:
        """How many digits stand before the point; negative for as many zeros after it."""
        return self.count.get() + self.exponent.get()

    def digit(self, power: Operand) -> Array:
        """Gives the digit that counts `10**power`."""
        at = power - self.exponent.get()
        is_inside = (at >= 0) & (at < self.count.get())
        return xp.where(is_inside, self._digits[xp.clip(at, 0, _CAPACITY - 1)].astype(np.int64), 0)

    def set_digit(self, position: Operand, digit: Operand) -> None:
        self._digits[position] = digit

    def set_float(self, x: Array) -> None:
        """Takes the absolute value of a finite float."""
        bits = xp.bitcast(x.astype(np.float64), np.int64)
        biased, fraction = bits >> 52 & 0x7FF, bits & 2**52 - 1
        self.count.set(0)
        self.exponent.set(0)
        self._carry.set(xp.where(biased > 0, fraction | 2**52, fraction))
        self._append_carry()
        when(self.count.get() > 0, lambda: self._double(xp.maximum(biased, 1) - 1075))

    def nearest_float(self, dtype: np.dtype[np.floating]) -> Array:
        """Gives the bits of the nearest float, as an `int64`. This changes the number."""
        info, magnitude = np.finfo(dtype), self.magnitude
        infinity, least = (2 * info.maxexp - 1) << info.nmant, info.minexp - info.nmant

        def rounded() -> list[Array]:
            scale = 61 - (magnitude * _LOG2_10 >> 16)
            self._double(scale)  # Now there are 58 to 62 bits before the point.
            (whole,) = xp.for_loop(
                0, 19, lambda n, total: [total * 10 + self.digit(18 - n)], [xp.constant(0)]
            )
            whole |= self._has_digits_below(0).astype(np.int64)
            width = 56 + sum((whole >> n > 0).astype(np.int64) for n in range(56, 63))
            exponent = xp.maximum(width - 1 - info.nmant - scale, least)
            dropped = xp.minimum(exponent + scale, 63)
            kept, half = whole >> dropped, xp.constant(1) << dropped - 1
            rest = whole - (kept << dropped)
            kept += ((rest > half) | ((rest == half) & (kept & 1 == 1))).astype(np.int64)
            biased = xp.minimum(exponent - least, 2 * info.maxexp - 2)
            total = xp.minimum(kept, infinity - (biased << info.nmant)) + (biased << info.nmant)
            return [total]

        is_zero = (self.count.get() == 0) | (magnitude < -330)
        extreme = xp.where(is_zero, 0, xp.constant(infinity))
        return xp.cond(is_zero | (magnitude > 310), lambda: [extreme], rounded)[0]

    def round_at(self, power: Array) -> None:
        """Rounds half to even at `10**power`."""
        following, is_odd = self.digit(power - 1), self.digit(power) & 1 == 1
        goes_up = (following > 5) | (
            (following == 5) & (is_odd | self._has_digits_below(power - 1))
        )
        self._carry.set(goes_up.astype(np.int64))
        kept = power - self.exponent.get()
        when(goes_up, lambda: self._multiply(1, kept))
        for_each(0, xp.minimum(kept, self.count.get()), lambda n: self.set_digit(n, 0))

    def _has_digits_below(self, power: Operand) -> Array:
        stop = xp.minimum(power - self.exponent.get(), self.count.get())
        return xp.for_loop(0, stop, lambda n, has: [has | (self._digits[n] != 0)], [False])[0]

    def _double(self, times: Array) -> None:
        """Multiplies by `2**times`. Halving is multiplying by five, and moving the point."""

        def step(done: Array) -> None:
            now = xp.minimum(abs(times) - done, _MOST_DOUBLINGS)
            self._multiply(xp.where(times < 0, xp.constant(_FIVES)[now], xp.constant(1) << now), 0)

        self.exponent.add(xp.minimum(times, 0))
        xp.for_loop(0, abs(times), step, step=_MOST_DOUBLINGS)

    def _multiply(self, factor: Operand, start: Operand) -> None:
        """Multiplies the digits from position `start` on, and adds the carry."""

        def step(n: Array) -> None:
            product = self._digits[n].astype(np.int64) * factor + self._carry.get()
            self._carry_on(n, product)

        for_each(start, self.count.get(), step)
        self._append_carry()

    def _append_carry(self) -> None:
        def step() -> None:
            self._carry_on(self.count.get(), self._carry.get())
            self.count.add(1)

        repeat_while(lambda: self._carry.get() > 0, step)

    def _carry_on(self, position: Array, value: Array) -> None:
        self._digits[position] = xp.fmod(value, 10)
        self._carry.set(xp.truncate_divide(value, 10))
