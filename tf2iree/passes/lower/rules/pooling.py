"""Pooling and its gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, sizes
from tf2iree.arrays.casts import widen
from tf2iree.dialects import nn
from tf2iree.dialects.nn.pooling import window_counts
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms import sliding
from tf2iree.passes.lower.algorithms.layouts import Layout
from tf2iree.passes.lower.algorithms.positions import flat_index
from tf2iree.passes.lower.registry import rule


def _pooling(function: Callable[..., Array]) -> Callable[..., Array]:
    """A rule from `function(window, *operands)`, which sees all with the channels last."""

    def lower(
        *operands: Array,
        ksize: Sequence[int],
        strides: Sequence[int],
        padding: str,
        explicit_paddings: Sequence[int] = (),
        data_format: str = "NHWC",
    ) -> Array:
        layout = Layout(data_format)
        x, *others = map(layout.to_channels_last, operands)
        window = _window(layout, x.shape, ksize, strides, padding, explicit_paddings)
        return layout.from_channels_last(function(window, x, *others))

    return lower


def _with_window_operands(lower: Callable[..., Array]) -> Callable[..., Array]:
    """The V2 ops take `ksize` and `strides` as their last operands."""

    def lower_v2(*operands: Array, padding: str, data_format: str = "NHWC") -> Array:
        *arrays, ksize, strides = operands
        window = {"ksize": ksize.as_ints(), "strides": strides.as_ints()}
        return lower(*arrays, **window, padding=padding, data_format=data_format)

    return lower_v2


def _window(layout: Layout, shape: Shape, ksize: Sequence[int], *attributes: Any) -> nn.Window:
    if len(shape) != len(ksize):
        xp.refuse(f"the input must have rank {len(ksize)}")
    return layout.window(shape[1:-1], layout.spatial(ksize, 1), *attributes)


@rule("MaxPool", "MaxPool3D")
def max_pool(
    x: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
) -> Array:
    layout = Layout(data_format)
    x = layout.to_channels_last(x)
    run = ksize[layout.channel_axis(len(ksize))]
    if run > 1 and run == sizes.product(ksize) and list(ksize) == list(strides):
        y = xp.max(x.reshape(*x.shape[:-1], x.shape[-1] // run, run), -1)
    else:
        y = nn.max_pool(x, _window(layout, x.shape, ksize, strides, padding, explicit_paddings))
    return layout.from_channels_last(y)


@rule("AvgPool", "AvgPool3D")
@_pooling
def average_pool(window: nn.Window, x: Array) -> Array:
    return nn.average_pool(x, window)


@rule("AvgPoolGrad", "AvgPool3DGrad")
def average_pool_gradient(
    input_shape: Array,
    gradient: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
) -> Array:
    layout = Layout(data_format)
    shape = layout.shape_with_channels_last(xp.checked_shape(input_shape.as_sizes()))
    window = _window(layout, shape, ksize, strides, padding)
    wide = widen(layout.to_channels_last(gradient))
    wide = xp.with_shape(wide, sliding.windowed_shape(shape, window))
    shares = wide / window_counts(shape[1:-1], window).astype(wide.dtype)
    return layout.from_channels_last(sliding.spread(shares, shape, window)).astype(gradient.dtype)


@rule("MaxPoolGrad")
@_pooling
def max_pool_gradient(window: nn.Window, x: Array, _: Array, gradient: Array) -> Array:
    return sliding.to_winners(gradient, sliding.greatest(x, window)[1], x.shape, window)


@rule("MaxPool3DGrad")
@_pooling
def max_pool_3d_gradient(window: nn.Window, x: Array, y: Array, gradient: Array) -> Array:
    """Gives the gradient of a pooling in three dimensions.

    Unlike in two, all that tie for the maximum get it.
    """
    y = xp.with_shape(y, sliding.windowed_shape(x.shape, window))
    return sliding.spread(gradient, x.shape, window, lambda at, to, _: abs(x[at] - y[to]) < 1e-5)


@rule("MaxPoolGradGrad", "MaxPool3DGradGrad")
@_pooling
def max_pool_second_gradient(window: nn.Window, x: Array, _: Array, gradient: Array) -> Array:
    gradient = xp.with_shape(gradient, x.shape)
    _, winners = sliding.greatest(x, window)
    return xp.tabulate(winners.shape, lambda *at: gradient[_winner(x, window, winners, at)])


rule("MaxPoolV2")(_with_window_operands(max_pool))
rule("MaxPoolGradV2")(_with_window_operands(max_pool_gradient))
rule("MaxPoolGradGradV2")(_with_window_operands(max_pool_second_gradient))


@rule("MaxPoolWithArgmax")
def max_pool_with_argmax(
    x: Array,
    *,
    result_dtypes: Sequence[DType],
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    include_batch_in_index: bool = False,
) -> tuple[Array, Array]:
    window = _window(Layout("NHWC"), x.shape, ksize, strides, padding)
    y, winners = sliding.greatest(x, window)
    first = 0 if include_batch_in_index else 1

    def index(*at: Array) -> Array:
        place = _winner(x, window, winners, at)
        return flat_index(place[first:], x.shape[first:]).astype(result_dtypes[1])

    return y, xp.tabulate(y.shape, index)


@rule("MaxPoolGradWithArgmax")
def max_pool_gradient_with_argmax(
    x: Array, gradient: Array, argmax: Array, *, include_batch_in_index: bool = False
) -> Array:
    batch, size = xp.same_size(x.shape[0], gradient.shape[0]), sizes.product(x.shape[1:])
    count = sizes.product(xp.same_shape(gradient.shape, argmax.shape)[1:])
    gradient, argmax = gradient.reshape(batch, count), argmax.reshape(batch, count)
    if include_batch_in_index:
        argmax = argmax - xp.arange(batch, argmax.dtype).reshape(batch, 1) * size
    xp.require_indices(argmax, size)

    def scatter(n: Array, sums: xp.Buffer) -> None:
        def add(i: Array) -> None:
            sums[n, xp.clamp_index(argmax[n, i], size)] += gradient[n, i]

        xp.for_loop(0, count, add)

    (sums,) = xp.procedure("unpool", scatter, xp.zeros([batch, size], x.dtype), workers=batch)
    return sums.reshape(*x.shape)


def _winner(x: Array, window: nn.Window, winners: Array, at: Sequence[Array]) -> tuple[Array, ...]:
    """In a kernel, the index in `x` of the greatest element of one window."""
    flat, taps = winners[tuple(at)], list[Array]()
    for extent in reversed(window.extents):
        taps.insert(0, flat % extent)
        flat = flat // extent
    place = sliding.reached(window, at[1:-1], taps)
    return (at[0], *map(xp.clamp_index, place, x.shape[1:-1]), at[-1])
