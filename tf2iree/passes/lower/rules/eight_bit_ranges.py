"""TF1's eight-bit ops that move a tensor to another range."""

from __future__ import annotations

import functools

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.floats import round_half_away
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.levels import Range, require_dtype
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.joining import concat

_FRACTION_BITS = 16


@rule("RequantizationRange")
def used_range(x: Array, low: Array, high: Array) -> list[Array]:
    require_dtype(x.dtype, np.int32)
    own = Range.given(x.dtype, low, high)
    return [xp.minimum(own.exact_value(xp.min(x)), 0), own.exact_value(xp.max(x))]


@rule("Requantize")
def requantize(x: Array, *ends: Array, result_dtype: DType) -> list[Array]:
    new = Range.given(result_dtype, *ends[2:])
    is_valid = (new.low <= 0) & (new.high >= new.low)
    xp.require(is_valid, "the requested minimum is above 0, or above the maximum")
    return _narrowed(x, Range.given(x.dtype, *ends[:2]), new)


@rule("QuantizeDownAndShrinkRange")
def shrink(x: Array, low: Array, high: Array, *, result_dtype: DType) -> list[Array]:
    new = Range.given(result_dtype, *used_range(x, low, high))
    return _narrowed(x, Range.given(x.dtype, low, high), new)


@rule("QuantizedConcat")
def quantized_concat(axis: Array, *operands: Array) -> list[Array]:
    count = len(operands) // 3
    parts, lows, highs = operands[:count], operands[count:-count], operands[-count:]
    ranges = [Range.given(parts[0].dtype, *ends) for ends in zip(lows, highs, strict=True)]
    low = xp.minimum(functools.reduce(xp.minimum, (each.low for each in ranges)), 0)
    high = functools.reduce(xp.maximum, (each.high for each in ranges))
    if parts[0].kind == "i":
        high = xp.maximum(abs(low), abs(high))
        low = -high
    new = Range.of(parts[0].dtype, low, high)
    moved = [
        xp.where((old.low == new.low) & (old.high == new.high), x, new.to_levels(old.to_floats(x)))
        for x, old in zip(parts, ranges, strict=True)
    ]
    return [*concat(axis, *moved), *new.ends]


@rule("QuantizedInstanceNorm")
def instance_norm(
    x: Array,
    low: Array,
    high: Array,
    *,
    output_range_given: bool = False,
    given_y_min: float = 0.0,
    given_y_max: float = 0.0,
    variance_epsilon: float = 1e-5,
    min_separation: float = 1e-3,
) -> list[Array]:
    require_dtype(x.dtype, np.uint8)
    old, wide = Range.given(x.dtype, low, high), x.astype(np.float32)
    xp.require(old.low < old.high, "the maximum of a range must be above its minimum")
    centred = old.step * (wide - xp.mean(wide, [1, 2], keepdims=True))
    variance = xp.mean(centred * centred, [1, 2], keepdims=True)
    y = centred * (1 / xp.sqrt(variance + variance_epsilon))
    if output_range_given:
        low, high = (xp.constant(end, np.float32) for end in (given_y_min, given_y_max))
    else:
        low, high = xp.min(y), xp.max(y)
    new = Range.of(x.dtype, low, xp.where(high - low < min_separation, low + min_separation, high))
    return [new.to_levels(y), *new.ends]


def _narrowed(x: Array, old: Range, new: Range) -> list[Array]:
    """Goes from 32 bits to 8, in fixed point."""
    require_dtype(old.dtype, np.int32)
    require_dtype(new.dtype, np.uint8)
    unit, width = 2**_FRACTION_BITS, new.width.astype(np.float64)

    def whole(number: Array) -> Array:
        return xp.where(width == 0, 0, number).astype(np.int64)

    gain = whole(255.0 * unit * old.width.astype(np.float64) / width)
    centre = whole((old.low + old.high) / 2 * (255 / new.width) * unit)
    start = whole(round_half_away(new.low.astype(np.float64) * 255 * unit / width))
    levels = ((x.astype(np.int64) * gain) >> 32) + (centre - start + unit // 2)
    return [new.bounded(levels >> _FRACTION_BITS), *new.ends]
