"""Rounding to the levels of an integer type, for training that is aware of quantisation."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, dtypes, elementwise
from tf2iree.arrays.floats import round_half_away
from tf2iree.dialects.nn.quantization import LEVELS
from tf2iree.mlir import ops
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.quantization import broadcast_ranges


@rule("FakeQuantWithMinMaxArgs")
def fake_quant_with_args(
    x: Array, *, min: float = -6, max: float = 6, num_bits: int = 8, narrow_range: bool = False
) -> Array:
    low, high = _constant_range(min, max)
    return fake_quant_per_channel(x, low, high, num_bits=num_bits, narrow_range=narrow_range)


@rule("FakeQuantWithMinMaxVars")
def fake_quant_with_vars(
    x: Array, low: Array, high: Array, *, num_bits: int = 8, narrow_range: bool = False
) -> Array:
    ends = xp.with_shape(low, []), xp.with_shape(high, [])
    return _on_levels(x, *_nudged(*ends, num_bits, narrow_range), divides=True)


@rule("FakeQuantWithMinMaxVarsPerChannel")
def fake_quant_per_channel(
    x: Array, low: Array, high: Array, *, num_bits: int = 8, narrow_range: bool = False
) -> Array:
    x, (low, high) = broadcast_ranges(x, x.ndim - 1 if low.ndim else -1, low, high)
    return _on_levels(x, *_nudged(low, high, num_bits, narrow_range), divides=False)


@rule("FakeQuantWithMinMaxArgsGradient")
def fake_quant_with_args_gradient(
    dy: Array,
    x: Array,
    *,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
) -> Array:
    low, high, *_ = _nudged(*_constant_range(min, max), num_bits, narrow_range)
    return _masked(xp.with_shape(dy, x.shape), (x >= low) & (x <= high))


@rule("FakeQuantWithMinMaxVarsGradient", "FakeQuantWithMinMaxVarsPerChannelGradient")
def fake_quant_with_vars_gradient(
    dy: Array, x: Array, low: Array, high: Array, *, num_bits: int = 8, narrow_range: bool = False
) -> list[Array]:
    axes = range(x.ndim - low.ndim)
    x, (low, high) = broadcast_ranges(x, x.ndim - 1 if low.ndim else -1, low, high)
    dy, is_unset = xp.with_shape(dy, x.shape), (low == 0) & (high == 0)
    low, high, *_ = _nudged(low, high, num_bits, narrow_range)
    beyond = (xp.sum(_masked(dy, side & ~is_unset), axes) for side in (x < low, x > high))
    return [_masked(dy, (x >= low) & (x <= high) | is_unset), *beyond]


@rule("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4")
def quantize_and_dequantize(
    x: Array,
    low: Array,
    high: Array,
    *,
    signed_input: bool = True,
    num_bits: Operand = 8,
    range_given: bool = False,
    round_mode: str = "HALF_TO_EVEN",
    narrow_range: bool = False,
    axis: int = -1,
) -> Array:
    if range_given:
        x, (low, high) = broadcast_ranges(x, axis, low, high)
        xp.require(~(low > high), "the minimum of a range is above its maximum")
    else:
        others = [n for n in range(x.ndim) if n != axis]
        low, high = xp.min(x, others, keepdims=True), xp.max(x, others, keepdims=True)
    levels = xp.power(2, xp.asarray(num_bits).astype(dtypes.widened(x.dtype)))
    least = narrow_range - levels / 2 if signed_input else levels * 0
    greatest = (levels / 2 if signed_input else levels) - 1
    low, high, scale, step = _symmetric_range(
        low, high, least.astype(x.dtype), greatest.astype(x.dtype)
    )
    scaled = (xp.clip(x, low, high) if range_given else x) * scale
    return (xp.rint(scaled) if round_mode == "HALF_TO_EVEN" else xp.floor(scaled + 0.5)) * step


@rule("QuantizeAndDequantizeV3")
def quantize_and_dequantize_v3(
    x: Array,
    low: Array,
    high: Array,
    num_bits: Array,
    *,
    signed_input: bool = True,
    range_given: bool = True,
    narrow_range: bool = False,
    axis: int = -1,
) -> Array:
    xp.require((num_bits > 0) & (num_bits < 63 - signed_input), "num_bits is out of range")
    return quantize_and_dequantize(
        x,
        low,
        high,
        signed_input=signed_input,
        num_bits=num_bits,
        range_given=range_given,
        narrow_range=narrow_range,
        axis=axis,
    )


@rule("QuantizeAndDequantizeV4Grad")
def quantize_and_dequantize_gradient(
    dy: Array, x: Array, low: Array, high: Array, *, axis: int = -1
) -> list[Array]:
    nothing = xp.zeros(low.shape, low.dtype)
    x, (low, high) = broadcast_ranges(x, axis, low, high)
    return [_masked(xp.with_shape(dy, x.shape), (x >= low) & (x <= high)), nothing, nothing]


def _constant_range(low: float, high: float) -> tuple[Array, Array]:
    if not low < high:
        xp.refuse(f"min must be less than max, not {low} and {high}")
    return xp.constant(low, np.float32), xp.constant(high, np.float32)


def _on_levels(
    x: Array, low: Array, high: Array, step: Array, inverse: Array, *, divides: bool
) -> Array:
    """Rounds, and tells `find-quantized-layers` the levels if they are known."""
    result = _quantized(x, low, high, step, inverse, divides=divides)
    if all(each.is_constant and each.size == 1 for each in (low, high)) and not result.is_constant:
        least, most, size = (each.as_numpy().item() for each in (low, high, step))
        if 1e-30 < size < np.inf and round(most / size) - round(least / size) <= 255:
            levels = [size, float(round(least / size)), float(round(most / size))]
            ops.set_attribute(xp.to_value(result).owner.operation, LEVELS, levels)
    return result


def _masked(x: Array, mask: Array) -> Array:
    return x * mask.astype(x.dtype)


@elementwise
def _nudged(low: Array, high: Array, num_bits: int, narrow_range: bool) -> tuple[Array, ...]:
    """The range, moved so that 0 is a level; the step between levels, and its inverse."""
    least, greatest = int(narrow_range), 2**num_bits - 1
    step = (high - low) / (greatest - least)
    zero = round_half_away(xp.clip(least - low / step, least, greatest))
    return (least - zero) * step, (greatest - zero) * step, step, (greatest - least) / (high - low)


@elementwise
def _quantized(
    x: Array, low: Array, high: Array, step: Array, inverse: Array, *, divides: bool
) -> Array:
    """The ops differ in whether they divide, which decides the ties."""
    shifted = xp.clip(x, low, high) - low
    # The `abs` changes nothing, but keeps the product from fusing with the sum and not rounding.
    level = abs(shifted / step if divides else shifted * inverse) - xp.floor(0.5 - low * inverse)
    return xp.where(step == 0, 0, xp.floor(level + 0.5) * step)


@elementwise
def _symmetric_range(low: Array, high: Array, least: Array, greatest: Array) -> tuple[Array, ...]:
    """The range, widened on one side so that one scale suits both; the scale, and its inverse."""
    by_low, by_high = (
        xp.where(level * end > 0, level / end, dtypes.limits(end.dtype)[1])
        for level, end in ((least, low), (greatest, high))
    )
    is_low_tight = by_low < by_high
    step = xp.where(is_low_tight, low / least, high / greatest)
    low = xp.where(is_low_tight, low, least * step)
    high = xp.where(is_low_tight, greatest * step, high)
    return low, high, xp.minimum(by_low, by_high), step
