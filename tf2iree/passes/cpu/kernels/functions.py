"""Fast `exp` and `erf` on vectors. IREE's own take twice as many instructions."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from tf2iree.passes.cpu.kernels.vectors import Vector

_LN2_HIGH = 0.693359375
_EXP_COEFFICIENTS = (0.00829029328, 0.0418981206, 0.166676376, 0.499991481, 0.999999706, 1.0)
"""Minimax on [-ln 2 / 2, ln 2 / 2], highest power first."""
_ERF_NUMERATOR = (2.04999152e-06, 0.000284881928, 0.0037657816, 0.052749207, 0.19041089, 1.12837915)
_ERF_DENOMINATOR = (3.80906885e-05, 0.00116256729, 0.0149695466, 0.114110849, 0.502079998, 1.0)
_ERF_IS_ONE = 4.2
"""The quotient is safely above 1 here, so that the result is exactly 1 from there on."""


def exp(x: Vector) -> Vector:
    """Computes `exp`, within 3 units in the last place.

    It gives 0 from -87 down, where the truth is 1.6e-38.
    """
    x = x.at_least(-87.5).at_most(89.0)
    # Adding 1.5 * 2**23 leaves the nearest integer in the low bits; 126 more makes it the biased
    # exponent of half the power, which still is finite where the result just is.
    shift = 1.5 * 2**23 + 126
    biased = x.fma(math.log2(math.e), shift)
    power = biased - shift
    rest = power.fma(_LN2_HIGH - math.log(2), power.fma(-_LN2_HIGH, x))
    bits = biased.bitcast(np.int32).apply("arith.shli", 23)
    doubled = [2 * coefficient for coefficient in _EXP_COEFFICIENTS]
    return _polynomial(rest, doubled) * bits.bitcast(np.float32)


def erf(x: Vector) -> Vector:
    """Computes `erf`, within 4e-7."""
    x = x.at_least(-_ERF_IS_ONE).at_most(_ERF_IS_ONE)
    square = x * x
    quotient = x * _polynomial(square, _ERF_NUMERATOR) / _polynomial(square, _ERF_DENOMINATOR)
    return quotient.at_least(-1.0).at_most(1.0)


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    highest = x.lanes.splat(coefficients[0])
    return functools.reduce(lambda so_far, next_: so_far.fma(x, next_), coefficients[1:], highest)
