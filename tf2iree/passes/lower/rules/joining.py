"""Joining, splitting and repeating."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.slicing import replaced
from tf2iree.passes.lower.algorithms.axes import for_each_axis
from tf2iree.passes.lower.registry import rule


@rule("Concat")
def concat(axis: Array, *parts: Array) -> list[Array]:
    parts = tuple(part if part.ndim else part.reshape(1) for part in parts)
    return for_each_axis(axis, parts[0].ndim, lambda n: [xp.concatenate(parts, n)])


@rule("ConcatV2")
def concat_v2(*operands: Array) -> list[Array]:
    return concat(operands[-1], *operands[:-1])


@rule("ParallelConcat")
def parallel_concat(*parts: Array) -> Array:
    return xp.concatenate(parts)


@rule("Pack")
def pack(*parts: Array, axis: int = 0) -> Array:
    return xp.stack(parts, axis)


@rule("Unpack")
def unpack(x: Array, *, result_count: int, axis: int = 0) -> list[Array]:
    axis = xp.normalize_axis(axis, x.ndim)
    xp.same_size(x.shape[axis], result_count)
    return [part.reshape(*replaced(x.shape, axis)) for part in _cut(x, axis, [1] * result_count)]


@rule("Split")
def split(axis: Array, x: Array, *, result_count: int) -> list[Array]:
    def along(n: int) -> list[Array]:
        xp.require(sizes.equal(x.shape[n] % result_count, 0), "an axis does not split evenly")
        return _cut(x, n, [x.shape[n] // result_count] * result_count)

    return for_each_axis(axis, x.ndim, along)


@rule("SplitV")
def split_v(x: Array, size_splits: Array, axis: Array, *, result_count: int) -> list[Array]:
    given = xp.with_shape(size_splits, [result_count]).as_sizes()
    is_open = [sizes.equal(length, -1) for length in given]
    xp.require(sizes.total(is_open) <= 1, "only one part's size can be -1")

    def along(n: int) -> list[Array]:
        rest = x.shape[n] - sizes.total(given) - 1
        lengths = xp.checked_shape([*map(sizes.where, is_open, itertools.repeat(rest), given)])
        xp.same_size(sizes.total(lengths), x.shape[n], message="the parts do not add up")
        return _cut(x, n, lengths)

    return for_each_axis(axis, x.ndim, along)


@rule("Tile")
def tile(x: Array, multiples: Array) -> Array:
    repeats = xp.checked_shape(xp.with_shape(multiples, [x.ndim]).as_sizes())
    pairs = list(zip(repeats, x.shape, strict=True))
    loops = [loop for count, size in pairs for loop in ((1, count), (size, size)) if loop[1] != 1]
    tiled = xp.broadcast_to(x.reshape(*(old for old, _ in loops)), [new for _, new in loops])
    return tiled.reshape(*(count * size for count, size in pairs))


def _cut(x: Array, axis: int, lengths: Sequence[Size]) -> list[Array]:
    starts = itertools.accumulate(lengths, initial=0)
    return [xp.slice_axis(x, axis, start, n) for start, n in zip(starts, lengths, strict=False)]
