"""The kernels that turn activations into codes, where the kernel before them has not."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Size, sizes
from tf2iree.dialects.nn.quantization import (
    LEAST_RANGE,
    Quantize,
    QuantizeDynamically,
    RoundToBfloat16,
)
from tf2iree.ir import Declined, Rewriter, pattern
from tf2iree.ir.analysis.fusion import prologue
from tf2iree.passes.cpu.kernels.activations import (
    Activations,
    Encoder,
    dot_for_bytes,
    gains_at,
    lowest_code,
    nearest,
    storage_dtype,
    store_levels,
)
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.formulas import Evaluator, is_long
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, loop, vectors_of
from tf2iree.passes.cpu.kernels.rows import each_row
from tf2iree.passes.cpu.kernels.vectors import Lanes, Vector

_NO_INSTRUCTION = "the processor cannot multiply such codes"


@pattern(Quantize.name, RoundToBfloat16.name)
def select_quantize(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    if (encoder := Encoder.of(op, rewriter, isa)) is None:
        raise Declined(_NO_INSTRUCTION)
    *outer, width = shape = rewriter.shape(op.result)
    kernel = Kernel(f"quantize_{width}".replace("?", "D"), isa)
    for row in each_row(kernel, sizes.product(outer), width):
        codes = kernel.output(shape, storage_dtype(encoder.dot)) + row * width
        read = _source(kernel, op, rewriter, may_be_long=True)
        for column, lanes in vectors_of(width, isa.lanes):
            encoder.store(kernel, codes + column, column, lanes, read(row, column, lanes))
    rewriter.replace(op, encoder.activations(kernel.results[0]).as_floats())


@pattern(QuantizeDynamically.name)
def select_dynamic_quantize(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    settings, shape = QuantizeDynamically.of(op), rewriter.shape(op.result)
    dot = dot_for_bytes(op, rewriter, isa) if settings.steps <= 255 else isa.dot_for("int16")
    if dot is None:
        raise Declined(_NO_INSTRUCTION)
    kept, width = shape[: settings.kept_axes], shape[-1]
    lines, range_shape = sizes.product(shape[len(kept) : -1]), [*kept, *[1] * len(shape)]
    range_shape, lowest = range_shape[: len(shape)], lowest_code(dot)
    kernel = Kernel(f"quantize_{lines}x{width}".replace("?", "D"), isa)
    gains = rewriter.array(op.operands[1])

    def scaled(row: Size, column: Size, lanes: Lanes) -> Vector:
        return read(row, column, lanes) * gains_at(kernel, gains, column, lanes)

    for number in each_row(kernel, sizes.product(kept), lines * width):
        codes, scales = kernel.output(shape, storage_dtype(dot)), kernel.output(range_shape)
        read, one = _source(kernel, op, rewriter, may_be_long=False), Lanes(isa.lanes, 1)
        low, high = _range(kernel, scaled, number * lines, lines, width)
        extent = (high - low).at_least(LEAST_RANGE)
        gain, zero_point = kernel.lanes.splat(settings.steps) / extent, low.lanes.splat(0, np.int32)
        (scales + number).store(extent / settings.steps, one)
        # A bound that changes nothing keeps the product from fusing with the sum that rounds it.
        lowest_level = nearest((low * gain).at_most(0.0))
        highest = (lowest_level + settings.steps).converted("arith.sitofp", np.float32)
        if lowest is not None:
            zero_point = low.lanes.splat(lowest, np.int32) - lowest_level
            (kernel.output(range_shape, np.int32) + number).store(zero_point, one)
        for row in loop(number * lines, (number + 1) * lines):
            for column, lanes in vectors_of(width, isa.lanes):
                levels = (scaled(row, column, lanes) * gain).at_most(highest)
                store_levels(codes + row * width + column, lanes, levels, zero_point)
    results = [*kernel.results, xp.zeros([1] * len(shape), np.int32)]
    rewriter.replace(op, Activations(dot, settings.steps, *results[:3]).as_floats())


def _source(
    kernel: Kernel, op: ir.Operation, rewriter: Rewriter, *, may_be_long: bool
) -> Callable[[Size, Size, Lanes], Vector]:
    """Reads the op's input, or computes it if it is element-wise."""
    value, width = op.operands[0], rewriter.shape(op.result)[-1]
    ahead = prologue(rewriter, value, width, [op])
    if ahead is None or (is_long(ahead) and not may_be_long):
        first = kernel.input(rewriter.array(value))
        return lambda row, column, lanes: (first + row * width + column).load(lanes)
    evaluator = Evaluator(kernel, ahead)
    return lambda row, column, lanes: evaluator.evaluate(value, row, column, lanes, {})


def _range(
    kernel: Kernel,
    read: Callable[[Size, Size, Lanes], Vector],
    first: Size,
    rows: Size,
    width: Size,
) -> tuple[Vector, Vector]:
    """The least and the greatest of some rows and of 0, or NaN if one is not finite."""
    size = kernel.isa.lanes
    whole = width // size * size

    def add_row(row: Size, ends: list[Vector]) -> list[Vector]:
        def add(column: Size, ends: list[Vector], lanes: Lanes = kernel.lanes) -> list[Vector]:
            x, (low, high, poison) = read(row, column, lanes).within(lanes, 0.0), ends
            return [low.at_most(x), high.at_least(x), poison.apply("arith.ori", _nan_bits(x))]

        ends = accumulate(0, whole, add, ends, size)
        rest = Lanes(size, width % size)
        return accumulate(whole, width, lambda at, ends: add(at, ends, rest), ends, size)

    zero = kernel.lanes.splat(0.0)
    low, high, poison = accumulate(first, first + rows, add_row, [zero, zero, _nan_bits(zero)])
    nothing = poison.bitcast(np.float32).across_lanes(Vector.__add__)
    return low.across_lanes(Vector.at_most) + nothing, high.across_lanes(Vector.at_least)


def _nan_bits(x: Vector) -> Vector:
    """The bits of 0 for a finite number, and of a NaN for any other."""
    return (x - x).bitcast(np.int32)
