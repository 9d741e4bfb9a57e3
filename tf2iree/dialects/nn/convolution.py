"""Convolutions over any number of axes, with the channels last: `nn.conv` and `nn.depthwise`."""

from __future__ import annotations

from collections.abc import Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.loop_nests import Access, accumulate
from tf2iree.dialects.nn.contraction import multiply_add, zero_sums
from tf2iree.dialects.nn.whole import emit_whole, plain_form
from tf2iree.dialects.nn.windows import Window, padded, sliding, within_reach


def convolve(x: Array, weights: Array, window: Window) -> Array:
    """Correlates `[batch, *space, channels]` with `[*taps, channels / groups, filters]`."""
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
    x, attributes = window.settle(x, 0)
    if depth == 1 and filters == groups > 1:
        return emit_whole("nn.depthwise", [x, weights.reshape(*taps, filters)], shape, **attributes)
    return emit_whole("nn.conv", [x, weights], shape, groups=groups, **attributes)


@plain_form("nn.conv")
def _plain(
    x: Array,
    weights: Array,
    result: Array,
    *,
    groups: int,
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Sequence[tuple[int, int]],
) -> Array:
    """The loops are batch, positions, group if there are several, filter, taps and channel."""
    x, sums = within_reach(padded(x, padding, 0), result, weights.shape[:-2], dilations), result
    if groups > 1:
        x, weights, sums = (
            y.reshape(*y.shape[:-1], groups, y.shape[-1] // groups) for y in (x, weights, sums)
        )
    group = [result.ndim - 1] if groups > 1 else []
    first_tap, channel = sums.ndim, sums.ndim + len(strides)
    inputs = [
        Access(x, [0, *sliding(strides, dilations, first_tap), *group, channel]),
        Access(weights, [*range(first_tap, channel + 1), *group, first_tap - 1]),
    ]
    outputs = [Access(zero_sums(sums), range(first_tap))]
    sums = accumulate(channel + 1, inputs, outputs, multiply_add)
    return sums.astype(result.dtype).reshape(*result.shape)


@plain_form("nn.depthwise")
def _plain_depthwise(
    x: Array,
    weights: Array,
    result: Array,
    *,
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Sequence[tuple[int, int]],
) -> Array:
    channel, loops = result.ndim - 1, result.ndim + len(strides)
    x = within_reach(padded(x, padding, 0), result, weights.shape[:-1], dilations)
    inputs = [
        Access(x, [0, *sliding(strides, dilations, result.ndim), channel]),
        Access(weights, [*range(result.ndim, loops), channel]),
    ]
    sums = Access(zero_sums(result), range(result.ndim))
    return accumulate(loops, inputs, [sums], multiply_add).astype(result.dtype)
