"""Activations as codes: how kernels write them, and how products find them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.quantization import Dequantize, Quantize, RoundToBfloat16
from tf2iree.ir import Rewriter
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.isa import INTEGERS, Dot, Isa
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector
from tf2iree.passes.optimize.quantization.layers import LAYER_OPS, depth_axes
from tf2iree.support.dtypes import dtype_named

_STEPS = "tf2iree.steps"
"""On an `nn.dequantize` whose codes a kernel wrote: from their lowest level to their highest."""
_ROUNDER = 1.5 * 2**23
"""Adding it leaves the nearest integer in the low bits."""


@dataclass(frozen=True)
class Activations:
    """Codes that a kernel wrote. There is one range for all, or one for each leading place."""

    dot: Dot
    steps: int
    codes: Array
    scales: Array
    zero_points: Array

    @classmethod
    def of(cls, value: ir.Value, rewriter: Rewriter, isa: Isa) -> Activations | None:
        op = ops.producer(value)
        if op is None or _STEPS not in op.attributes:
            return None
        codes, scales, zero_points = map(rewriter.array, op.operands[:3])
        dot = isa.dot_for("uint8" if ops.attribute(op, "is_unsigned") else codes.dtype.name)
        if dot is None or not isinstance(codes.shape[-1], int) or codes.shape[-1] % dot.group:
            return None
        return cls(dot, ops.attribute(op, _STEPS), codes, scales, zero_points)

    @property
    def kept_axes(self) -> int:
        """A range is shared along all but this many leading axes."""
        return max((n + 1 for n, size in enumerate(self.scales.shape) if size != 1), default=0)

    @property
    def has_fixed_levels(self) -> bool:
        """Whether they are the result of an `nn.quantize`."""
        return self.dot.codes in INTEGERS and self.scales.is_constant

    def decoded(self, kernel: Kernel, codes: Vector) -> Vector:
        """The fixed levels that some codes stand for."""
        extension = "arith.extui" if self.dot.codes == "uint8" else "arith.extsi"
        zero_point, levels = self.range_at(kernel, 0)[0], codes.converted(extension, np.int32)
        return (levels - zero_point if zero_point else levels).converted("arith.sitofp", np.float32)

    @property
    def words(self) -> Array:
        """The codes as 32-bit words. Only a kernel, which binds flat memory, can take this."""
        *outer, channels = self.codes.shape
        shape = (*outer, channels // self.dot.group)
        return Array(np.dtype(np.int32), shape, value=xp.to_value(self.codes))

    def as_floats(self) -> Array:
        op = Dequantize(is_unsigned=self.dot.codes == "uint8")
        result = op(self.codes, self.scales, self.zero_points)
        if (source := ops.producer(xp.to_value(result))) and source.name == op.name:
            ops.set_attribute(source, _STEPS, self.steps)
        return result

    def range_at(self, kernel: Kernel, number: Size) -> tuple[Vector | None, Vector | None]:
        """Gives the zero point and the scale of a range, unless they are 0 and 1."""

        def entry(x: Array, neutral: int) -> Vector | None:
            if not x.is_constant:
                return (kernel.input(x) + number * (x.size != 1)).broadcast(kernel.lanes)
            known = x.as_numpy().item()
            return None if known == neutral else kernel.lanes.splat(known, x.dtype)

        return entry(self.zero_points, 0), entry(self.scales, 1)

    def padding(self, pixels: int) -> Array:
        """The words of some pixels of zeros, for each zero point."""
        zero_points = self.zero_points.reshape(self.zero_points.size, 1)
        is_bytes = self.dot.group == 4
        words = (zero_points & 255) * 0x01010101 if is_bytes else zero_points
        return xp.broadcast_to(words, [zero_points.shape[0], pixels * self.words.shape[-1]])


@dataclass(frozen=True)
class Encoder:
    """Computes an `nn.quantize` or an `nn.round_to_bfloat16` as codes, a vector at a time."""

    op: ir.Operation
    dot: Dot
    gains: Array | None

    @classmethod
    def of(cls, op: ir.Operation, rewriter: Rewriter, isa: Isa) -> Encoder | None:
        if op.name == RoundToBfloat16.name and (dot := isa.dot_for("bfloat16")):
            return cls(op, dot, None)
        if op.name == Quantize.name and (dot := dot_for_bytes(op, rewriter, isa)):
            return cls(op, dot, rewriter.array(op.operands[1]))
        return None

    def store(self, kernel: Kernel, place: Pointer, channel: Size, lanes: Lanes, x: Vector) -> None:
        if self.gains is None:
            place.store(_bfloat16_bits(x), lanes)
            return
        op = Quantize.of(self.op)
        scaled = x * gains_at(kernel, self.gains, channel, lanes)
        level = scaled.above(op.low).at_most(op.high)
        store_levels(place, lanes, level, kernel.lanes.splat(self._zero_point, np.int32))

    def activations(self, codes: Array) -> Activations:
        shape = [1] * codes.ndim
        one, zero_point = np.ones(shape, np.float32), np.full(shape, self._zero_point, np.int32)
        return Activations(self.dot, 255, codes, xp.constant(one), xp.constant(zero_point))

    @property
    def _zero_point(self) -> int:
        if self.gains is None:
            return 0
        lowest = lowest_code(self.dot)
        return 0 if lowest is None else lowest - Quantize.of(self.op).low


def dot_for_bytes(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> Dot | None:
    """The fastest instruction with which all the layers after an op can multiply its codes."""

    def fits(layer: ir.Operation) -> bool:
        codes = Codes.of(layer.operands[1]) if layer.name in LAYER_OPS else None
        return codes is not None and all(map(codes.pairs_fit, depth_axes(layer)[-1:]))

    users = (user for user in rewriter.users(op.result) if user.name != "linalg.generic")
    return isa.dot_for(*INTEGERS, may_saturate=all(map(fits, users)))


def storage_dtype(dot: Dot) -> np.dtype[np.generic]:
    return dtype_named(dot.codes.removeprefix("u"))


def lowest_code(dot: Dot) -> int | None:
    """The code of the lowest level; `None` if there is room for the levels as they are."""
    return {"uint8": 0, "int8": -128}.get(dot.codes)


def gains_at(kernel: Kernel, gains: Array, channel: Size, lanes: Lanes) -> Vector:
    if gains.size != 1:
        return (kernel.input(gains) + channel).load(lanes)
    if gains.is_constant:
        return kernel.lanes.splat(gains.as_numpy().item())
    return kernel.input(gains).broadcast(lanes)


def nearest(x: Vector) -> Vector:
    """The nearest integer, as an `int32`, to a float below 2**22. A tie goes to the even one."""
    return (x + _ROUNDER).bitcast(np.int32) - int(np.float32(_ROUNDER).view(np.int32))


def store_levels(place: Pointer, lanes: Lanes, levels: Vector, zero_point: Vector) -> None:
    place.store((nearest(levels) + zero_point).converted("arith.trunci", place.dtype), lanes)


def _bfloat16_bits(x: Vector) -> Vector:
    # The carry would turn a NaN whose low bits are all set into a zero.
    bits = x.unless_nan(np.nan).bitcast(np.int32)
    is_odd = bits.apply("arith.shrui", 16).apply("arith.andi", 1)
    return (bits + 0x7FFF + is_odd).apply("arith.shrui", 16).converted("arith.trunci", np.int16)
