"""Convolutions."""

from __future__ import annotations

from collections.abc import Sequence

from tf2iree import arrays as xp
from tf2iree import nn
from tf2iree.arrays import Array
from tf2iree.lowering.layouts import Layout
from tf2iree.lowering.registry import rule


@rule("Conv2D", "Conv3D")
def conv(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
    data_format: str = "NHWC",
) -> Array:
    if x.ndim != len(strides) or weights.ndim != len(strides):
        xp.refuse(f"{x} and {weights} must both have rank {len(strides)}")
    layout = Layout(data_format)
    x = layout.to_channels_last(x)
    window = layout.window(
        x.shape[1:-1], weights.shape[:-2], strides, padding, explicit_paddings, dilations
    )
    return layout.from_channels_last(nn.convolve(x, weights, window))


@rule("DepthwiseConv2dNative")
def depthwise_conv(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
    data_format: str = "NHWC",
) -> Array:
    """A grouped convolution, with a group for each channel."""
    *taps, channels, multiplier = weights.shape
    axis = 1 if Layout(data_format).has_channels_first else 3
    x = xp.with_shape(x, [channels if n == axis else size for n, size in enumerate(x.shape)])
    return conv(
        x,
        weights.reshape(*taps, 1, channels * multiplier),
        strides=strides,
        padding=padding,
        explicit_paddings=explicit_paddings,
        dilations=dilations,
        data_format=data_format,
    )
