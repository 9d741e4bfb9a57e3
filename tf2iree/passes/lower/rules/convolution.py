"""Convolutions, their transposes and their gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, sizes
from tf2iree.arrays.slicing import replaced
from tf2iree.dialects import nn
from tf2iree.passes.lower.algorithms import transposed
from tf2iree.passes.lower.algorithms.layouts import Layout
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.padding import mirror_pad
from tf2iree.passes.lower.rules.resizing import resize_bilinear

WindowOf = Callable[[Shape, Shape], nn.Window]
"""Gives the op's window, from the shapes of the input, channels last, and of the weights."""


def _convolution(*op_types: str) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Registers `function(layout, window_of, *operands)`, and reads the attributes for it."""

    def register(function: Callable[..., Array]) -> Callable[..., Array]:
        @rule(*op_types)
        def lower(
            *operands: Array,
            strides: Sequence[int],
            padding: str,
            explicit_paddings: Sequence[int] = (),
            dilations: Sequence[int] = (),
            data_format: str = "NHWC",
        ) -> Array:
            layout = Layout(data_format)

            def window_of(x: Shape, weights: Shape) -> nn.Window:
                if not len(x) == len(weights) == len(strides):
                    xp.refuse(f"the input and the filter must both have rank {len(strides)}")
                return layout.window(
                    x[1:-1], weights[:-2], strides, padding, explicit_paddings, dilations
                )

            return function(layout, window_of, *operands)

        return function

    return register


@_convolution("Conv2D", "Conv3D")
def conv(layout: Layout, window_of: WindowOf, x: Array, weights: Array) -> Array:
    x = layout.to_channels_last(x)
    return layout.from_channels_last(nn.convolve(x, weights, window_of(x.shape, weights.shape)))


@_convolution("Conv2DBackpropInput", "Conv3DBackpropInputV2")
def conv_input_gradient(
    layout: Layout, window_of: WindowOf, input_sizes: Array, weights: Array, gradient: Array
) -> Array:
    gradient = layout.to_channels_last(gradient)
    shape = xp.checked_shape(input_sizes.as_sizes())
    if len(shape) == gradient.ndim - 2:
        shape = (gradient.shape[0], *shape, weights.shape[-2])
    else:
        shape = layout.shape_with_channels_last(shape)
    if not isinstance(shape[-1], int):
        shape = (*shape[:-1], xp.same_size(weights.shape[-2], shape[-1]))
    window = window_of(shape, weights.shape)
    return layout.from_channels_last(transposed.input_gradient(gradient, weights, shape, window))


@_convolution("Conv2DBackpropFilter", "Conv3DBackpropFilterV2")
def conv_filter_gradient(
    layout: Layout, window_of: WindowOf, x: Array, filter_sizes: Array, gradient: Array
) -> Array:
    x, gradient = layout.to_channels_last(x), layout.to_channels_last(gradient)
    shape = xp.checked_shape(filter_sizes.as_sizes())
    return transposed.weights_gradient(gradient, x, shape, window_of(x.shape, shape))


@_convolution("Conv3DBackpropInput")
def old_input_gradient(layout: Layout, window_of: WindowOf, x: Array, *others: Array) -> Array:
    """Like the next, this deprecated op takes a tensor where its successor takes the shape."""
    return conv_input_gradient(layout, window_of, xp.from_sizes(x.shape), *others)


@_convolution("Conv3DBackpropFilter")
def old_filter_gradient(
    layout: Layout, window_of: WindowOf, x: Array, weights: Array, gradient: Array
) -> Array:
    return conv_filter_gradient(layout, window_of, x, xp.from_sizes(weights.shape), gradient)


@_convolution("DepthwiseConv2dNative")
def depthwise_conv(layout: Layout, window_of: WindowOf, x: Array, weights: Array) -> Array:
    x, grouped = _as_grouped(layout, x, weights.shape)
    return conv(layout, window_of, x, weights.reshape(*grouped))


@_convolution("DepthwiseConv2dNativeBackpropInput")
def depthwise_input_gradient(
    layout: Layout, window_of: WindowOf, input_sizes: Array, weights: Array, gradient: Array
) -> Array:
    shape, axis = input_sizes.as_sizes(), layout.channel_axis(4)
    channels, grouped = _groups(shape[axis], weights.shape)
    input_sizes = xp.from_sizes(replaced(shape, axis, channels))
    return conv_input_gradient(layout, window_of, input_sizes, weights.reshape(*grouped), gradient)


@_convolution("DepthwiseConv2dNativeBackpropFilter")
def depthwise_filter_gradient(
    layout: Layout, window_of: WindowOf, x: Array, filter_sizes: Array, gradient: Array
) -> Array:
    shape = xp.checked_shape(filter_sizes.as_sizes())
    x, grouped = _as_grouped(layout, x, shape)
    result = conv_filter_gradient(layout, window_of, x, xp.from_sizes(grouped), gradient)
    return result.reshape(*shape)


@rule("Conv")
def conv_of_any_rank(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
    data_format: str = "CHANNELS_LAST",
    batch_dims: int = 1,
    groups: int = 1,
) -> Array:
    layout = Layout("NC" if data_format == "CHANNELS_FIRST" else "NHWC")
    batch = x.shape[:batch_dims]
    x = layout.to_channels_last(x.reshape(sizes.product(batch), *x.shape[batch_dims:]))
    depth = groups * weights.shape[-2]
    x = xp.with_shape(x, [*x.shape[:-1], depth], "the input has the wrong depth")
    window = layout.window(
        x.shape[1:-1], weights.shape[:-2], strides, padding, explicit_paddings, dilations
    )
    y = layout.from_channels_last(nn.convolve(x, weights, window))
    return y.reshape(*batch, *y.shape[1:])


@rule("FusedPadConv2D")
def pad_and_conv(
    x: Array, paddings: Array, weights: Array, *, mode: str, strides: Sequence[int], padding: str
) -> Array:
    """Pads by mirroring, and then convolves.

    TensorFlow's `optimize_for_inference` writes this op and the next into frozen graphs.
    """
    padded = mirror_pad(x, paddings, mode=mode)
    return conv_of_any_rank(padded, weights, strides=strides, padding=padding)


@rule("FusedResizeAndPadConv2D")
def resize_pad_and_conv(
    x: Array,
    size: Array,
    *others: Array,
    mode: str,
    strides: Sequence[int],
    padding: str,
    resize_align_corners: bool = False,
) -> Array:
    resized = resize_bilinear(x, size, align_corners=resize_align_corners).astype(x.dtype)
    return pad_and_conv(resized, *others, mode=mode, strides=strides, padding=padding)


def _groups(channels: xp.Size, weights: Shape) -> tuple[int, Shape]:
    """Reshapes a depthwise filter into a grouped one, with a group for each channel."""
    *taps, own_channels, multiplier = weights
    count = int(xp.same_size(channels, own_channels, message="the input has the wrong depth"))
    return count, (*taps, 1, count * multiplier)


def _as_grouped(layout: Layout, x: Array, weights: Shape) -> tuple[Array, Shape]:
    axis = layout.channel_axis(x.ndim)
    channels, grouped = _groups(x.shape[axis], weights)
    return xp.with_shape(x, replaced(x.shape, axis, channels)), grouped
