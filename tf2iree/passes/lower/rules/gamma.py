"""The gamma function and its kin."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise, floats
from tf2iree.arrays.approximations import bernoulli, integral, series
from tf2iree.arrays.formulas import map_elements
from tf2iree.arrays.trigonometric import sin_and_cos
from tf2iree.passes.lower.registry import rule

_ASYMPTOTIC = 8
"""From here on, the asymptotic series reach the precision of `float64`."""
_MOST_TERMS = 100_000


def _looping(formula: Callable[..., Array]) -> Callable[..., Array]:
    """Like `elementwise`, for a formula with a loop: it runs on the device even for constants."""

    @functools.wraps(formula)
    def mapped(*operands: Array) -> Array:
        return map_elements(formula, operands)

    return mapped


@rule("Lgamma")
@elementwise
def lgamma(x: Array) -> Array:
    size = abs(x)
    nearest = xp.floor(size + 0.5)
    offset = size - nearest
    # Near the zeros at 1 and 2, only a series about them keeps its digits.
    about_two = offset * series(offset, _lgamma_about_two, 0.5)
    factors = xp.where(nearest == 0, size * (size + 1), xp.where(nearest == 1, size, 1))
    for k in range(2, _ASYMPTOTIC):
        factors = xp.where(nearest > k, factors * (offset + k), factors)
    logarithm = xp.log(xp.where(nearest > _ASYMPTOTIC, size, factors))
    near = about_two + floats.negated_where(nearest < 2, logarithm)
    stirling = _asymptotic(size, lambda n: bernoulli(n) / (n * (n - 1))) / size
    far = (size - 0.5) * (logarithm - 1) + (math.log(2 * math.pi) - 1) / 2 + stirling
    result = xp.where(nearest > _ASYMPTOTIC, far, near)
    reflected = -xp.log(abs(xp.sin(math.pi * offset)) / math.pi) - xp.log(size) - result
    return xp.where(size == np.inf, np.inf, xp.where(x < 0, reflected, result))


@rule("Digamma")
@elementwise
def digamma(x: Array) -> Array:
    return xp.where(x == 0, -np.inf, _digamma(x))


@rule("Zeta")
@_looping
def zeta(x: Array, q: Array) -> Array:
    """Adds the first terms, and the rest by the Euler-Maclaurin formula."""
    count = xp.minimum(xp.ceil(xp.maximum(-q, 0)), _MOST_TERMS) + 10

    def add(k: Array, total: Array) -> list[Array]:
        return [total + xp.power(q + k.astype(x.dtype), -x)]

    (total,) = xp.for_loop(0, count.astype(np.int32), add, [xp.constant(0, x.dtype)])
    end = q + count
    rest, factor = end / (x - 1) + 0.5, x / end
    for n in range(2, 22, 2):
        rest = rest + factor * float(bernoulli(n) / math.factorial(n))
        factor = factor * ((x + (n - 1)) / end) * ((x + n) / end)
    last = xp.power(end, -x)
    result = xp.where(last == 0, total, total + last * rest)
    at_pole = xp.where(x % 2 == 0, xp.constant(np.inf, x.dtype), np.nan)
    result = xp.where((q <= 0) & (q == xp.floor(q)), at_pole, xp.where(end > 0, result, np.nan))
    return xp.where(x == 1, np.inf, xp.where(x < 1, np.nan, result))


@rule("Polygamma")
def polygamma(order: Array, x: Array) -> Array:
    def scaled(n: Array, x: Array, sum_: Array) -> Array:
        result = floats.negated_where(~floats.is_odd(n), xp.exp(lgamma(n + 1)) * sum_)
        result = xp.where(n == 0, _digamma(x), result)
        return xp.where((n == xp.floor(n)) & (n >= 0), result, np.nan)

    return elementwise(scaled)(order, x, zeta(order + 1, x))


@rule("Igamma")
@_looping
def igamma(a: Array, x: Array) -> Array:
    part, is_upper = _incomplete_gamma(a, x)
    return xp.where(is_upper, 1 - part, part)


@rule("Igammac")
@_looping
def igammac(a: Array, x: Array) -> Array:
    part, is_upper = _incomplete_gamma(a, x)
    return xp.where(is_upper, part, 1 - part)


@rule("Betainc")
@_looping
def betainc(a: Array, b: Array, x: Array) -> Array:
    is_valid = (a >= 0) & (b >= 0) & (a + b > 0) & (x >= 0) & (x <= 1)
    is_all_at_0, is_all_at_1 = a == 0, b == 0
    is_mirrored = x > (a + 1) / (a + b + 2)  # The fraction converges quickly below the mean.
    exponent = a * xp.log(x) + b * xp.log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)
    a, b, x = (xp.where(is_mirrored, *pair) for pair in ((b, a), (a, b), (1 - x, x)))

    def term(n: Array) -> tuple[Array, Array]:
        m = xp.floor(n * 0.5)
        top = xp.where(floats.is_odd(n), -(a + m) * (a + b + m), m * (b - m))
        return top * x / ((a + (n - 1)) * (a + n)), one

    one = xp.constant(1, x.dtype)
    part = xp.exp(exponent) / (a * _continued_fraction(one, term))
    part = xp.where(is_mirrored, 1 - part, part)
    return xp.where(is_valid, xp.where(is_all_at_0, 1, xp.where(is_all_at_1, 0, part)), np.nan)


@functools.cache
def _lgamma_about_two(k: int) -> float:
    """The series of `lgamma(2 + z) / z`, whose coefficients are values of Hurwitz's zeta."""
    if k == 0:
        return 1 - np.euler_gamma
    moment = integral(lambda t: t**k * np.exp(-t) / np.expm1(t))
    return (-1) ** (k + 1) * moment / math.factorial(k + 1)


