"""The error function and its inverses, and other functions that integrals define."""

from __future__ import annotations

import cmath
import itertools
import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise, floats
from tf2iree.arrays.approximations import bernoulli, fitted, horner, integral, series
from tf2iree.arrays.trigonometric import sin_and_cos
from tf2iree.passes.lower.registry import rule

rule("Erf")(xp.erf)
rule("Erfc")(xp.erfc)

_FRESNEL_NEAR = 1.5


@rule("Erfinv")
@elementwise
def erfinv(x: Array) -> Array:
    return x * _erfinv_ratio(-xp.log((1 - x) * (1 + x)))


@rule("Ndtri")
@elementwise
def ndtri(p: Array) -> Array:
    return math.sqrt(2) * (2 * p - 1) * _erfinv_ratio(-xp.log(4 * p * (1 - p)))


@rule("Dawsn")
@elementwise
def dawsn(x: Array) -> Array:
    near = x * _piecewise(_dawson_ratio, abs(x), (0, 1, 2, 4, 7))
    return xp.where(abs(x) < 7, near, fitted(_dawson_tail, 1 / (x * x), 0, 1 / 49) / x)


@rule("Expint")
@elementwise
def expint(x: Array) -> Array:
    """The power series, until the least term of the asymptotic one is lost in rounding."""
    limit = math.ceil(-math.log(np.finfo(x.dtype).eps)) + 3
    total = series(x / limit, lambda k: limit**k / ((k + 1) * math.factorial(k + 1)), 1)
    far = horner(limit / x, [math.factorial(k) / limit**k for k in range(limit)])
    return xp.where(x < limit, np.euler_gamma + xp.log(x) + x * total, xp.exp(x) / x * far)


@rule("Spence")
@elementwise
def spence(x: Array) -> Array:
    """Identities bring the argument to between 1/2 and 1, for a series in its logarithm."""
    small = xp.where(x > 1, 1 / x, x)
    log, log_of_rest = xp.log(small), xp.log1p(-small)
    u = -xp.where(small < 0.5, log_of_rest, log)
    result = u * series(u, lambda k: float(bernoulli(k) / math.factorial(k + 1)), math.log(2))
    product = xp.where(small == 0, 0, log * log_of_rest)
    result = xp.where(small < 0.5, math.pi**2 / 6 - product - result, result)
    return xp.where(x > 1, -result - log * log / 2, result)


@rule("FresnelCos")
@elementwise
def fresnel_cos(x: Array) -> Array:
    return _fresnel(x, is_sine=False)


@rule("FresnelSin")
@elementwise
def fresnel_sin(x: Array) -> Array:
    return _fresnel(x, is_sine=True)


def _piecewise(function: Callable[[float], float], x: Array, ends: Sequence[float]) -> Array:
    first, *others = itertools.pairwise(ends)
    result = fitted(function, x, *first)
    for low, high in others:
        result = xp.where(x > low, fitted(function, x, low, high), result)
    return result


def _erfinv_ratio(w: Array) -> Array:
    """Gives `erfinv(x) / x`. It is a smooth function of `w = -log(1 - x**2)`, as Giles found."""
    ends = (2, 4, 10) if w.dtype == np.float32 else (2, 4, 10, 26.7)
    far = _piecewise(_quantile_ratio_by_root, xp.sqrt(w), ends)
    return xp.where(w < 4, fitted(_quantile_ratio, w, 0, 4), xp.where(w == np.inf, np.inf, far))


def _quantile_ratio(w: float) -> float:
    tail = math.exp(-w) / (2 + 2 * math.sqrt(-math.expm1(-w)))
    return -statistics.NormalDist().inv_cdf(tail) / math.sqrt(2) / (1 - 2 * tail)


def _quantile_ratio_by_root(root: float) -> float:
    return _quantile_ratio(root * root)


def _dawson_ratio(x: float) -> float:
    return integral(lambda s: np.exp(-s * (2 * x - s)), x) / x


def _dawson_tail(inverse_square: float) -> float:
    return _dawson_ratio(inverse_square**-0.5) / inverse_square


def _fresnel(x: Array, *, is_sine: bool) -> Array:
    size = abs(x)
    angle = math.pi / 2 * size * size

    def coefficient(k: int) -> float:
        return (-1) ** k / (math.factorial(2 * k + is_sine) * (4 * k + 2 * is_sine + 1))

    near = size * series(angle * angle, coefficient, (math.pi / 2 * _FRESNEL_NEAR**2) ** 2)
    sine, cosine = sin_and_cos(angle)
    re, im = (fitted(_fresnel_tail, 1 / size, 0, 1 / _FRESNEL_NEAR, p) for p in (np.real, np.imag))
    wave = re * sine + im * cosine if is_sine else re * cosine - im * sine
    far = 0.5 - xp.where(angle == np.inf, 0, wave / size)
    return floats.copysign(
        xp.where(size < _FRESNEL_NEAR, near * angle if is_sine else near, far), x
    )


def _fresnel_tail(inverse: float, part: Callable[[complex], float]) -> float:
    """`x` times the integral from `x` on, less its phase; along a diagonal it dies away."""
    turn = cmath.exp(1j * math.pi / 4)
    return part(turn * integral(lambda s: np.exp(math.pi * s * (1j * turn - s * inverse**2 / 2))))
