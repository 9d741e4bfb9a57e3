"""Functions of sizes. A size is an `int`, or symbolic if it is known only at run time.

Both kinds take `+`, `-`, `*`, `//` and `%`. `==` asks whether two sizes are the same expression.
`<`, `equal` and their kin give a condition: a `bool` where that is known now, and otherwise a size
that is 0 or 1. Conditions combine with `&` and `|`, and `1 - condition` is the opposite of one.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from tf2iree.arrays.size_division import ceil_divide
from tf2iree.arrays.symbolic import (
    Size,
    Symbolic,
    apply,
    bounds,
    polynomial,
    terms,
)

__all__ = ["ceil_divide", "clamp", "equal", "maximum", "minimum", "product", "total", "where"]


def product(factors: Iterable[Size]) -> Size:
    """Multiplies sizes."""
    return math.prod(factors)


def total(summands: Iterable[Size]) -> Size:
    """Adds sizes."""
    return polynomial(term for summand in summands for term in terms(summand).items())


def minimum(a: Size, b: Size) -> Size:
    """Gives the lesser of two sizes."""
    low, high = bounds(a - b)
    if high <= 0 or low >= 0:
        return a if high <= 0 else b
    lows, highs = zip(bounds(a), bounds(b), strict=True)
    return apply("min", (a, b), min(lows), min(highs))


def maximum(a: Size, b: Size) -> Size:
    """Gives the greater of two sizes."""
    low, high = bounds(a - b)
    if high <= 0 or low >= 0:
        return a if low >= 0 else b
    lows, highs = zip(bounds(a), bounds(b), strict=True)
    return apply("max", (a, b), max(lows), max(highs))


def clamp(size: Size, low: Size, high: Size) -> Size:
    """The nearest size from `low` to `high`."""
    return minimum(maximum(size, low), high)


def equal(a: Size, b: Size) -> Size:
    """The condition that two sizes are equal at run time."""
    low, high = bounds(a - b)
    if low > 0 or high < 0 or low == high:
        return low == 0
    return apply("zero", (a - b,), 0, 1)


def where(condition: Size, a: Size, b: Size) -> Size:
    """`a` if the condition holds, and otherwise `b`."""
    if not isinstance(condition, Symbolic):
        return a if condition else b
    if a == b:
        return a
    lows, highs = zip(bounds(a), bounds(b), strict=True)
    return apply("where", (condition, a, b), min(lows), max(highs))
