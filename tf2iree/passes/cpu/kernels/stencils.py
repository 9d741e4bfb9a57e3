"""A window that slides along a line: a vector of channels, several positions a step."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tf2iree.arrays import Shape, Size, sizes
from tf2iree.arrays.values import is_static
from tf2iree.ir.analysis.nests import row_major
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, dot, loop, vectors_of, when
from tf2iree.passes.cpu.kernels.operands import Sink
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector

USUAL_RUN = 7


class Lines(NamedTuple):
    """One image: its first channel of interest, and a stride for each spatial axis."""

    first: Pointer
    strides: Shape


class Run(NamedTuple):
    """Neighbouring positions along the last axis, whose sums are in registers together."""

    first: Size
    length: int
    reads: range | None
    """Which of the pixels that it reaches over are not padding; `None` if that is unknown."""


@dataclass(frozen=True)
class Stencil:
    """What happens at each tap: a product with `weights`, a maximum, or a plain sum."""

    window: Sliding
    weights: Pointer | None = None
    is_max: bool = False
    depth: int = 1
    filters: int = 1
    """Each group of `depth` channels gives this many. They are no fewer, and divide a vector."""

    @property
    def width(self) -> int:
        """The result's channels."""
        return self.window.channels // self.depth * self.filters

    def emit_line(
        self,
        kernel: Kernel,
        image: Lines,
        number: Size,
        outer: Sequence[Size],
        channels: tuple[Size, Size],
        sink: Sink,
        span: tuple[Size, Size] | None = None,
    ) -> None:
        """The result's line `number`, which lies at `outer`, for a first channel and a count.

        Of a line of unknown length, `span` may choose whole runs of positions.
        """
        length = self.window.positions[-1]
        for run in self._runs(kernel.isa, span or (0, length)):
            for offset, lanes in vectors_of(channels[1], kernel.isa.lanes):
                row, channel = number * length + run.first, channels[0] + offset
                for n in range(run.length):
                    sink.prefetch(row + length + n, [channel])
                lines = Lines(image.first + offset // self.filters * self.depth, image.strides)
                sums = self._sums(lines, outer, run, channel, lanes)
                count = length - run.first if run.reads is None else None
                for step, vector in _results(kernel, sums, sink, count):
                    sink.put(row + step, channel, lanes, vector)

    def _runs_of_unknown_line(self, span: tuple[Size, Size]) -> Iterator[Run]:
        window, reach = self.window, self.window.reach(-1, USUAL_RUN)
        for first in loop(*span, USUAL_RUN):
            start = first * window.strides[-1] - window.padding[-1][0]
            is_inside = (start >= 0) & (start + reach <= window.space[-1])
            for _ in when(is_inside):
                yield Run(first, USUAL_RUN, range(reach))
            for _ in when(1 - is_inside):
                yield Run(first, USUAL_RUN, None)

    def _runs(self, isa: Isa, span: tuple[Size, Size]) -> Iterator[Run]:
        """Splits a line into runs of positions.

        The runs at the edges get code of their own, so that nothing is tested at run time.
        """
        window = self.window
        if not is_static([window.positions[-1], window.space[-1], *window.padding[-1]]):
            yield from self._runs_of_unknown_line(span)
            return
        positions, size = int(window.positions[-1]), int(window.space[-1])
        before = int(window.padding[-1][0])
        free = isa.registers - window.extents[-1] - 3
        if self.depth > 1:  # The pixels stay in registers too.
            free //= 1 + window.strides[-1]
        most = max(min(free, 2 * USUAL_RUN), 4)
        step = math.ceil(positions / math.ceil(positions / most))

        def pattern(first: int) -> tuple[int, range]:
            length = min(step, positions - first)
            start = first * window.strides[-1] - before
            return length, range(max(-start, 0), min(window.reach(-1, length), size - start))

        for (length, reads), alike in itertools.groupby(range(0, positions, step), pattern):
            firsts = list(alike)
            for first in loop(firsts[0], firsts[-1] + 1, step):
                yield Run(first, length, reads)

    def _sums(
        self, image: Lines, outer: Sequence[Size], run: Run, channel: Size, lanes: Lanes
    ) -> list[Vector]:
        window = self.window
        users: dict[int, list[tuple[int, int]]] = {}
        for n, tap in itertools.product(range(run.length), range(window.extents[-1])):
            pixel = n * window.strides[-1] + tap * window.dilations[-1]
            users.setdefault(pixel, []).append((n, tap))

        def add_line(taps: list[Size], sums: list[Vector]) -> list[Vector]:
            if len(taps) < len(outer):
                low, high = window.taps_inside(len(taps), outer[len(taps)])
                return accumulate(low, high, lambda tap, sums: add_line([*taps, tap], sums), sums)
            at = window.reads([*outer, run.first], [*taps, 0])
            start = image.first + dot(at, image.strides)
            pixels = {}
            for pixel in sorted(users if run.reads is None else users.keys() & run.reads):
                used = lanes.used // self.filters * self.depth
                if run.reads is None:
                    used *= (at[-1] + pixel >= 0) & (at[-1] + pixel < window.space[-1])
                pixels[pixel] = start + pixel * image.strides[-1], Lanes(lanes.total, used)
            sums = list(sums)
            for member in range(self.depth):
                add = self._adder(taps, member, channel, lanes)
                for pixel, (place, present) in pixels.items():
                    x = self._spread(place.load(present, lanes.splat(window.neutral)), member)
                    for n, tap in users[pixel]:
                        sums[n] = add(x, tap, sums[n])
            return sums

        return add_line([], [lanes.splat(window.neutral)] * run.length)

    def _spread(self, x: Vector, member: int) -> Vector:
        """Gives each lane this member of its own group."""
        picks = [lane // self.filters * self.depth + member for lane in range(x.lanes.total)]
        return x if self.filters == 1 else x.shuffled(x, picks)

    def _adder(
        self, taps: Sequence[Size], member: int, channel: Size, lanes: Lanes
    ) -> Callable[[Vector, int, Vector], Vector]:
        """Adds a pixel, at a tap along the last axis, to a sum."""
        if self.weights is None:
            return lambda x, _, so_far: so_far.at_least(x) if self.is_max else x + so_far
        strides = row_major([*self.window.extents, self.depth, self.width])
        along = range(self.window.extents[-1])
        starts = (dot([*taps, tap, member, channel], strides) for tap in along)
        weights = [(self.weights + start).load(lanes) for start in starts]
        return lambda x, tap, so_far: x.fma(weights[tap], so_far)


def _results(
    kernel: Kernel, sums: list[Vector], sink: Sink, most: Size | None
) -> Iterator[tuple[Size, Vector]]:
    """Each with its number; in a loop, if the sink's code is long or they may be too many."""
    if not sink.is_long and most is None:
        yield from enumerate(sums)
        return
    spill = kernel.spill(sums)
    for number in loop(0, len(sums) if most is None else sizes.minimum(most, len(sums))):
        yield number, (spill + number * kernel.isa.lanes).load(kernel.lanes)
