"""To and from quantised tensors, which are plain integers beside their range."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes
from tf2iree.arrays.floats import round_half_away
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.axes import along_axis
from tf2iree.passes.lower.algorithms.levels import Range
from tf2iree.passes.lower.registry import rule


@rule("QuantizeV2")
def quantize(
    x: Array,
    low: Array,
    high: Array,
    *,
    result_dtype: DType,
    mode: str = "MIN_COMBINED",
    round_mode: str = "HALF_AWAY_FROM_ZERO",
    narrow_range: bool = False,
    axis: int = -1,
    ensure_minimum_range: float = 0.01,
) -> list[Array]:
    shape = low.shape if axis >= 0 else ()
    x, (low, high) = broadcast_ranges(x, axis, low, high)
    xp.require(~(high < low), "the minimum of a range is above its maximum")
    margin = xp.maximum(xp.maximum(abs(low), abs(high)), 1) * ensure_minimum_range
    low = xp.minimum(low, 0)
    high = xp.maximum(xp.maximum(high, low + margin), 0)
    least, greatest = map(float, dtypes.limits(result_dtype))
    round_ = xp.rint if round_mode == "HALF_TO_EVEN" else round_half_away
    if mode == "SCALED":
        least += narrow_range
        by_low = xp.where(least * low > 0, least / low, np.inf)
        scale = xp.minimum(by_low, xp.where(high > 0, greatest / high, dtypes.limits(x.dtype)[1]))
        low, high = least / scale, greatest / scale
        levels = round_(xp.clip(x, low, high) * scale)
    elif mode == "MIN_FIRST":
        levels = Range.of(result_dtype, low, high).to_levels(x)
    else:
        scale = (greatest - least) / (high - low)
        levels = round_half_away((xp.clip(x, low, high) - low) * scale + least)
    return [levels.astype(result_dtype), low.reshape(*shape), high.reshape(*shape)]


@rule("Dequantize")
def dequantize(
    levels: Array,
    low: Array,
    high: Array,
    *,
    result_dtype: DType,
    mode: str = "MIN_COMBINED",
    narrow_range: bool = False,
    axis: int = -1,
) -> Array:
    least, greatest = map(float, dtypes.limits(levels.dtype))
    x, (low, high) = broadcast_ranges(levels.astype(np.float32), axis, low, high)
    if mode == "SCALED":
        step = high / greatest
        if least:
            step = xp.maximum(low / (least + narrow_range), step)
        return (x * step).astype(result_dtype)
    if mode == "MIN_FIRST":
        return Range.of(levels.dtype, low, high).to_floats(x).astype(result_dtype)
    step = (high - low) / (greatest - least)
    return ((x - least) * step + low).astype(result_dtype)


def broadcast_ranges(x: Array, axis: int, *ends: Array) -> tuple[Array, list[Array]]:
    """Makes the ends of ranges broadcast with `x`: one for each slice, or for -1 one in all."""
    return (x, [end.reshape() for end in ends]) if axis == -1 else along_axis(x, axis, *ends)
