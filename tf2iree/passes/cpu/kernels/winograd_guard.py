"""Keeps Winograd's rounding errors in proportion to each result.

The method spreads the rounding errors of a tile's largest pixels over all of its results. So a
result whose own window is far fainter than its tile is computed again, directly. That covers exact
zeros beside a mask's edge, and the neighbours of a huge value, an infinity or a NaN.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tf2iree.arrays import Size, sizes
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.convolution import patches
from tf2iree.passes.cpu.kernels.loops import accumulate, loop, when
from tf2iree.passes.cpu.kernels.operands import Sink
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector, totals_of
from tf2iree.passes.cpu.kernels.weights import Weights

_CONTRAST = 2.0**14
"""The most that the energies of all a tile's windows may be, as a multiple of one's own. An even
tile has 16, so errors can grow 32-fold before a result is computed again."""

_LINE = 16
"""The floats from one line of a tile's energies to the next: room for any vector."""


@dataclass(frozen=True)
class Guard:
    kernel: Kernel
    window: Sliding
    size: int
    """A tile's side, in results."""
    weights: Weights
    """The workgroup's filters, not transformed."""
    filters: int
    energies: Pointer
    """For each pixel of each tile, the sum of the squares of its channels."""

    @classmethod
    def open(
        cls, kernel: Kernel, window: Sliding, size: int, tiles: int, weights: Weights, filters: int
    ) -> Guard:
        energies = kernel.scratch(tiles * cls.floats_of_a_tile(size))
        return cls(kernel, window, size, weights, filters, energies)

    @staticmethod
    def floats_of_a_tile(size: int) -> int:
        return (size + 2) * _LINE

    @staticmethod
    def tile_for(filters: int, lanes: int) -> Tile:
        return Tile(1, math.gcd(filters // lanes, 2), lanes)

    def of_tile(self, number: Size) -> Guard:
        return replace(self, energies=self.energies + number * self.floats_of_a_tile(self.size))

    def measure(self, line: Size, pixels: Sequence[Pointer]) -> None:
        """Notes the energies of one line of the tile."""
        lanes = self.kernel.lanes

        def add_squares(channel: Size, sums: list[Vector]) -> list[Vector]:
            values = [(pixel + channel).load(lanes) for pixel in pixels]
            return [x.fma(x, total) for x, total in zip(values, sums, strict=True)]

        zeros = [lanes.splat(0.0)] * len(pixels)
        sums = accumulate(0, self.window.channels, add_squares, zeros, lanes.total)
        for first in range(0, len(sums), lanes.total):
            (self.energies + line * _LINE + first).store(totals_of(sums[first:][: lanes.total]))

    def repair(self, tile: Sequence[Size], room: Pointer, sink: Sink) -> None:
        """Puts the tile's faint results again. `room` is scratch memory for one of them."""
        (image, *corner), (height, width) = tile, self.window.positions
        top, left = (at * self.size for at in corner)
        self._store_shortfalls()
        for i in loop(0, sizes.minimum(self.size, height - top)):
            for j in loop(0, sizes.minimum(self.size, width - left)):
                for _ in when((self.energies + i * _LINE + j).may_be_positive()):
                    self._convolve((image * height + top + i) * width + left + j, room, sink)

    def _store_shortfalls(self) -> None:
        """Overwrites the energies with how far each result's window falls short of enough."""
        lanes = Lanes(self.size, self.size)

        def windows_of_line(line: int) -> Vector:
            taps = itertools.product(range(line, line + 3), range(3))
            energies = ((self.energies + i * _LINE + j).load(lanes) for i, j in taps)
            return functools.reduce(Vector.__add__, energies)

        windows = [windows_of_line(line) for line in range(self.size)]
        total = functools.reduce(Vector.__add__, windows).across_lanes(Vector.__add__)
        for line, own in enumerate(windows):
            (self.energies + line * _LINE).store(own.fma(-_CONTRAST, total))

    def _convolve(self, position: Size, room: Pointer, sink: Sink) -> None:
        kernel, lanes = self.kernel, self.kernel.lanes
        tile = self.tile_for(self.filters, lanes.total)
        Product.whole(tile, 1, 9 * self.window.channels, self.filters).emit(
            kernel,
            patches(kernel, self.window).from_row(position),
            self.weights,
            Sink.storing(room, self.filters),
        )
        for channel in loop(0, self.filters, lanes.total):
            sink.put(position, channel, lanes, (room + channel).load(lanes))
