"""Running totals in chunks, whose own totals are scanned in turn."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, sizes, symbolic

_CHUNK = 128
_LEVELS = 3


def running_totals(
    lanes: Array,
    combine: Callable[[Array, Array], Array],
    keys: Array | None = None,
    levels: int = _LEVELS,
) -> Array:
    """Scans `[outer, length, inner]` along its middle axis, with an associative `combine`.

    With `keys`, which are sorted, each run of equal ones starts anew.
    """
    outer, length, inner = lanes.shape
    if levels == 1 or symbolic.bounds(length)[1] <= _CHUNK:
        return _within_chunks(lanes, combine, keys, sizes.maximum(length, 1))
    local, chunks = _within_chunks(lanes, combine, keys, _CHUNK), sizes.ceil_divide(length, _CHUNK)

    def end_of(chunk: Array) -> Array:
        return xp.minimum(chunk * _CHUNK + _CHUNK, length) - 1

    ends = xp.tabulate([outer, chunks, inner], lambda i, chunk, j: local[i, end_of(chunk), j])
    end_keys = None if keys is None else xp.tabulate([chunks], lambda chunk: keys[end_of(chunk)])
    ahead = running_totals(ends, combine, end_keys, levels - 1)

    def total(i: Array, n: Array, j: Array) -> Array:
        previous, goes_on = xp.maximum(n // _CHUNK - 1, 0), n >= _CHUNK
        if keys is not None:
            goes_on &= keys[n] == keys[end_of(previous)]
        return xp.where(goes_on, combine(ahead[i, previous, j], local[i, n, j]), local[i, n, j])

    return xp.tabulate(lanes.shape, total)


def _within_chunks(
    lanes: Array, combine: Callable[[Array, Array], Array], keys: Array | None, chunk: Size
) -> Array:
    outer, length, inner = lanes.shape
    chunks = sizes.ceil_divide(length, chunk)

    def work(worker: Array, result: Buffer) -> None:
        line, j = worker // inner, worker % inner
        i, first = line // chunks, line % chunks * chunk

        def step(n: Array, before: Array) -> list[Array]:
            after = combine(before, lanes[i, n, j])
            if keys is not None:
                after = xp.where(keys[n] == keys[n - 1], after, lanes[i, n, j])
            result[i, n, j] = after
            return [after]

        result[i, first, j] = start = lanes[i, first, j]
        xp.for_loop(first + 1, xp.minimum(first + chunk, length), step, [start])

    blank = xp.empty(lanes.shape, lanes.dtype)
    return xp.procedure("scan_chunks", work, blank, workers=outer * chunks * inner)[0]


def compacted(mask: Array) -> tuple[Array, Array]:
    """An array that starts with the positions at which a flat mask holds, and their number."""
    ones = mask.astype(np.int32)
    counts = running_totals(ones.reshape(1, mask.size, 1), xp.add)

    def work(n: Array, positions: Buffer) -> None:
        def write() -> None:
            positions[counts[0, n, 0] - 1] = n

        xp.cond(mask[n], write)

    blank = xp.empty(mask.shape, np.int32)
    return xp.procedure("compact", work, blank, workers=mask.size)[0], xp.sum(ones)
