"""The parts of `float32` and `float64` numbers, and arithmetic that keeps its rounding errors."""

from __future__ import annotations

import numpy as np

from tf2iree.arrays.array import Array, Operand, asarray
from tf2iree.arrays.casts import bitcast
from tf2iree.arrays.formulas import Primitive, elementwise
from tf2iree.arrays.logic import maximum, where

floor = Primitive(np.floor, {"f": "math.floor"})
# IREE's CPU library, which processors without SSE4.1 need, has no `ceil` for `float64`.
ceil = Primitive(np.ceil, {"f": lambda x: -floor(-x)})
rint = Primitive(np.rint, {"f": "math.roundeven"})


@elementwise
def isinf(x: Array) -> Array:
    """Whether each element is infinite."""
    return abs(x) == np.inf


@elementwise
def isfinite(x: Array) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return abs(x) < np.inf


def bits(x: Array) -> Array:
    return bitcast(x, f"i{x.dtype.itemsize}")


def signbit(x: Array) -> Array:
    return bits(x) < 0


def negated_where(condition: Array, x: Array) -> Array:
    return where(condition, -x, x)


def copysign(magnitude: Operand, sign: Array) -> Array:
    return negated_where(signbit(sign), abs(asarray(magnitude, sign.dtype)))


@elementwise
def round_half_away(x: Array) -> Array:
    whole = floor(abs(x))
    return copysign(where(abs(x) - whole >= 0.5, whole + 1, whole), x)


def rounded(product: Array) -> Array:
    """Keeps a `float32` product from fusing with the next sum, which would skip its rounding."""
    return maximum(product, np.finfo(np.float32).min)


def rounded_to_bfloat16(x: Array) -> Array:
    """Gives the nearest `bfloat16` as a `float32`, in ops that every processor has for vectors."""
    pattern = bits(x)
    nearest = (pattern + 0x7FFF + ((pattern >> 16) & 1)) & -0x10000
    return where(x != x, x, bitcast(nearest, np.float32))


def is_odd(x: Array) -> Array:
    return x - 2 * floor(x * 0.5) == 1


def split_exponent(x: Array) -> tuple[Array, Array]:
    """`m` from `sqrt(1/2)` to `sqrt(2)` and `e`, both floats, such that `x = m * 2**e > 0`."""
    info = np.finfo(x.dtype)
    is_subnormal = x < info.smallest_normal
    pattern = bits(where(is_subnormal, x * 2.0**info.nmant, x))
    exponent = (pattern - bits(asarray(0.5**0.5, x.dtype))) >> info.nmant
    mantissa = bitcast(pattern - (exponent << info.nmant), x.dtype)
    scale = exponent.astype(np.int32).astype(x.dtype)
    return mantissa, where(is_subnormal, scale - info.nmant, scale)


def ldexp(x: Array, exponent: Array) -> Array:
    """`x * 2**exponent`, for a whole float of up to twice the dtype's greatest exponent."""
    info, whole = np.finfo(x.dtype), exponent.astype(np.int32)
    for half in (whole >> 1, whole - (whole >> 1)):
        biased = (half + (info.maxexp - 1)).astype(f"i{x.dtype.itemsize}")
        x = x * bitcast(biased << info.nmant, x.dtype)
    return x


def split(x: Array) -> tuple[Array, Array]:
    """The upper half of the digits, and the rest. The product of two upper halves is exact."""
    upper = bitcast(bits(x) & -(2 ** (np.finfo(x.dtype).nmant // 2 + 1)), x.dtype)
    return upper, x - upper


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum, and what the rounding lost."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)
