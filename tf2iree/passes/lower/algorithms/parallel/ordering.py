"""Sorting by merges, and the search for the best element along an axis."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, dtypes, sizes
from tf2iree.passes.lower.algorithms.bisection import bisect

_MOST_PARTS = 1024
_LEAST_STEPS = 32


def sorted_indices(
    rows: Size, length: Size, precedes: Callable[[Array, Array, Array], Array]
) -> Array:
    """For each row, `range(length)` in the order of `precedes(row, i, j)`.

    Each pass merges runs in pairs. A thread finds by bisection how many elements ahead of its own
    come from the first run. The result is in range even if the order is not total.
    """

    def merge(run: Array, order: Array) -> list[Array]:
        width = run.as_size()

        def source(row: Array, position: Array) -> Array:
            start = position - position % (2 * width)
            middle, end = xp.minimum(start + width, length), xp.minimum(start + 2 * width, length)
            taken = position - start

            def heads(from_first: Array, from_second: Array) -> tuple[Array, Array]:
                places = start + from_first, middle + from_second
                first, second = (order[row, xp.minimum(n, end - 1)] for n in places)
                return first, second

            least, most = xp.maximum(taken - (end - middle), 0), xp.minimum(taken, middle - start)
            count = least + bisect(
                most - least, lambda n: precedes(row, *heads(least + n, taken - least - n - 1))
            )
            first, second = heads(count, taken - count)
            has_first, has_second = start + count < middle, middle + taken - count < end
            return xp.where(has_first & (~has_second | precedes(row, first, second)), first, second)

        return [run * 2, xp.tabulate([rows, length], source)]

    unsorted = xp.tabulate([rows, length], lambda _, n: n.astype(np.int32))
    initial = [xp.constant(1, np.int64), unsorted]
    return xp.while_loop(lambda run, _: run < length, merge, initial)[1]


def index_of_best(lanes: Array, *, is_max: bool) -> Array:
    """The first of the greatest, or least, along the middle axis of `[outer, length, inner]`.

    As in TensorFlow, NaN never wins, and if nothing beats the dtype's limit the answer is 0.
    """
    length = lanes.shape[1]
    parts = sizes.clamp(length // _LEAST_STEPS, 1, _MOST_PARTS)
    values, indices = _best_of_parts(lanes, None, parts, is_max=is_max)
    return _best_of_parts(values, indices, 1, is_max=is_max)[1]


def _best_of_parts(
    lanes: Array, indices: Array | None, parts: Size, *, is_max: bool
) -> tuple[Array, ...]:
    outer, length, inner = lanes.shape
    worst = xp.constant(dtypes.limits(lanes.dtype)[0 if is_max else 1], lanes.dtype)

    def work(worker: Array, values: Buffer, places: Buffer) -> None:
        line, j = worker // inner, worker % inner
        i, part = line // parts, line % parts

        def step(n: Array, best: Array, place: Array) -> list[Array]:
            x, here = lanes[i, n, j], n.astype(np.int32) if indices is None else indices[i, n, j]
            wins = (x > best if is_max else x < best) | ((x == best) & (here < place))
            return [xp.where(wins, x, best), xp.where(wins, here, place)]

        start = [worst, xp.constant(0, np.int32)]
        values[i, part, j], places[i, part, j] = xp.for_loop(part, length, step, start, step=parts)

    blanks = (xp.empty([outer, parts, inner], dtype) for dtype in (lanes.dtype, np.int32))
    return xp.procedure("best_of_parts", work, *blanks, workers=outer * parts * inner)
