"""Inside a kernel: nested loops over a few taps."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.values import is_static
from tf2iree.mlir.types import DType

_MOST_UNROLLED = 9
"""IREE vectorises only bodies without loops."""


def fold(
    counts: Sequence[Size], step: Callable[..., Sequence[Any]], initial: Sequence[Any]
) -> Sequence[Any]:
    """Runs `values = step(taps, *values)` for each tuple of taps, in row-major order."""
    if is_static(counts) and sizes.product(counts) <= _MOST_UNROLLED:
        for taps in itertools.product(*map(range, counts)):
            initial = step(taps, *initial)
        return initial

    def nest(taps: tuple[Array, ...], values: Sequence[Any]) -> Sequence[Any]:
        if len(taps) == len(counts):
            return step(taps, *values)
        return xp.for_loop(0, counts[len(taps)], lambda i, *rest: nest((*taps, i), rest), values)

    return nest((), initial)


def total(counts: Sequence[Size], term: Callable[..., Array], dtype: DType) -> Array:
    """The sum of `term(*taps)`."""
    return fold(counts, lambda taps, so_far: [so_far + term(*taps)], [xp.constant(0, dtype)])[0]
