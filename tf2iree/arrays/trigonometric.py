"""Sines and arctangents of real numbers; `transcendental` makes them ops on arrays.

IREE's own lose all their digits for a large angle, and for a tiny negative one.
"""

from __future__ import annotations

import functools
import itertools
import math

import numpy as np

from tf2iree.arrays.approximations import fitted, series
from tf2iree.arrays.arithmetic import multiply_high
from tf2iree.arrays.array import Array, constant
from tf2iree.arrays.casts import bitcast
from tf2iree.arrays.floats import copysign, isfinite, negated_where, signbit
from tf2iree.arrays.formulas import elementwise
from tf2iree.arrays.logic import maximum, minimum, where

_DIGITS = 1400
"""Binary digits of 2 / pi: enough for the greatest `float64`."""


@elementwise
def sin_and_cos(x: Array) -> tuple[Array, ...]:
    size = abs(x)
    quadrant, angle = _quarter_turns(size)
    is_small = size < math.pi / 4
    quadrant = where(is_small, 0, quadrant)
    angle = where(is_small, size, where(isfinite(x), angle, np.nan))
    square, radius = angle * angle, (math.pi / 4) ** 2
    sine = angle * series(square, lambda k: (-1) ** k / math.factorial(2 * k + 1), radius)
    cosine = series(square, lambda k: (-1) ** k / math.factorial(2 * k), radius)
    is_swapped = quadrant & 1 == 1
    return (
        negated_where((quadrant >= 2) ^ signbit(x), where(is_swapped, cosine, sine)),
        negated_where((quadrant + 1) & 2 == 2, where(is_swapped, sine, cosine)),
    )


def atan2(y: Array, x: Array) -> Array:
    small, large = minimum(abs(x), abs(y)), maximum(abs(x), abs(y))
    ratio = where(large == 0, 0, where(small == large, 1, small / large))
    square = ratio * ratio
    angle = ratio + ratio * square * fitted(_atan_curve, square, 0, 1)
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    return copysign(where(signbit(x), math.pi - angle, angle), y)


def _atan_curve(square: float) -> float:
    if square < 0.5:
        return math.fsum(-((-square) ** k) / (2 * k + 3) for k in range(60))
    return (math.atan(square**0.5) / square**0.5 - 1) / square


def _quarter_turns(x: Array) -> tuple[Array, Array]:
    """The nearest multiple of pi / 2, modulo 4, and the angle that is left, for `x >= 1/2`.

    This is Payne and Hanek's reduction: the mantissa times three words of 2 / pi. The digits
    ahead of those add whole turns, and the digits behind them add too little to matter.
    """
    info, width = np.finfo(x.dtype), 8 * x.dtype.itemsize
    pattern = bitcast(x, f"u{x.dtype.itemsize}")
    mantissa = pattern & (2**info.nmant - 1) | 2**info.nmant
    first, second, third = _window((pattern >> info.nmant) - (info.maxexp - 2), x)
    middle = mantissa * second
    low = middle + multiply_high(mantissa, third)
    high = mantissa * first + multiply_high(mantissa, second) + (low < middle).astype(low.dtype)
    # The top two bits count quarter turns. Read as signed, the rest is the way from the nearest.
    upper = (high << 2) + (low >> (width - 2))
    coarse, fine = (bitcast(word, f"i{x.dtype.itemsize}") for word in (upper, low << 2))
    is_tiny = (coarse == -1) & (fine < 0)  # Else the two would cancel, and lose their digits.
    rest = where(
        is_tiny,
        fine.astype(x.dtype),
        coarse.astype(x.dtype) * 2.0**width + (low << 2).astype(x.dtype),
    )
    quadrant = (high + 2 ** (width - 3)) >> (width - 2)
    return quadrant, rest * 2.0**-width * (math.pi / 2 * 2.0**-width)


def _window(offset: Array, like: Array) -> list[Array]:
    """Three words of the digits of 2 / pi, where an offset of 0 suits the numbers from 1/2 to 1."""
    info, width = np.finfo(like.dtype), 8 * like.dtype.itemsize
    count = info.maxexp // width + 4
    digits = _two_over_pi() >> (_DIGITS + info.nmant + 3 - count * width)
    table = [constant(digits >> (width * n) & (2**width - 1), offset.dtype) for n in range(count)]
    table.reverse()
    start, shift = offset >> (width.bit_length() - 1), offset & (width - 1)
    words = table[:4]
    for n in range(1, count - 3):
        is_here = start == n
        words = [where(is_here, new, old) for new, old in zip(table[n:], words, strict=False)]
    return [a << shift | b >> 1 >> (width - 1 - shift) for a, b in itertools.pairwise(words)]


@functools.cache
def _two_over_pi() -> int:
    """Times `2**_DIGITS`, from Euler's series for pi / 2."""
    total, term, k = 0, 1 << _DIGITS, 0
    while term:
        total, term, k = total + term, term * (k + 1) // (2 * k + 3), k + 1
    return (1 << 2 * _DIGITS) // total
