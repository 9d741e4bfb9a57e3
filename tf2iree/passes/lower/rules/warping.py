"""Sampling images through projective transforms."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.floats import round_half_away, rounded
from tf2iree.passes.lower.algorithms.images.coordinates import (
    as_float,
    checked_sizes,
    to_index,
)
from tf2iree.passes.lower.registry import rule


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
            pixel = images[n, to_index(y, height), to_index(x, width), c]
            return xp.where(is_inside, pixel, filler)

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
    """Reflects a coordinate into the image.

    The image's mirror lies half a pixel outside its last one.
    """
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
