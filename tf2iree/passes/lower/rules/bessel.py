"""Bessel functions of the orders 0 and 1: a power series near 0, and beyond it a fit in `1 / x`."""

from __future__ import annotations

import cmath
import functools
import math
from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise, floats
from tf2iree.arrays.approximations import fitted, integral, series
from tf2iree.arrays.trigonometric import sin_and_cos
from tf2iree.passes.lower.registry import rule

_NEAR = 2
_NEAR_FOR_I = 8
"""Its series has no terms that cancel."""


def bessel_ie(order: int, x: Array) -> Array:
    size = abs(x)
    near = _first_kind(order, size, 1, _NEAR_FOR_I) * xp.exp(-size)
    far = fitted(_scaled_i, 1 / size, 0, 1 / _NEAR_FOR_I, order) / xp.sqrt(size)
    return _with_parity(order, xp.where(size <= _NEAR_FOR_I, near, far), x)


def bessel_i(order: int, x: Array) -> Array:
    return bessel_ie(order, x) * xp.exp(abs(x))


def bessel_ke(order: int, x: Array) -> Array:
    near = (order / x - (-1) ** order * _logarithmic_part(order, x, 1)) * xp.exp(x)
    far = fitted(_hankel_integral, 1 / x, 0, 1 / _NEAR, order) * xp.sqrt(math.pi / 2 / x)
    return xp.where(x <= 0, np.inf, xp.where(x <= _NEAR, near, far))


def bessel_k(order: int, x: Array) -> Array:
    return bessel_ke(order, x) * xp.exp(-x)


def bessel_j(order: int, x: Array) -> Array:
    size = abs(x)
    near, (far, _) = _first_kind(order, size, -1, _NEAR), _waves(order, size)
    return _with_parity(order, xp.where(size <= _NEAR, near, far), x)


def bessel_y(order: int, x: Array) -> Array:
    near = 2 / math.pi * (_logarithmic_part(order, x, -1) - order / x)
    return xp.where(x <= 0, -np.inf, xp.where(x <= _NEAR, near, _waves(order, x)[1]))


for _name, _function in {
    "BesselI{}": bessel_i,
    "BesselI{}e": bessel_ie,
    "BesselJ{}": bessel_j,
    "BesselK{}": bessel_k,
    "BesselK{}e": bessel_ke,
    "BesselY{}": bessel_y,
}.items():
    for _order in (0, 1):
        rule(_name.format(_order))(functools.partial(elementwise(_function), _order))


def _with_parity(order: int, result: Array, x: Array) -> Array:
    return floats.negated_where(x < 0, result) if order else result


def _term(order: int, sign: int, k: int) -> float:
    return sign**k / (math.factorial(k) * math.factorial(k + order))


def _first_kind(order: int, x: Array, sign: int, limit: float) -> Array:
    """The series of I for the sign 1, and of J for -1."""
    total = series(x * x / 4, functools.partial(_term, order, sign), limit**2 / 4)
    return total * x / 2 if order else total


def _logarithmic_part(order: int, x: Array, sign: int) -> Array:
    """What the series of K and of Y share."""

    def coefficient(k: int) -> float:
        harmonic = math.fsum(1 / n for end in (k, k + order) for n in range(1, end + 1))
        return (harmonic / 2 - np.euler_gamma) * _term(order, sign, k)

    total = series(x * x / 4, coefficient, _NEAR**2 / 4)
    first = _first_kind(order, x, sign, _NEAR)
    return xp.log(x / 2) * first - (total * x / 2 if order else total)


def _waves(order: int, x: Array) -> tuple[Array, Array]:
    """J and Y far from 0, as the parts of Hankel's function."""
    re, im = (fitted(_amplitude, 1 / x, 0, 1 / _NEAR, order, part) for part in (np.real, np.imag))
    (sine, cosine), scale = sin_and_cos(x), xp.sqrt(2 / math.pi / x)
    return scale * (re * cosine - im * sine), scale * (re * sine + im * cosine)


def _scaled_i(inverse: float, order: int) -> float:
    def integrand(angle: np.ndarray) -> np.ndarray:
        return np.exp(-2 * np.sin(angle / 2) ** 2 / inverse) * np.cos(order * angle)

    return integral(integrand, math.pi) / math.pi / inverse**0.5


def _hankel_integral(inverse: complex, order: int) -> complex:
    total = integral(lambda t: np.exp(-t) * (t * (1 + t * inverse / 2)) ** (order - 0.5))
    return total / math.gamma(order + 0.5)


def _amplitude(inverse: float, order: int, part: Callable[[complex], float]) -> float:
    turn = cmath.exp(-1j * math.pi * (order / 2 + 1 / 4))
    return part(turn * _hankel_integral(1j * inverse, order))
