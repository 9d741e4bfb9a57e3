"""Non-max suppression."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.passes.lower.algorithms.suppression import Selection, overlap, suppress
from tf2iree.passes.lower.registry import rule

_ANY_SCORE = xp.constant(np.finfo(np.float32).min)


@rule("NonMaxSuppression")
def with_attribute(
    boxes: Array, scores: Array, most: Array, *, iou_threshold: float = 0.5
) -> Array:
    return with_operands(boxes, scores, most, xp.constant(iou_threshold))


@rule("NonMaxSuppressionV2", "NonMaxSuppressionV3")
def with_operands(
    boxes: Array, scores: Array, most: Array, iou_threshold: Array, lowest: Array = _ANY_SCORE
) -> Array:
    return with_count(boxes, scores, most, iou_threshold, lowest)[0]


@rule("NonMaxSuppressionV4", "NonMaxSuppressionV5")
def with_count(
    boxes: Array,
    scores: Array,
    most: Array,
    iou_threshold: Array,
    lowest: Array,
    sigma: Array | None = None,
    *,
    pad_to_max_output_size: bool = False,
) -> list[Array]:
    xp.same_shape(boxes.shape, [*scores.shape, 4], message="each score needs a box")
    is_fit = _is_fraction(iou_threshold)
    xp.require(
        is_fit if sigma is None else is_fit & (sigma >= 0),
        "the overlap threshold must be in [0, 1], and sigma must not be negative",
    )

    def similarity(_: Array, i: Array, j: Array) -> Array:
        return overlap(*([boxes[box, k] for k in range(4)] for box in (i, j)))

    limit = _limit(most)
    found = suppress(scores[None], similarity, limit, iou_threshold, lowest, sigma)
    lists = [found.indices] if sigma is None else [found.indices, found.scores.astype(scores.dtype)]
    length = limit if pad_to_max_output_size else found.counts.as_size()
    return [*(_with_length(each[0], length) for each in lists), found.counts.reshape()]


@rule("NonMaxSuppressionWithOverlaps")
def with_overlaps(
    overlaps: Array, scores: Array, most: Array, threshold: Array, lowest: Array
) -> Array:
    xp.same_shape(overlaps.shape, scores.shape * 2, message="each pair needs an overlap")
    found = suppress(scores[None], lambda _, i, j: overlaps[i, j], _limit(most), threshold, lowest)
    return _with_length(found.indices[0], found.counts.as_size())


@rule("CombinedNonMaxSuppression")
def combined(
    boxes: Array,
    scores: Array,
    most_per_class: Array,
    most: Array,
    iou_threshold: Array,
    lowest: Array,
    *,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
) -> list[Array]:
    batch, count, classes = scores.shape
    variants = xp.same_shape(boxes.shape, [batch, count, boxes.shape[2], 4])[2]
    xp.require(sizes.equal(variants, 1) | sizes.equal(variants, classes), "each class needs boxes")
    per_class, length = most_per_class.as_size(), most.as_size()
    xp.require((per_class > 0) & (length > 0), "the numbers of boxes to keep must be positive")
    xp.require(_is_fraction(iou_threshold), "the overlap threshold must be in [0, 1]")
    if pad_per_class:
        length = sizes.minimum(length, per_class * classes)

    def corners(n: Array, kind: Array, box: Array) -> list[Array]:
        return [boxes[n, box, xp.minimum(kind, variants - 1), k] for k in range(4)]

    def similarity(row: Array, i: Array, j: Array) -> Array:
        return overlap(*(corners(row // classes, row % classes, box) for box in (i, j)))

    rows = scores.transpose(0, 2, 1).reshape(batch * classes, count)
    found = suppress(rows, similarity, per_class, iou_threshold, lowest)
    kept, *others, _ = xp.procedure(
        "merge_classes",
        functools.partial(_merge, found, corners),
        xp.zeros([batch, length, 4], np.float32),
        xp.zeros([batch, length], np.float32),
        xp.zeros([batch, length], np.float32),
        xp.zeros([batch], np.int32),
        xp.zeros([batch, classes], np.int32),
        workers=batch,
    )
    return [xp.clip(kept, 0, 1) if clip_boxes else kept, *others]


def _merge(
    found: Selection,
    corners: Callable[..., Sequence[Array]],
    n: Array,
    boxes: xp.Buffer,
    scores: xp.Buffer,
    kinds: xp.Buffer,
    counts: xp.Buffer,
    taken: xp.Buffer,
) -> None:
    """Takes the best of the classes' next boxes, again and again."""
    classes, most = taken.shape[1], found.scores.shape[1]

    def compare(kind: Array, best: Array, top: Array) -> list[Array]:
        row = n * classes + kind

        def with_next() -> list[Array]:
            score = found.scores[row, xp.minimum(taken[n, kind], most - 1)]
            wins = (best < 0) | (score > top)
            return [xp.where(wins, kind, best), xp.where(wins, score, top)]

        return xp.cond(taken[n, kind] < found.counts[row], with_next, lambda: [best, top])

    def take_next(slot: Array) -> None:
        best, top = xp.for_loop(0, classes, compare, [-1, 0.0])

        def write() -> None:
            box = found.indices[n * classes + best, taken[n, best]]
            for k, corner in enumerate(corners(n, best, box)):
                boxes[n, slot, k] = corner
            scores[n, slot], kinds[n, slot] = top, best.astype(np.float32)
            taken[n, best] += 1
            counts[n] += 1

        xp.cond(best >= 0, write)

    xp.for_loop(0, scores.shape[1], take_next)


def _is_fraction(x: Array) -> Array:
    return (x >= 0) & (x <= 1)


def _limit(most: Array) -> Size:
    (limit,) = xp.checked_shape([most.as_size()])
    return limit


def _with_length(x: Array, length: Size) -> Array:
    """Cuts an array to a length, or pads it with zeros."""
    (own,) = x.shape
    padded = xp.pad(x, [(0, 1)])
    return xp.tabulate([length], lambda i: padded[xp.minimum(i, own)])