def _asymptotic(x: Array, coefficient: Callable[[int], Fraction]) -> Array:
    """The sum of `coefficient(n) / x**(n - 2)` over the even `n` from 2 on."""
    return series(1 / (x * x), lambda k: float(coefficient(2 * k + 2)), _ASYMPTOTIC**-2)


def _digamma(x: Array) -> Array:
    shifted, steps = xp.where(x <= 0, 1 - x, x), xp.constant(0, x.dtype)
    for _ in range(_ASYMPTOTIC):
        is_small = shifted < _ASYMPTOTIC
        steps = xp.where(is_small, steps + 1 / shifted, steps)
        shifted = xp.where(is_small, shifted + 1, shifted)
    tail = _asymptotic(shifted, lambda n: bernoulli(n) / n) / (shifted * shifted)
    result = xp.log(shifted) - 0.5 / shifted - tail - steps
    offset = x - xp.floor(x + 0.5)
    sine, cosine = sin_and_cos(math.pi * offset)
    reflected = xp.where(offset == 0, np.nan, result - math.pi * cosine / sine)
    return xp.where(x <= 0, reflected, result)


def _incomplete_gamma(a: Array, x: Array) -> tuple[Array, Array]:
    """The lower or the upper part, whichever converges quickly, and whether it is the upper."""
    is_upper = (x > 1) & (x > a)

    def lower() -> list[Array]:
        one = xp.constant(1, x.dtype)
        *_, total = xp.while_loop(
            lambda n, term, total: (term > total * np.finfo(x.dtype).eps) & (n < _MOST_TERMS),
            lambda n, term, total: [n + 1, new := term * x / (a + n), total + new],
            [one, one, one],
        )
        return [total / a]

    def upper() -> list[Array]:
        return [1 / _continued_fraction(x - a + 1, lambda n: (n * (a - n), x - a + 1 + 2 * n))]

    part = xp.exp(a * xp.log(x) - x - lgamma(a)) * xp.cond(is_upper, upper, lower)[0]
    part = xp.where(x == np.inf, 0, part)
    return xp.where((a > 0) & (x >= 0), part, np.nan), is_upper


def _continued_fraction(first: Array, term: Callable[[Array], tuple[Array, Array]]) -> Array:
    """`first + a(1) / (b(1) + a(2) / ...)` by Lentz's method, where `term(n)` gives `a` and `b`."""
    info = np.finfo(first.dtype)

    def step(n: Array, value: Array, c: Array, d: Array, _: Array) -> list[Array]:
        a, b = term(n)
        c, d = (xp.where(x == 0, info.eps**2, x) for x in (b + a / c, b + a * d))
        return [n + 1, value * (c / d), c, 1 / d, abs(c / d - 1)]

    zero, one = (xp.constant(n, first.dtype) for n in (0, 1))
    return xp.while_loop(
        lambda n, *others: (others[-1] > info.eps) & (n < _MOST_TERMS),
        step,
        [one, first, first, zero, one],
    )[1]
