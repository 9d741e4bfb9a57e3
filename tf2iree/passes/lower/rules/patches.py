"""Patches of images, and greyscale morphology."""

from __future__ import annotations

from collections.abc import Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.dialects import nn
from tf2iree.passes.lower.algorithms import sliding
from tf2iree.passes.lower.algorithms.layouts import Layout
from tf2iree.passes.lower.registry import rule

_LAYOUT = Layout("NHWC")


@rule("ExtractImagePatches", "ExtractVolumePatches")
def extract_patches(
    x: Array,
    *,
    ksizes: Sequence[int],
    strides: Sequence[int],
    padding: str,
    rates: Sequence[int] = (),
) -> Array:
    extents = _LAYOUT.spatial(ksizes, 1)
    window = _LAYOUT.window(x.shape[1:-1], extents, strides, padding, dilations=rates)
    patches = sliding.patches(x, window)
    return patches.reshape(*patches.shape[: x.ndim - 1], sizes.product(extents) * x.shape[-1])


@rule("Dilation2D")
def dilation(
    x: Array, heights: Array, *, strides: Sequence[int], rates: Sequence[int], padding: str
) -> Array:
    return sliding.greatest(x, _window(x, heights, strides, rates, padding), heights)[0]


@rule("Dilation2DBackpropInput")
def dilation_input_gradient(
    x: Array,
    heights: Array,
    gradient: Array,
    *,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
) -> Array:
    window = _window(x, heights, strides, rates, padding)
    return sliding.to_winners(gradient, sliding.greatest(x, window, heights)[1], x.shape, window)


@rule("Dilation2DBackpropFilter")
def dilation_filter_gradient(
    x: Array,
    heights: Array,
    gradient: Array,
    *,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
) -> Array:
    _, winners = sliding.greatest(x, _window(x, heights, strides, rates, padding), heights)
    gradient = xp.with_shape(gradient, winners.shape, "the gradient has the wrong shape")
    count = sizes.product(heights.shape[:2])
    taps = xp.arange(count, winners.dtype).reshape(count, 1, 1, 1, 1)
    return xp.sum(xp.where(winners == taps, gradient, 0), [1, 2, 3]).reshape(*heights.shape)


def _window(
    x: Array, heights: Array, strides: Sequence[int], rates: Sequence[int], padding: str
) -> nn.Window:
    xp.same_shape(x.shape[3:], heights.shape[2:], message="the input has the wrong depth")
    return _LAYOUT.window(x.shape[1:-1], heights.shape[:2], strides, padding, dilations=rates)
