"""Writes numbers as C's `printf` does, inside a kernel."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand
from tf2iree.arrays.casts import widen
from tf2iree.passes.lower.strings.collector import Collector, Writer, when
from tf2iree.passes.lower.strings.decimal import Decimal
from tf2iree.passes.lower.strings.tensor import Text

_TENS = np.array([10**n for n in range(20)], np.uint64)


@dataclass(frozen=True)
class Format:
    conversion: str = "f"
    """For floats: `f`, `e` or `g`; or `r`, which is `g` with more digits if they are needed."""
    precision: int = 6
    width: int = 0
    flag: str = ""
    """One of `printf`'s: `-`, `0`, `+`, a space or `#`."""


class Printer:
    def __init__(self, collector: Collector, format_: Format, *, has_floats: bool) -> None:
        self._format = format_
        if has_floats:
            self._number = Decimal(collector)

    def write(self, out: Writer, x: Array | Text) -> None:
        if isinstance(x, Text):
            self._padded(out, None, x.length, lambda: out.write(x), has_digits=False)
        elif x.kind == "b":
            when(x, lambda: out.write(b"true"), lambda: out.write(b"false"))
        elif x.kind == "f":
            self._float(out, x)
        else:
            size = xp.where(x < 0, -x.astype(np.uint64), x.astype(np.uint64))
            count = _digit_count(size)
            is_negative = x < 0 if x.kind == "i" else None
            self._padded(out, is_negative, count, lambda: _digits(out, size, count))

    def _padded(
        self,
        out: Writer,
        is_negative: Array | None,
        length: Operand,
        write: Callable[[], object],
        *,
        has_digits: bool = True,
    ) -> None:
        flag = self._format.flag
        plus = ord(flag) if flag in ("+", " ") else 0
        sign = (
            xp.constant(0)
            if is_negative is None
            else xp.where(is_negative, ord("-"), xp.constant(plus))
        )
        room = self._format.width - (sign != 0).astype(np.int64) - length
        side = "after" if flag == "-" else "within" if flag == "0" and has_digits else "before"

        def pad(place: str, filler: str) -> None:
            if place == side and self._format.width > 0:
                out.repeat(ord(filler), room)

        pad("before", " ")
        when(sign != 0, lambda: out.put(sign))
        pad("within", "0")
        write()
        pad("after", " ")

    def _float(self, out: Writer, x: Array) -> None:
        is_negative = xp.bitcast(x, f"i{x.dtype.itemsize}") < 0

        def name() -> None:
            word = Text.literal(b"infnan").part(
                start := 3 * xp.isnan(x).astype(np.int64), start + 3
            )
            self._padded(out, is_negative, 3, lambda: out.write(word), has_digits=False)

        when(xp.isfinite(x), lambda: self._finite(out, widen(x), is_negative), name)

    def _finite(self, out: Writer, x: Array, is_negative: Array) -> None:
        number, keeps_point = self._number, self._format.flag == "#"
        is_scientific, unit, decimals = self._round(x)
        whole = xp.where(is_scientific, 1, xp.maximum(number.magnitude, 1))
        has_point = (decimals > 0) | keeps_point
        size = abs(unit).astype(np.uint64)
        exponent_digits = xp.maximum(_digit_count(size), 2)

        def write_exponent() -> None:
            out.put(ord("e"))
            out.put(xp.where(unit < 0, ord("-"), xp.constant(ord("+"))))
            _digits(out, size, exponent_digits)

        def write() -> None:
            out.bytes.extend(whole, lambda n: number.digit(unit + whole - 1 - n) + ord("0"))
            when(has_point, lambda: out.put(ord(".")))
            out.bytes.extend(decimals, lambda n: number.digit(unit - 1 - n) + ord("0"))
            when(is_scientific, write_exponent)

        length = whole + has_point.astype(np.int64) + decimals
        self._padded(
            out, is_negative, length + xp.where(is_scientific, exponent_digits + 2, 0), write
        )

    def _round(self, x: Array) -> tuple[Array, Array, Array]:
        """Gives whether an exponent is due, the power left of the point, and the decimals."""
        number, conversion, precision = (
            self._number,
            self._format.conversion,
            self._format.precision,
        )
        significant: Array | int = precision + 1 if conversion == "e" else max(precision, 1)
        if conversion == "r":
            significant = self._digits_that_read_back(x)
        number.set_float(x)
        if conversion == "f":
            number.round_at(xp.constant(-precision))
            return xp.constant(False), xp.constant(0), xp.constant(precision)
        number.round_at(number.magnitude - significant)
        leading = xp.where(number.count.get() > 0, number.magnitude - 1, 0)
        if conversion == "e":
            return xp.constant(True), leading, xp.constant(precision)
        is_scientific = (leading < -4) | (leading >= significant)
        unit = xp.where(is_scientific, leading, 0)
        (decimals,) = xp.while_loop(
            lambda n: (n > 0) & (number.digit(unit - n) == 0) & (self._format.flag != "#"),
            lambda n: [n - 1],
            [significant - 1 - leading + unit],
        )
        return is_scientific, unit, decimals

    def _digits_that_read_back(self, x: Array) -> Array:
        few, many = (6, 9) if x.dtype == np.float32 else (15, 17)
        self._number.set_float(x)
        self._number.round_at(self._number.magnitude - few)
        bits = xp.bitcast(abs(x), f"i{x.dtype.itemsize}").astype(np.int64)
        return xp.where(self._number.nearest_float(x.dtype) == bits, few, xp.constant(many))


def _digit_count(size: Array) -> Array:
    def is_longer(count: Array) -> Array:
        return (count < len(_TENS)) & (
            size >= xp.constant(_TENS)[xp.minimum(count, len(_TENS) - 1)]
        )

    return xp.while_loop(is_longer, lambda count: [count + 1], [xp.constant(1)])[0]


def _digits(out: Writer, size: Array, count: Array) -> None:
    out.bytes.extend(count, lambda n: size // xp.constant(_TENS)[count - 1 - n] % 10 + ord("0"))
