"""Convolutions over any number of axes, with the channels last: `nn.conv` and `nn.depthwise`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape
from tf2iree.arrays.loop_nests import Access, accumulate
from tf2iree.dialects.nn.sums import SumOfProducts, multiply_add, optional_dtype
from tf2iree.dialects.nn.windows import (
    Window,
    WindowOp,
    padded,
    sliding,
    with_static_padding,
    within_reach,
)
from tf2iree.ir import define_op
from tf2iree.ir.definitions import emit


@define_op
@dataclass(frozen=True)
class Conv(WindowOp, SumOfProducts):
    """Correlates `[batch, *space, channels]` with `[*taps, channels / groups, filters]`."""

    name = "nn.conv"

    groups: int
    """Each group of filters sees only its own group of channels."""

    def verify(self, x: Array, weights: Array) -> None:
        self.verify_window(x, weights.shape[:-2])
        if self.groups < 1:
            xp.refuse("it needs at least one group")
        *_, depth, filters = weights.shape
        xp.same_size(x.shape[-1], depth * self.groups, message="the input has the wrong depth")
        xp.require(
            xp.sizes.equal(filters % self.groups, 0), "the filters do not divide into groups"
        )
        self.verify_types(x, weights)

    def result_shape(self, x: Array, weights: Array) -> Shape:
        return self.windowed_shape(x, weights.shape[:-2], weights.shape[-1])

    def lower(self, x: Array, weights: Array, *, result: Array) -> Array:
        # The loops are batch, positions, group if there are several, filter, taps and channel.
        x = within_reach(padded(x, self.padding, 0), result, weights.shape[:-2], self.dilations)
        sums, group = result, []
        if self.groups > 1:
            x, weights, sums = map(self._in_groups, (x, weights, sums))
            group = [result.ndim - 1]
        first_tap, channel = sums.ndim, sums.ndim + len(self.strides)
        inputs = [
            Access(x, [0, *sliding(self.strides, self.dilations, first_tap), *group, channel]),
            Access(weights, [*range(first_tap, channel + 1), *group, first_tap - 1]),
        ]
        outputs = [Access(self.zero_sums(sums), range(first_tap))]
        sums = accumulate(channel + 1, inputs, outputs, multiply_add)
        return sums.astype(result.dtype).reshape(*result.shape)

    def _in_groups(self, x: Array) -> Array:
        return x.reshape(*x.shape[:-1], self.groups, x.shape[-1] // self.groups)


@define_op
@dataclass(frozen=True)
class Depthwise(WindowOp, SumOfProducts):
    """Correlates `[batch, *space, channels]` with `[*taps, channels]`, channel by channel."""

    name = "nn.depthwise"

    def verify(self, x: Array, weights: Array) -> None:
        self.verify_window(x, weights.shape[:-1])
        xp.same_size(x.shape[-1], weights.shape[-1], message="the input has the wrong depth")
        self.verify_types(x, weights)

    def result_shape(self, x: Array, weights: Array) -> Shape:
        return self.windowed_shape(x, weights.shape[:-1], weights.shape[-1])

    def lower(self, x: Array, weights: Array, *, result: Array) -> Array:
        channel, loops = result.ndim - 1, result.ndim + len(self.strides)
        x = within_reach(padded(x, self.padding, 0), result, weights.shape[:-1], self.dilations)
        inputs = [
            Access(x, [0, *sliding(self.strides, self.dilations, result.ndim), channel]),
            Access(weights, [*range(result.ndim, loops), channel]),
        ]
        sums = Access(self.zero_sums(result), range(result.ndim))
        return accumulate(loops, inputs, [sums], multiply_add).astype(result.dtype)


def convolve(
    x: Array,
    weights: Array,
    window: Window,
    *,
    dtype: DTypeLike | None = None,
    accumulator: DTypeLike | None = None,
) -> Array:
    """Correlates `[batch, *space, channels]` with `[*taps, channels / groups, filters]`.

    The shapes say how many groups there are. The types are those of `einsum`.
    """
    if x.ndim != weights.ndim or x.ndim != len(window.strides) + 2:
        xp.refuse(f"{x} cannot be convolved with {weights}")
    *taps, depth, filters = weights.shape
    if not isinstance(x.shape[-1], int) or not isinstance(depth, int):
        depth = xp.same_size(x.shape[-1], depth, message="the input has the wrong depth")
        x = xp.with_shape(x, [*x.shape[:-1], depth])
        weights = xp.with_shape(weights, [*taps, depth, filters])
    groups = max(int(x.shape[-1] // depth), 1) if depth not in (0, x.shape[-1]) else 1
    fits = xp.sizes.equal(groups * depth, x.shape[-1]) & xp.sizes.equal(filters % groups, 0)
    xp.require(fits, f"the channels of {x} do not divide into groups for {weights}")
    shape = [x.shape[0], *window.positions(x.shape[1:-1]), filters]
    x, attributes = with_static_padding(x, window, 0)
    attributes["accumulator"] = optional_dtype(accumulator)
    result_dtype = x.dtype if dtype is None else np.dtype(dtype)
    if depth == 1 and filters == groups > 1:
        return emit(
            Depthwise(**attributes), [x, weights.reshape(*taps, filters)], shape, result_dtype
        )
    return emit(Conv(groups=groups, **attributes), [x, weights], shape, result_dtype)
