"""Low precision as ops on `float32`: weights that are stored small, and activations that round.

A product of such operands is an ordinary `nn` op, so every target can compute it. A CPU kernel
sees where the operands come from, and multiplies their codes.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes
from tf2iree.arrays.at_load import computed_at_load
from tf2iree.arrays.floats import rounded_to_bfloat16
from tf2iree.dialects.nn.codes import Codes
from tf2iree.ir import Op, define_op
from tf2iree.mlir.types import DType

LEVELS = "tf2iree.levels"
"""On an op whose result is whole multiples of a step: the step, and the least and most of them."""
LEAST_RANGE = 1e-30
"""What stands in for the range of zeros."""


@define_op
@dataclass(frozen=True)
class Dequantize(Op):
    """Gives `(codes - zero_points) * scales` in `float32`. The last two broadcast.

    The codes are integers or 16-bit floats. Constant ones stay that small in the artifact.
    """

    name = "nn.dequantize"

    bits: int | None = None
    """4 if the codes run from -8 to 7, and are stored two to a byte."""
    is_unsigned: bool = False
    """Whether a byte is a code from 0 to 255."""

    def verify(self, codes: Array, scales: Array, zero_points: Array) -> None:
        for x in (scales, zero_points):
            pairs = zip(x.shape, codes.shape, strict=False)
            if x.ndim != codes.ndim:
                xp.refuse(f"{x} does not have the axes of {codes}")
            for own, whole in pairs:
                xp.same_size(whole if own == 1 else own, whole, message="it does not broadcast")
        if self.bits not in (None, 4) or (self.bits and codes.dtype != np.int8):
            xp.refuse("bits can only be 4, for codes of int8")

    def result_dtype(self, *operands: Any) -> DType:
        return dtypes.FLOAT32

    def lower(self, codes: Array, scales: Array, zero_points: Array) -> Array:
        if self.is_unsigned:
            codes = xp.bitcast(codes, np.uint8)
        if not all(x.is_constant for x in (codes, scales, zero_points)):
            return xp.elementwise(_dequantized)(codes, scales, zero_points)
        known = Codes(codes.as_numpy(), scales.as_numpy(), zero_points.as_numpy(), self.bits)
        return computed_at_load(known.digest(), lambda: xp.tabulate(codes.shape, known.element))


def _dequantized(code: Array, scale: Array, zero_point: Array) -> Array:
    return (code.astype(np.float32) - zero_point.astype(np.float32)) * scale.astype(np.float32)


@define_op
@dataclass(frozen=True)
class Quantize(Op):
    """Gives the whole number from `low` to `high` that is nearest to `x * gains`.

    There is a gain for each channel, or one for all. The weights that follow undo them. NaN gives
    `low`.
    """

    name = "nn.quantize"

    low: int
    """The lowest level, which is at most 0."""
    high: int
    """The highest, which is at least 0 and at most 255 more."""

    def verify(self, x: Array, gains: Array) -> None:
        _verify_gains(x, gains)
        if not self.low <= 0 <= self.high <= self.low + 255:
            xp.refuse("the levels must be at most 256, and 0 among them")

    def lower(self, x: Array, gains: Array) -> Array:
        def level(x: Array, gain: Array) -> Array:
            above = xp.where(x * gain > self.low, x * gain, self.low)
            return xp.rint(xp.minimum(above, self.high))

        return xp.elementwise(level)(x, gains)


@define_op
@dataclass(frozen=True)
class QuantizeDynamically(Op):
    """Rounds `x * gains` to even levels that span its own range, with 0 among them.

    A NaN or an infinity makes all that share its range NaN.
    """

    name = "nn.quantize_dynamically"

    kept_axes: int
    """Each place along this many leading axes has a range of its own."""
    steps: int = 255
    """From the lowest level to the highest."""

    def verify(self, x: Array, gains: Array) -> None:
        _verify_gains(x, gains)
        if not 0 <= self.kept_axes < x.ndim or not 0 < self.steps < 2**15:
            xp.refuse("a range needs an axis, and from 1 to 32,767 steps")

    def lower(self, x: Array, gains: Array) -> Array:
        def rounded(y: Array, low: Array, high: Array) -> Array:
            low = xp.minimum(low, 0)
            extent = xp.maximum(xp.maximum(high, 0) - low, LEAST_RANGE)
            gain = self.steps / extent
            level = xp.minimum(xp.rint(y * gain), xp.rint(low * gain) + self.steps)
            return level * (extent / self.steps)

        y, axes = x * gains, range(self.kept_axes, x.ndim)
        ends = (reduce(y, axes, keepdims=True) for reduce in (xp.min, xp.max))
        return xp.elementwise(rounded)(y, *ends)


@define_op
@dataclass(frozen=True)
class RoundToBfloat16(Op):
    """Gives the nearest `bfloat16`, as a `float32`."""

    name = "nn.round_to_bfloat16"

    def verify(self, x: Array) -> None:
        if x.dtype != dtypes.FLOAT32 or not x.ndim:
            xp.refuse(f"it takes a tensor of float32, not {x}")

    def lower(self, x: Array) -> Array:
        return xp.elementwise(rounded_to_bfloat16)(x)


def dequantize(codes: Codes) -> Array:
    operands = map(xp.constant, (codes.values, codes.scales, codes.zero_points))
    return Dequantize(codes.bits)(*operands)


def _verify_gains(x: Array, gains: Array) -> None:
    if {x.dtype, gains.dtype} != {dtypes.FLOAT32} or not x.ndim or gains.ndim != 1:
        xp.refuse(f"it takes a tensor and a vector of float32, not {x} and {gains}")
    if gains.shape != (1,):
        xp.same_size(x.shape[-1], gains.shape[0], message="the gains do not fit the channels")
