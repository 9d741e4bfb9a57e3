"""Running sums and products."""

from __future__ import annotations

import math
from collections.abc import Callable

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.lowering.axes import for_each_axis
from tf2iree.lowering.ordering import scan
from tf2iree.lowering.registry import rule
from tf2iree.lowering.scatters import Combine


def _cumulative(combine: Combine, initial: float) -> Callable[..., list[Array]]:
    def lower(
        x: Array, axis: Array, *, exclusive: bool = False, reverse: bool = False
    ) -> list[Array]:
        def along(n: int) -> list[Array]:
            return [scan(x, combine, initial, n, exclusive=exclusive, reverse=reverse)]

        return for_each_axis(axis, x.ndim, along)

    return lower


def _log_add_exp(a: Array, b: Array) -> Array:
    low, high = xp.minimum(a, b), xp.maximum(a, b)
    return xp.where(low == -math.inf, high, high + xp.log1p(xp.exp(low - high)))


rule("Cumsum")(_cumulative(xp.add, 0))
rule("Cumprod")(_cumulative(xp.multiply, 1))
rule("CumulativeLogsumexp")(_cumulative(_log_add_exp, -math.inf))
