"""Reads numbers from text, inside a kernel."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.strings.collector import Collector, for_each, when
from tf2iree.passes.lower.strings.decimal import MOST_DIGITS, Decimal
from tf2iree.passes.lower.strings.tensor import Text, is_between

_LARGEST_EXPONENT = 2**32


class NumberReader:
    """Text that is no number of the dtype fails the call."""

    def __init__(self, collector: Collector, dtype: DType) -> None:
        self._collector, self._dtype = collector, dtype
        self._message = f"a string is no decimal {dtype} number"
        if dtype.kind == "f":
            self._number = Decimal(collector)

    def read(self, text: Text) -> Array:
        text = text.stripped()
        is_negative = text.peek(0) == ord("-")
        unsigned = text.part((is_negative | (text.peek(0) == ord("+"))).astype(np.int64))
        return (self._float if self._dtype.kind == "f" else self._integer)(unsigned, is_negative)

    def _integer(self, text: Text, is_negative: Array) -> Array:
        info = np.iinfo(self._dtype)
        limit = xp.where(is_negative, xp.constant(-info.min, np.uint64), info.max)

        def add(at: Array, total: Array, fits: Array) -> list[Array]:
            digit = (text[at] - ord("0")).astype(np.uint64)
            return [total * 10 + digit, fits & (digit < 10) & (total <= (limit - digit) // 10)]

        may_fit = (text.length > 0) & (~is_negative | bool(info.min))
        total, fits = xp.for_loop(0, text.length, add, [xp.constant(0, np.uint64), may_fit])
        self._collector.require(fits, self._message)
        return xp.where(is_negative, -total, total).astype(self._dtype)

    def _float(self, text: Text, is_negative: Array) -> Array:
        same_width = np.dtype(f"i{self._dtype.itemsize}")

        def named() -> list[Array]:
            def is_word(word: bytes) -> Array:
                letters = text.little_endian(0, xp.minimum(text.length, len(word)))
                lowered = letters | int.from_bytes(b" " * len(word))
                return (text.length == len(word)) & (lowered == int.from_bytes(word, "little"))

            is_nan = is_word(b"nan")
            self._collector.require(is_nan | is_word(b"inf") | is_word(b"infinity"), self._message)
            nan, infinity = np.array([np.nan, np.inf], self._dtype).view(same_width).tolist()
            return [xp.where(is_nan, nan, xp.constant(infinity))]

        (bits,) = xp.cond(text.peek(0) > ord("9"), named, lambda: [self._finite(text)])
        signed = bits | is_negative.astype(np.int64) << 8 * self._dtype.itemsize - 1
        return xp.bitcast(signed.astype(same_width), self._dtype)

    def _finite(self, text: Text) -> Array:
        point = text.skip(0, _is_digit)
        has_point = (text.peek(point) == ord(".")).astype(np.int64)
        end = text.skip(point + has_point, _is_digit)
        self._collector.require(end > has_point, self._message)

        # The digits are numbered as if there were no point among them.
        def digit(n: Array) -> Array:
            return text[n + xp.where(n < point, 0, has_point)] - ord("0")

        total = end - has_point
        zeros = xp.minimum(text.skip(0, lambda byte: (byte == ord("0")) | (byte == ord("."))), end)
        first = zeros - xp.where(zeros > point, has_point, 0)
        kept, number = xp.minimum(total - first, MOST_DIGITS), self._number
        for_each(0, kept, lambda n: number.set_digit(kept - 1 - n, digit(first + n)))
        for_each(first + kept, total, lambda n: when(digit(n) > 0, lambda: number.set_digit(0, 1)))
        number.count.set(kept)
        number.exponent.set(point - first - kept + self._exponent(text.part(end)))
        return number.nearest_float(self._dtype)

    def _exponent(self, text: Text) -> Array:
        sign = text.peek(1)
        first = 1 + ((sign == ord("-")) | (sign == ord("+"))).astype(np.int64)
        is_valid = (text.peek(0) | 0x20 == ord("e")) & (text.length > first)
        is_valid &= text.skip(first, _is_digit) == text.length
        self._collector.require(is_valid | (text.length == 0), self._message)

        def add(at: Array, total: Array) -> list[Array]:
            return [xp.minimum(total * 10 + (text[at] & 0xF), _LARGEST_EXPONENT)]

        (size,) = xp.for_loop(first, text.length, add, [xp.constant(0)])
        return xp.where(sign == ord("-"), -size, size)


def _is_digit(byte: Array) -> Array:
    return is_between(byte, "0", "9")
