"""Polynomials that stand in for functions, with as many terms as the dtype needs.

Their coefficients are derived at compile time, from a series or from the function's definition.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from tf2iree.arrays.array import Array, asarray
from tf2iree.mlir.types import DType

_NODES = 64
_NOISE = 1.5e-15
"""The rounding errors of a fit in `float64`, relative to its greatest coefficient."""


def horner(x: Array, coefficients: Sequence[float]) -> Array:
    """Evaluates a polynomial. The constant term comes first."""
    *lower, leading = coefficients
    result = asarray(float(leading), x.dtype)
    for coefficient in reversed(lower):
        result = result * x + float(coefficient)
    return result


def series(x: Array, coefficient: Callable[[int], float], radius: float) -> Array:
    """The sum of `coefficient(k) * x**k`, up to the term that is lost for `abs(x) <= radius`."""
    kept: list[float] = []
    greatest = 0.0
    for k in itertools.count():
        size = abs(value := coefficient(k)) * radius**k
        if 0 < size < greatest * float(np.finfo(x.dtype).eps) / 8:
            break
        kept.append(value)
        greatest = max(greatest, size)
    return horner(x, kept)


def fitted(function: Callable[..., Any], x: Array, low: float, high: float, *options: Any) -> Array:
    """`function(x, *options)`, a smooth function of a float, for `x` from `low` to `high`."""
    centred = x * (2 / (high - low)) - (high + low) / (high - low)
    return horner(centred, _fit(function, options, low, high, x.dtype))


@functools.cache
def bernoulli(n: int) -> Fraction:
    """The Bernoulli numbers, of which the second is -1/2."""
    earlier = sum(math.comb(n + 1, k) * bernoulli(k) for k in range(n))
    return Fraction(-earlier, n + 1) if n else Fraction(1)


def integral(integrand: Callable[[Any], Any], high: float = np.inf) -> Any:
    """From 0 to `high`, at compile time, by the double-exponential rule. The ends may be poles."""
    step = 1 / 64
    grid = np.arange(-5, 5, step)
    points = np.exp(np.pi / 2 * np.sinh(grid))
    weights = points * np.cosh(grid) * (np.pi / 2 * step)
    if high != np.inf:
        points, weights = high * points / (1 + points), high * weights / (1 + points) ** 2
    with np.errstate(all="ignore"):
        return np.nansum(integrand(points) * weights)


@functools.cache
def _fit(
    function: Callable[..., Any], options: tuple[Any, ...], low: float, high: float, dtype: DType
) -> list[float]:
    """Interpolates at Chebyshev's nodes, which comes close to the best polynomial."""
    odd = np.arange(1, 2 * _NODES, 2)
    cosines = np.cos(np.outer(range(_NODES), odd) % (4 * _NODES) * (np.pi / (2 * _NODES)))
    nodes = low + (cosines[1] + 1) * (high - low) / 2
    values = np.array([function(float(x), *options) for x in nodes])
    terms = cosines @ (values - values.mean()) * (2 / _NODES)
    terms[0] = values.mean()
    tolerance = max(float(np.finfo(dtype).eps) / 2, _NOISE) * np.abs(terms).max()
    return list(chebyshev.cheb2poly(chebyshev.chebtrim(terms, tolerance)))
