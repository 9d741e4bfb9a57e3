"""Division of sizes, which rounds down. What divides evenly is taken out at compile time."""

from __future__ import annotations

import math
from collections import Counter

from tf2iree.arrays.symbolic import (
    Size,
    Symbolic,
    apply,
    bounds,
    is_natural,
    monomial_of,
    polynomial,
    terms,
)
from tf2iree.errors import InvalidValueError


def ceil_divide(a: Size, b: Size) -> Size:
    """The quotient, rounded up, for a positive `b`."""
    return (a + b - 1) // b


def floor_divide(a: Size, b: Size) -> Size:
    if b == 0:
        raise InvalidValueError("integer division by zero")
    if b == 1:
        return a
    if (quotient := _exact_quotient(a, b)) is not None:
        return quotient
    if isinstance(b, Symbolic) or b < 0:
        least = 0 if is_natural(a) and is_natural(b) else -math.inf
        return apply("floordiv", (a, b), least, math.inf)
    if (split := _common_factor(a, b)) is not None:
        reduced, factor = split
        return reduced // (b // factor)
    whole = polynomial((m, n // b) for m, n in terms(a).items() if n % b == 0 or not m)
    rest = a - whole * b
    low, high = (end // b if math.isfinite(end) else end for end in bounds(rest))
    return whole + apply("floordiv", (rest, int(b)), low, high)


def modulo(a: Size, b: Size) -> Size:
    if isinstance(b, int) and b > 0 and (split := _common_factor(a, b)) is not None:
        reduced, factor = split
        return reduced % (b // factor) * factor + terms(a).get((), 0) % factor
    rest = a - a // b * b
    if isinstance(rest, int) or not is_natural(b):
        return rest
    return apply("same", (rest,), 0, max(bounds(b)[1] - 1, 0))


def _exact_quotient(a: Size, b: Size) -> Size | None:
    """Tries the one-term divisor that each term of `a` must then hold, and checks the product."""
    if not isinstance(b, Symbolic):
        pairs, b = terms(a).items(), int(b)
        return None if any(n % b for _, n in pairs) else polynomial((m, n // b) for m, n in pairs)
    divisor, factor = max(terms(b).items(), key=lambda term: len(term[0]))
    candidate = polynomial(
        (monomial_of((Counter(monomial) - Counter(divisor)).elements()), coefficient // factor)
        for monomial, coefficient in terms(a).items()
        if Counter(monomial) >= Counter(divisor)
    )
    return candidate if candidate * b == a else None


def _common_factor(a: Size, b: int) -> tuple[Size, int] | None:
    """`a // factor`, for a factor that `b` shares with all of `a` but its constant.

    Neighbours such as `7 * n + 2` and `7 * n + 3` then share their quotient and remainder by 28.
    """
    factor = math.gcd(b, *(n for monomial, n in terms(a).items() if monomial))
    if factor == 1 or factor == b:
        return None
    return polynomial((monomial, n // factor) for monomial, n in terms(a).items()), factor
