"""Exponentials, logarithms and powers of real scalars; `transcendental` makes them ops on arrays.

IREE's `float32` approximations of most of these are accurate. It has none for `float64`.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from tf2iree.arrays import dtypes
from tf2iree.arrays.approximations import series
from tf2iree.arrays.arithmetic import clip, sqrt
from tf2iree.arrays.array import Array, asarray, constant
from tf2iree.arrays.control import for_loop
from tf2iree.arrays.floats import (
    copysign,
    floor,
    is_odd,
    isfinite,
    ldexp,
    negated_where,
    signbit,
    split,
    split_exponent,
    two_sum,
)
from tf2iree.arrays.formulas import scalar_op
from tf2iree.arrays.logic import minimum, where

_LN_2 = sum(Fraction(1, k * 2**k) for k in range(1, 128))
_MOST_MULTIPLIED = 8
"""A constant whole exponent up to this size becomes multiplications."""


def exp(x: Array) -> Array:
    if x.dtype == dtypes.FLOAT32:
        return scalar_op("math.exp", x)
    return exp_of_sum(x, asarray(0, x.dtype))


def expm1(x: Array) -> Array:
    if x.dtype == dtypes.FLOAT32:
        return scalar_op("math.expm1", x)
    return where(abs(x) < 0.5, x * series(x, lambda k: 1 / math.factorial(k + 1), 0.5), exp(x) - 1)


def log(x: Array) -> Array:
    if x.dtype == dtypes.FLOAT32:
        return scalar_op("math.log", x)
    head, tail = _log_as_sum(x)
    return where((x > 0) & (x < np.inf), head + tail, where(x == 0, -np.inf, sqrt(x)))


def log1p(x: Array) -> Array:
    if x.dtype == dtypes.FLOAT32:
        return scalar_op("math.log1p", x)
    rounded = 1 + x
    return where((rounded == 1) | (x == np.inf), x, log(rounded) * (x / (rounded - 1)))


def tanh(x: Array) -> Array:
    if x.dtype == dtypes.FLOAT32:
        return scalar_op("math.tanh", x)
    grown = expm1(2 * minimum(abs(x), 20))
    return copysign(grown / (grown + 2), x)


def exp_of_sum(head: Array, tail: Array) -> Array:
    """`exp(head + tail)` without rounding the sum, for a tail that is small beside its head."""
    limit = np.finfo(head.dtype).maxexp * 1.25
    tail, head = where(abs(head) < limit, tail, 0), clip(head, -limit, limit)
    ln_2, ln_2_rest = _ln_2(head)
    doublings = floor((head + tail) * float(1 / _LN_2) + 0.5)
    rest, lost = two_sum(head - doublings * ln_2, tail - doublings * ln_2_rest)
    linear = 1 + rest
    curve = rest * rest * series(rest, lambda k: 1 / math.factorial(k + 2), 0.35)
    return ldexp(linear + ((rest - (linear - 1)) + lost * linear + curve), doublings)


def power(x: Array, y: Array) -> Array:
    """As C's `pow`. The logarithm has extra digits, so that `10**3` is exactly 1000."""
    if y.is_constant and (short := _short_power(x, float(y.as_numpy()))) is not None:
        return short
    size, bound = abs(x), 2.0 ** (np.finfo(x.dtype).nmant + 12)
    head, tail = _log_as_sum(size)
    factor = clip(y, -bound, bound)
    upper, lower = split(factor)
    result = exp_of_sum(upper * head, lower * head + factor * tail)
    extreme = where(y < 0, 1 / size, where(y > 0, size, y))
    result = where((size > 0) & (size < np.inf), result, extreme)
    result = negated_where(signbit(x) & is_odd(y), result)
    result = where((x < 0) & isfinite(x) & (floor(y) != y), np.nan, result)
    return where((y == 0) | (x == 1), 1, result)


def integer_power(x: Array, y: Array) -> Array:
    """Raises to an integer power, by squaring.

    The caller keeps the exponent from being negative.
    """
    if y.is_constant:
        return _multiplied(x, y.as_int())

    def step(_: Array, result: Array, square: Array, rest: Array) -> tuple[Array, ...]:
        return where(rest & 1 == 1, result * square, result), square * square, rest >> 1

    start = [constant(1, x.dtype), x.astype(x.dtype), y.astype(y.dtype)]
    return for_loop(0, 8 * y.dtype.itemsize, step, start)[0]


def _short_power(x: Array, exponent: float) -> Array | None:
    if abs(exponent) == 0.5:
        # A Vulkan driver would drop the `abs` of `abs(sqrt(x))`, which -0 needs.
        result = where((x < 0) & isfinite(x), np.nan, sqrt(abs(x)))
    elif exponent.is_integer() and abs(exponent) <= _MOST_MULTIPLIED:
        result = _multiplied(x, abs(int(exponent)))
    else:
        return None
    return 1 / result if exponent < 0 else result


def _multiplied(x: Array, exponent: int) -> Array:
    if exponent <= 1:
        return x if exponent == 1 else constant(1, x.dtype)
    even = _multiplied(x * x, exponent // 2)
    return even * x if exponent % 2 else even


def _ln_2(like: Array) -> tuple[Array, float]:
    upper, _ = split(constant(float(_LN_2), like.dtype))
    return upper, float(_LN_2 - Fraction(float(upper.as_numpy())))


def _log_as_sum(x: Array) -> tuple[Array, Array]:
    """The upper half of the digits of `log(x)`, and a remainder of full precision."""
    mantissa, exponent = split_exponent(x)
    # log(1 + f) = 2 atanh(s), where s = f / (2 + f).
    f, inverse = mantissa - 1, 1 / (mantissa + 1)
    (f_upper, f_lower), (s_upper, _) = split(f), split(f * inverse)
    s_lower = (f - 2 * s_upper - s_upper * f_upper - s_upper * f_lower) * inverse
    s = s_upper + s_lower
    curve = s * s * s * series(s * s, lambda k: 2 / (2 * k + 3), 0.03)
    ln_2, ln_2_rest = _ln_2(x)
    total, lost = two_sum(exponent * ln_2, 2 * s_upper)
    rest = lost + exponent * ln_2_rest + 2 * s_lower + curve
    head, _ = split(total + rest)
    return head, (total - head) + rest
