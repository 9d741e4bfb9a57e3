"""The kernels for `nn.depthwise` and `nn.pool`: a vector of channels, several positions a step."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.kernels.builder import Kernel
from tf2iree.kernels.formulas import Epilogue
from tf2iree.kernels.isa import Isa
from tf2iree.kernels.loops import accumulate, digits, dot, loop, vectors_of
from tf2iree.kernels.products import Sink
from tf2iree.kernels.rewriting import fused
from tf2iree.kernels.sliding import Sliding
from tf2iree.kernels.vectors import Lanes, Pointer, Vector
from tf2iree.mlir import ops
from tf2iree.patterns.graph import Graph, expect
from tf2iree.patterns.nests import row_major

_WIDEST_WINDOW = 32
_WORK_OF_A_WORKGROUP = 2**18


@dataclass(frozen=True)
class Stencil:
    """What happens at each tap: a product with `weights`, a maximum, or a plain sum."""

    window: Sliding
    weights: Pointer | None
    is_max: bool = False

    @property
    def neutral(self) -> float:
        return float(np.finfo(np.float32).min) if self.is_max else 0.0

    def emit_line(
        self,
        kernel: Kernel,
        line: Callable[[Sequence[Size]], Pointer],
        pixel: int,
        number: Size,
        outer: Sequence[Size],
        channels: tuple[Size, Size],
        sink: Sink,
    ) -> None:
        """The result's line `number`, which lies at `outer`, for a first channel and a count.

        `line` finds that first channel in a line of the input, whose pixels are `pixel` apart.
        """
        for run in self._runs(kernel.isa):
            for offset, lanes in vectors_of(channels[1], kernel.isa.lanes):
                channel = channels[0] + offset
                for n in range(run[1]):
                    sink.prefetch((number + 1) * self.window.positions[-1] + run[0] + n, [channel])
                sums = self._apply(line, pixel, outer, run, (offset, channel), lanes)
                for n, vector in _results(kernel, sums, sink):
                    sink.put(
                        number * self.window.positions[-1] + run[0] + n, channel, lanes, vector
                    )

    def _runs(self, isa: Isa) -> Iterator[tuple[Size, int, range]]:
        """Loops along the last axis: a first position, a count, and which of its reads exist.

        The runs at the edges get code of their own, so that nothing is tested at run time.
        """
        window, positions = self.window, self.window.positions[-1]
        most = max(min(isa.registers - window.extents[-1] - 3, 14), 4)
        if not isinstance(positions, int):
            whole = positions // 7 * 7
            for start, stop, count in ((0, whole, 7), (whole, positions, 1)):
                for first in loop(start, stop, count):
                    yield first, count, range(self._reach(count))
            return
        step = math.ceil(positions / math.ceil(positions / most))

        def pattern(first: int) -> tuple[int, range]:
            count, start = (
                min(step, positions - first),
                first * window.strides[-1] - window.padding[-1][0],
            )
            room = window.space[-1] - start if isinstance(window.space[-1], int) else math.inf
            return count, range(max(-start, 0), int(min(self._reach(count), room)))

        for (count, inside), run in itertools.groupby(range(0, positions, step), pattern):
            firsts = list(run)
            for first in loop(firsts[0], firsts[-1] + 1, step):
                yield first, count, inside

    def _apply(
        self,
        line: Callable[[Sequence[Size]], Pointer],
        pixel: int,
        outer: Sequence[Size],
        run: tuple[Size, int, range],
        channel: tuple[Size, Size],
        lanes: Lanes,
    ) -> list[Vector]:
        """`channel` is the place in a pixel of the input, and that in the weights."""
        window, (first, count, inside) = self.window, run
        stride, dilation, extent = window.strides[-1], window.dilations[-1], window.extents[-1]

        def add_line(taps: list[Size], sums: list[Vector]) -> list[Vector]:
            if len(taps) < len(outer):
                low, high = window.taps_inside(len(taps), outer[len(taps)])
                return accumulate(low, high, lambda tap, sums: add_line([*taps, tap], sums), sums)
            start = (
                line(window.reads(outer, taps)) + (first * stride - window.padding[-1][0]) * pixel
            )
            weights, sums = self._weights(taps, channel[1], lanes), list(sums)
            for offset in inside:
                users = [
                    (n, tap)
                    for n in range(count)
                    for tap in range(extent)
                    if n * stride + tap * dilation == offset
                ]
                x = (start + channel[0] + offset * pixel).load(lanes) if users else sums[0]
                for n, tap in users:
                    if weights:
                        sums[n] = x.fma(weights[tap], sums[n])
                    else:
                        sums[n] = x.apply(
                            "arith.maximumf" if self.is_max else "arith.addf", sums[n]
                        )
            return sums

        return add_line([], [lanes.splat(self.neutral)] * count)

    def _weights(self, taps: Sequence[Size], channel: Size, lanes: Lanes) -> list[Vector]:
        if self.weights is None:
            return []
        strides = row_major([*self.window.extents, self.window.channels])
        starts = (dot([*taps, tap, channel], strides) for tap in range(self.window.extents[-1]))
        return [(self.weights + start).load(lanes) for start in starts]

    def _reach(self, count: int) -> int:
        window = self.window
        return (
            (count - 1) * window.strides[-1] + (window.extents[-1] - 1) * window.dilations[-1] + 1
        )


def select_channelwise(op: ir.Operation, graph: Graph, isa: Isa) -> None:
    window, kind = Sliding.of(op, graph), ops.attribute(op, "kind")
    expect(window.extents[-1] <= _WIDEST_WINDOW, "its window is too wide to unroll")
    name = f"{kind}_pool" if kind else "depthwise"
    with fused(graph, op, window.channels, f"{name}_{window.name}_{window.channels}", isa) as (
        kernel,
        group,
    ):
        if not isinstance(window.space[-1], int):
            fill = Stencil(window, None, kind == "max").neutral
            window = window.with_padded_input(fill, len(window.space) - 1)
        batch, outer_sizes = window.x.shape[0], window.positions[:-1]
        lines = batch * sizes.product(outer_sizes)
        line_work = (
            sizes.bounds(window.positions[-1])[1] * window.channels * math.prod(window.extents)
        )
        band = max(int(_WORK_OF_A_WORKGROUP / line_work), 1)
        with kernel.workgroups(sizes.ceil_divide(lines, band)) as (block,):
            weights = None if kind else kernel.input(graph.array(op.operands[1]))
            stencil, sink = Stencil(window, weights, kind == "max"), Epilogue(kernel, group).sink
            x, strides = kernel.input(window.x), row_major(window.x.shape)
            for number in loop(block * band, sizes.minimum((block + 1) * band, lines)):
                image, *outer = digits(number, [batch, *outer_sizes])

                def line(at: Sequence[Size], image: Size = image) -> Pointer:
                    return x + dot([image, *at, 0, 0], strides)

                channels = 0, window.channels
                stencil.emit_line(kernel, line, window.channels, number, outer, channels, sink)


def _results(kernel: Kernel, sums: list[Vector], sink: Sink) -> Iterator[tuple[Size, Vector]]:
    """Each with its number; through the stack and a loop, if the sink's code is long."""
    if not sink.is_long:
        yield from enumerate(sums)
        return
    size = kernel.lanes.total
    spill = kernel.stack(len(sums) * size)
    for n, vector in enumerate(sums):
        (spill + n * size).store(vector)
    for number in loop(0, len(sums)):
        yield number, (spill + number * size).load(kernel.lanes)
