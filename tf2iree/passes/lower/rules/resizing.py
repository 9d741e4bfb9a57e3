"""Resizing images, and its gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, dtypes
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.images import filters
from tf2iree.passes.lower.algorithms.images.coordinates import Neighbours, Resizing, checked_sizes
from tf2iree.passes.lower.algorithms.images.filters import Filter
from tf2iree.passes.lower.registry import rule


@rule("ResizeBilinear")
def resize_bilinear(
    images: Array, size: Array, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Array:
    axes = _axes(images.shape[1:3], checked_sizes(images, size), align_corners, half_pixel_centers)
    if _keeps_size(axes):
        return images.astype(np.float32)
    rows, columns = (Neighbours.of(axis.sources(), axis.old) for axis in axes)

    def element(n: Array, y: Array, x: Array, c: Array) -> Array:
        return rows[y].blend(
            lambda row: columns[x].blend(lambda at: images[n, row, at, c].astype(np.float32))
        )

    return xp.tabulate(_resized(images, axes), element)


@rule("ResizeNearestNeighbor")
def resize_nearest(
    images: Array, size: Array, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Array:
    axes = _axes(images.shape[1:3], checked_sizes(images, size), align_corners, half_pixel_centers)
    if _keeps_size(axes):
        return images
    rows, columns = (axis.nearest() for axis in axes)
    return xp.tabulate(_resized(images, axes), lambda n, y, x, c: images[n, rows[y], columns[x], c])


def _resize(filter_of: Callable[[Resizing], Filter]) -> Callable[..., Array]:
    def lower(
        images: Array, size: Array, *, align_corners: bool = False, half_pixel_centers: bool = False
    ) -> Array:
        new = checked_sizes(images, size)
        axes = _axes(images.shape[1:3], new, align_corners, half_pixel_centers)
        return _filtered(images, [filter_of(axis) for axis in axes])

    return lower


def _resize_gradient(filter_of: Callable[[Resizing], Filter]) -> Callable[..., Array]:
    def lower(
        gradient: Array,
        original: Array,
        *,
        result_dtype: DType,
        align_corners: bool = False,
        half_pixel_centers: bool = False,
    ) -> Array:
        """Lowers the gradient of a resize. `original` is the images, or their height and width."""
        size = original if original.ndim == 1 else xp.from_sizes(original.shape[1:3])
        old = checked_sizes(gradient, size)
        axes = _axes(old, gradient.shape[1:3], align_corners, half_pixel_centers)
        return _unfiltered(gradient, [filter_of(axis) for axis in axes], result_dtype)

    return lower


rule("ResizeBicubic")(_resize(filters.cubic))
rule("ResizeArea")(_resize(filters.area))
rule("ResizeBicubicGrad")(_resize_gradient(filters.cubic))
rule("ResizeBilinearGrad")(_resize_gradient(filters.linear))
rule("ResizeNearestNeighborGrad")(_resize_gradient(filters.nearest))


@rule("ScaleAndTranslate")
def scale_and_translate(
    images: Array,
    size: Array,
    scale: Array,
    shift: Array,
    *,
    kernel_type: str = "lanczos3",
    antialias: bool = True,
) -> Array:
    axes = _axes(images.shape[1:3], checked_sizes(images, size))
    return _filtered(images, _sampled(axes, scale, shift, kernel_type, antialias))


@rule("ScaleAndTranslateGrad")
def scale_and_translate_gradient(
    gradient: Array,
    images: Array,
    scale: Array,
    shift: Array,
    *,
    kernel_type: str = "lanczos3",
    antialias: bool = True,
) -> Array:
    axes = _axes(checked_sizes(gradient, xp.from_sizes(images.shape[1:3])), gradient.shape[1:3])
    return _unfiltered(gradient, _sampled(axes, scale, shift, kernel_type, antialias), images.dtype)


def _axes(old: Shape, new: Shape, *options: bool) -> list[Resizing]:
    return [Resizing(a, b, *options) for a, b in zip(old, new, strict=True)]


def _keeps_size(axes: Sequence[Resizing]) -> bool:
    return all(axis.old == axis.new for axis in axes)


def _resized(images: Array, axes: Sequence[Resizing]) -> Shape:
    return (images.shape[0], *(axis.new for axis in axes), images.shape[3])


def _sampled(
    axes: Sequence[Resizing], scale: Array, shift: Array, kernel: str, antialias: bool
) -> list[Filter]:
    scale, shift = xp.with_shape(scale, [2]), xp.with_shape(shift, [2])
    xp.require(scale > 0, "the scale must be positive")
    each_axis = zip(axes, scale, shift, strict=True)
    return [filters.sampled(kernel.lower(), *each, antialias) for each in each_axis]


def _filtered(images: Array, each_axis: Sequence[Filter]) -> Array:
    rows, columns = each_axis
    return columns.apply(rows.apply(images, 1), 2)


def _unfiltered(gradient: Array, each_axis: Sequence[Filter], dtype: DType) -> Array:
    rows, columns = each_axis
    wide = gradient.astype(dtypes.widened(dtype))
    return rows.apply_transposed(columns.apply_transposed(wide, 2), 1).astype(dtype)
