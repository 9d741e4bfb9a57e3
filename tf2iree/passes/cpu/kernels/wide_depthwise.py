"""A depthwise convolution whose window is nearly its whole input, as in a filter's gradient.

The sums of all its few positions stay in registers, while the window streams by.
"""

from __future__ import annotations

import functools
import itertools
import math

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.arrays.values import is_static
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.nests import row_major
from tf2iree.mlir import ops
from tf2iree.passes.cpu.guesses import typical
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, digits, dot, loop, vectors_of
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector

_MOST_POSITIONS = 256
_LEAST_TAPS = 64
_CHANNELS_OF_A_WORKGROUP = 128


@pattern("nn.depthwise")
def select_wide_depthwise(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    expect_float32(op)
    x, weights = map(rewriter.array, op.operands[:2])
    (images, *positions, channels), extents = rewriter.shape(op.result), weights.shape[:-1]
    is_small = is_static([*positions, channels]) and math.prod(positions) <= _MOST_POSITIONS
    expect(is_small and typical(sizes.product(extents)) >= _LEAST_TAPS, "its window is small")
    expect(not any(map(any, ops.attribute(op, "padding"))), "it is padded")
    image_step, *axes, _ = row_major(x.shape)
    strides, dilations = (
        [step * axis for step, axis in zip(ops.attribute(op, name), axes, strict=True)]
        for name in ("strides", "dilations")
    )
    places = [dot(at, strides) for at in itertools.product(*map(range, positions))]
    parts = math.ceil(len(places) / (isa.registers - 2))
    run = math.ceil(len(places) / max(parts, 1))
    width = min(int(channels), _CHANNELS_OF_A_WORKGROUP)
    expect(places and width, "it is empty")

    def add_line(line: Pointer, taps: Pointer, sums: Pointer, lanes: Lanes) -> None:
        def add(offsets: list[Size], tap: Size, totals: list[Vector]) -> list[Vector]:
            weight, pixel = (taps + tap * channels).load(lanes), line + tap * dilations[-1]
            pairs = zip(offsets, totals, strict=True)
            return [(pixel + offset).load(lanes).fma(weight, total) for offset, total in pairs]

        for first in range(0, len(places), run):
            offsets = places[first : first + run]
            zeros = [lanes.splat(0.0)] * len(offsets)
            totals = accumulate(0, extents[-1], functools.partial(add, offsets), zeros)
            for n, total in enumerate(totals, first):
                (sums + n * width).store((sums + n * width).load(lanes) + total, lanes)

    with (
        fused(rewriter, op, channels, f"wide_depthwise_{len(places)}x{channels}", isa) as kernel,
        kernel.workgroups(images, sizes.ceil_divide(channels, width)) as (image, block),
    ):
        first, sums = block * width, kernel.scratch(len(places) * width + isa.lanes)
        count, sink = sizes.minimum(width, channels - first), kernel.epilogue().sink
        for offset in loop(0, len(places) * width, isa.lanes):
            (sums + offset).store(kernel.lanes.splat(0.0))
        for number in loop(0, sizes.product(extents[:-1])):
            start = image * image_step + dot(digits(number, extents[:-1]), dilations[:-1])
            line, taps = kernel.input(x) + start, kernel.input(weights)
            taps += number * extents[-1] * channels
            for at, lanes in vectors_of(count, isa.lanes):
                add_line(line + first + at, taps + first + at, sums + at, lanes)
        for n in loop(0, len(places)):
            for at, lanes in vectors_of(count, isa.lanes):
                total = (sums + n * width + at).load(lanes)
                sink.put(image * len(places) + n, first + at, lanes, total)
