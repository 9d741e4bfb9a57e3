"""Greedy selection by score, in which what is selected suppresses what is like it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Operand, Size, sizes


class Selection(NamedTuple):
    """The boxes that are kept.

    For each row, the best first. Zeros follow the first `counts[row]`.
    """

    indices: Array
    scores: Array
    counts: Array


def overlap(first: Sequence[Array], second: Sequence[Array]) -> Array:
    """Intersection over union. A box is two opposite corners, `y, x, y, x`."""
    a, b = ([corner.astype(np.float32) for corner in box] for box in (first, second))
    area_a, area_b = (abs(box[2] - box[0]) * abs(box[3] - box[1]) for box in (a, b))

    def shared(axis: int) -> Array:
        low = xp.maximum(*(xp.minimum(box[axis], box[axis + 2]) for box in (a, b)))
        high = xp.minimum(*(xp.maximum(box[axis], box[axis + 2]) for box in (a, b)))
        return xp.maximum(high - low, 0)

    common = shared(0) * shared(1)
    return xp.where((area_a <= 0) | (area_b <= 0), 0, common / (area_a + area_b - common))


def suppress(
    scores: Array,
    similarity: Callable[[Array, Array, Array], Array],
    most: Size,
    threshold: Array,
    lowest: Array,
    sigma: Array | None = None,
) -> Selection:
    """Selects up to `most` of each row's candidates that score above `lowest`.

    One is dropped if `similarity(row, it, selected)` passes the threshold, or with a positive
    `sigma` has its score lowered. Only those that reach the top of a heap are compared.
    """
    rows, count = scores.shape
    most = sizes.minimum(most, count)
    threshold, lowest = (x.reshape().astype(np.float32) for x in (threshold, lowest))
    softness = xp.constant(0.0) if sigma is None else sigma.reshape().astype(np.float32)

    def weight(alike: Array) -> Array:
        return xp.exp(-0.5 / softness * alike * alike)

    def select(row: Array, *buffers: Buffer) -> None:
        indices, kept_scores, counts, current, compared, order = buffers
        heap = _Heap(row, order, current)

        def step(size: Array, kept: Array) -> list[Array]:
            top = order[row, 0]
            before = current[row, top]

            def compare(j: Array, score: Array) -> list[Array]:
                alike = similarity(row, top, indices[row, j - 1])
                hard = xp.where(alike > threshold, -np.inf, score)
                if sigma is None:
                    return [j - 1, hard]
                return [j - 1, xp.where(softness > 0, score * weight(alike), hard)]

            _, score = xp.while_loop(
                lambda j, score: (j > compared[row, top]) & (score > lowest),
                compare,
                [kept, before],
            )
            indices[row, kept] = xp.where(score == before, top, 0)
            kept_scores[row, kept] = xp.where(score == before, score, 0)
            current[row, top], compared[row, top] = score, kept
            stays = (score != before) & (score > lowest)
            order[row, 0] = xp.where(stays, top, order[row, size - 1])
            size = xp.where(stays, size, size - 1)
            heap.sink(0, size)
            return [size, xp.where(score == before, kept + 1, kept)]

        start = [heap.build(count, lowest), 0]
        _, counts[row] = xp.while_loop(lambda size, kept: (size > 0) & (kept < most), step, start)

    found = xp.procedure(
        "non_max_suppression",
        select,
        xp.zeros([rows, most], np.int32),
        xp.zeros([rows, most], np.float32),
        xp.zeros([rows], np.int32),
        scores.astype(np.float32),
        xp.zeros([rows, count], np.int32),
        xp.empty([rows, count], np.int32),
        workers=rows,
    )
    return Selection(*found[:3])


@dataclass(frozen=True)
class _Heap:
    """One row's candidates: the highest score on top, and among equals the lowest index."""

    row: Array
    order: Buffer
    scores: Buffer

    def build(self, count: Size, lowest: Array) -> Array:
        def add(i: Array, size: Array) -> list[Array]:
            self.order[self.row, size] = i
            return [xp.where(self.scores[self.row, i] > lowest, size + 1, size)]

        (size,) = xp.for_loop(0, count, add, [0])
        parents = size >> 1
        xp.for_loop(0, parents, lambda n: self.sink(parents - 1 - n, size))
        return size

    def sink(self, start: Operand, size: Array) -> None:
        def swap(at: Array) -> list[Array]:
            left, right = at * 2 + 1, xp.minimum(at * 2 + 2, size - 1)
            child = xp.where(self._is_above(right, left), right, left)
            rises = self._is_above(child, at)
            upper, lower = self.order[self.row, at], self.order[self.row, child]
            self.order[self.row, at] = xp.where(rises, lower, upper)
            self.order[self.row, child] = xp.where(rises, upper, lower)
            return [xp.where(rises, child, size)]

        xp.while_loop(lambda at: at * 2 + 1 < size, swap, [start])

    def _is_above(self, a: Array, b: Array) -> Array:
        i, j = self.order[self.row, a], self.order[self.row, b]
        x, y = self.scores[self.row, i], self.scores[self.row, j]
        return (x > y) | ((x == y) & (i < j))
