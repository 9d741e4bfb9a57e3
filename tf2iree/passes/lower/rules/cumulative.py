"""Running sums and products."""

from __future__ import annotations

import math
from collections.abc import Callable

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.transcendental import log_add_exp
from tf2iree.passes.lower.algorithms.axes import for_each_axis
from tf2iree.passes.lower.algorithms.scanning import scan
from tf2iree.passes.lower.algorithms.scatters import Combine
from tf2iree.passes.lower.registry import rule


def _cumulative(combine: Combine, initial: float) -> Callable[..., list[Array]]:
    def lower(
        x: Array, axis: Array, *, exclusive: bool = False, reverse: bool = False
    ) -> list[Array]:
        def along(n: int) -> list[Array]:
            return [scan(x, combine, initial, n, exclusive=exclusive, reverse=reverse)]

        return for_each_axis(axis, x.ndim, along)

    return lower


rule("Cumsum")(_cumulative(xp.add, 0))
rule("Cumprod")(_cumulative(xp.multiply, 1))
rule("CumulativeLogsumexp")(_cumulative(log_add_exp, -math.inf))
