"""Scatters that sort their updates by row, so that each row is written once."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer
from tf2iree.passes.lower.algorithms.parallel.ordering import sorted_indices
from tf2iree.passes.lower.algorithms.parallel.scanning import running_totals


def scatter_sorted(
    x: Array,
    rows: Array,
    updates: Array,
    combine: Callable[[Array, Array], Array],
    merge: Callable[[Array, Array], Array] | None,
) -> Array:
    """Combines a matrix's rows with updates, skipping rows out of range.

    `merge` makes one update of two for the same row. Without it, the last one counts.
    """
    height, (count, width) = x.shape[0], updates.shape
    targets = xp.where((rows >= 0) & (rows < height), rows, -1).astype(np.int32)

    def precedes(_: Array, i: Array, j: Array) -> Array:
        return (targets[i] < targets[j]) | ((targets[i] == targets[j]) & (i < j))

    order = sorted_indices(1, count, precedes)
    keys = xp.tabulate([count], lambda n: targets[order[0, n]])
    totals = xp.tabulate([1, count, width], lambda _, n, j: updates[order[0, n], j])
    if merge is not None:
        totals = running_totals(totals, merge, keys)

    def work(worker: Array, target: Buffer) -> None:
        n, j = worker // width, worker % width
        row = keys[n]

        def write() -> None:
            target[row, j] = combine(target[row, j], totals[0, n, j])

        is_last = (n == count - 1) | (row != keys[xp.minimum(n + 1, count - 1)])
        xp.cond(is_last & (row >= 0), write)

    return xp.procedure("scatter_sorted", work, x, workers=count * width)[0]
