"""Sampling images in boxes, and its gradients."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape
from tf2iree.arrays.floats import round_half_away, rounded
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms import nests
from tf2iree.passes.lower.algorithms.images.coordinates import (
    Neighbours,
    as_float,
    checked_sizes,
)
from tf2iree.passes.lower.registry import rule


@dataclass(frozen=True)
class _Crops:
    """Where the pixels of each crop lie in its image. The tables are `[box, row or column]`."""

    owners: Array
    rows: Neighbours
    columns: Neighbours
    insides: list[Array]

    @classmethod
    def of(cls, images: Shape, boxes: Array, owners: Array, size: Shape, method: str) -> _Crops:
        (count,) = xp.same_shape(boxes.shape[:1], owners.shape)
        boxes, owners = xp.with_shape(boxes, [count, 4]), xp.with_shape(owners, [count])
        is_fit = (owners >= 0) & (owners < images[0]) & xp.all(abs(boxes) < np.inf, 1)
        xp.require(is_fit, "a box is not finite, or its image's index is out of range")
        neighbours, insides = [], []
        for axis, (old, new) in enumerate(zip(images[1:3], size, strict=True)):
            low, high, last = boxes[:, axis, None], boxes[:, axis + 2, None], as_float(old - 1)
            steps = rounded(xp.arange(new, np.float32) * ((high - low) * last / (new - 1)))
            at = xp.where(new > 1, rounded(low * last) + steps, (low + high) * 0.5 * last)
            insides.append((at >= 0) & (at <= last))
            sampled = round_half_away(at) if method == "nearest" else at
            neighbours.append(Neighbours.of(sampled, old))
        return cls(xp.clamp_index(owners, images[0]), neighbours[0], neighbours[1], insides)

    def is_inside(self, box: Array, y: Array, x: Array) -> Array:
        return self.insides[0][box, y] & self.insides[1][box, x]


@rule("CropAndResize")
def crop_and_resize(
    images: Array,
    boxes: Array,
    owners: Array,
    size: Array,
    *,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
) -> Array:
    new = checked_sizes(images, size)
    crops = _Crops.of(images.shape, boxes, owners, new, method)

    def element(box: Array, y: Array, x: Array, c: Array) -> Array:
        def read(row: Array, column: Array) -> Array:
            return images[crops.owners[box], row, column, c].astype(np.float32)

        rows, columns = crops.rows[box, y], crops.columns[box, x]
        if method == "nearest":
            value = read(rows.low, columns.low)
        else:
            value = rows.blend(lambda row: columns.blend(lambda column: read(row, column)))
        return xp.where(crops.is_inside(box, y, x), value, extrapolation_value)

    return xp.tabulate([*crops.owners.shape, *new, images.shape[3]], element)


@rule("CropAndResizeGradImage")
def crop_and_resize_image_gradient(
    gradient: Array,
    boxes: Array,
    owners: Array,
    image_size: Array,
    *,
    result_dtype: DType,
    method: str = "bilinear",
) -> Array:
    shape = xp.checked_shape(xp.with_shape(image_size, [4]).as_sizes())
    checked_sizes(gradient, xp.from_sizes(shape[1:3]))
    crops = _Crops.of(shape, boxes, owners, gradient.shape[1:3], method)
    gradient = xp.with_shape(gradient, [*crops.owners.shape, *gradient.shape[1:3], shape[3]])

    def scatter(c: Array, sums: xp.Buffer) -> None:
        def add(at: tuple[Array, ...]) -> tuple[()]:
            box, y, x = at
            value = xp.where(crops.is_inside(*at), gradient[box, y, x, c], 0)
            corners = itertools.product(crops.rows[box, y].shares(), crops.columns[box, x].shares())
            for (row, row_share), (column, column_share) in corners:
                sums[crops.owners[box], row, column, c] += value * row_share * column_share
            return ()

        nests.fold(gradient.shape[:3], add, ())

    (sums,) = xp.procedure("uncrop", scatter, xp.zeros(shape, np.float32), workers=shape[3])
    return sums.astype(result_dtype)


@rule("CropAndResizeGradBoxes")
def crop_and_resize_boxes_gradient(
    gradient: Array, images: Array, boxes: Array, owners: Array
) -> Array:
    new = checked_sizes(images, xp.from_sizes(gradient.shape[1:3]))
    crops = _Crops.of(images.shape, boxes, owners, new, "bilinear")
    gradient = xp.with_shape(gradient, [*crops.owners.shape, *new, images.shape[3]])

    def slopes(box: Array, y: Array, x: Array, c: Array) -> tuple[Array, ...]:
        def read(row: Array, column: Array) -> Array:
            return images[crops.owners[box], row, column, c].astype(np.float32)

        rows, columns = crops.rows[box, y], crops.columns[box, x]
        down = columns.blend(lambda column: read(rows.high, column) - read(rows.low, column))
        right = rows.blend(lambda row: read(row, columns.high) - read(row, columns.low))
        value = gradient[box, y, x, c]
        return tuple(xp.where(crops.is_inside(box, y, x), s * value, 0) for s in (down, right))

    lows, highs = [], []
    for axis, slope in enumerate(xp.tabulate(gradient.shape, slopes)):
        lines = xp.sum(slope, [2 - axis, 3]) * as_float(images.shape[1 + axis] - 1)
        along = xp.where(new[axis] > 1, xp.arange(new[axis], np.float32) / (new[axis] - 1), 0.5)
        lows.append(xp.sum(lines * (1 - along), 1))
        highs.append(xp.sum(lines * along, 1))
    return xp.stack([*lows, *highs], 1)
