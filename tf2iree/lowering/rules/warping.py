"""Sampling images in boxes and through projective transforms."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.lowering import nests
from tf2iree.lowering.images.coordinates import (
    Neighbours,
    as_float,
    checked_sizes,
    round_half_away,
    rounded,
    to_index,
)
from tf2iree.lowering.registry import rule
from tf2iree.mlir.types import DType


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
            neighbours.append(
                Neighbours.of(round_half_away(at) if method == "nearest" else at, old)
            )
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


@rule("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
def projective_transform(
    images: Array,
    transforms: Array,
    size: Array,
    fill: Array | None = None,
    *,
    interpolation: str,
    fill_mode: str = "CONSTANT",
) -> Array:
    if interpolation not in ("NEAREST", "BILINEAR") or fill_mode not in _EDGES:
        xp.refuse(f"there is no interpolation '{interpolation}' with fill mode '{fill_mode}'")
    new = checked_sizes(images, size)
    batch, height, width, channels = images.shape
    count, _ = xp.same_shape(transforms.shape, [transforms.shape[0], 8])
    xp.require(sizes.equal(count, batch) | sizes.equal(count, 1), "each image needs a transform")
    filler = (xp.constant(0.0) if fill is None else fill.reshape()).astype(images.dtype)

    def element(n: Array, row: Array, column: Array, c: Array) -> Array:
        def dot(first: int) -> Array:
            a, b = (transforms[xp.minimum(n, count - 1), first + k] for k in (0, 1))
            return rounded(a * column.astype(np.float32)) + rounded(b * row.astype(np.float32))

        def source(first: int, length: Size) -> Array:
            at = (dot(first) + transforms[xp.minimum(n, count - 1), first + 2]) / depth
            return _EDGES[fill_mode](at, as_float(length))

        def read(y: Array, x: Array) -> Array:
            is_inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
            return xp.where(
                is_inside, images[n, to_index(y, height), to_index(x, width), c], filler
            )

        depth = dot(6) + 1
        x, y = source(0, width), source(3, height)
        if interpolation == "NEAREST":
            value = read(round_half_away(y), round_half_away(x))
        else:
            value = _mix(y, lambda v: _mix(x, lambda u: read(v, u).astype(np.float32)))
        return xp.where(depth == 0, filler, value.astype(images.dtype))

    return xp.tabulate([batch, *new, channels], element)


def _mix(at: Array, read: Callable[[Array], Array]) -> Array:
    low = xp.floor(at)
    return rounded((low + 1 - at) * read(low)) + rounded((at - low) * read(low + 1))


def _reflect(at: Array, length: Array) -> Array:
    """The image's mirror lies half a pixel outside its last one."""
    rest = abs(at) - xp.floor(abs(at) / (2 * length)) * (2 * length)
    before = xp.where(rest > length, 2 * length - rest, rest - 1)
    after = xp.where(rest >= length, 2 * length - rest - 1, rest)
    return xp.clip(xp.where(at < 0, before, after), 0, length - 1)


def _wrap(at: Array, length: Array) -> Array:
    turns = xp.floor(abs(at) / xp.maximum(length - 1, 1))
    after = xp.where(at > length - 1, at - length * turns, at)
    return xp.clip(xp.where(at < 0, at + length * (turns + 1), after), 0, length - 1)


_EDGES: dict[str, Callable[[Array, Array], Array]] = {
    "CONSTANT": lambda at, _: at,
    "NEAREST": lambda at, length: xp.clip(at, 0, length - 1),
    "REFLECT": _reflect,
    "WRAP": _wrap,
}
