"""The loops around the register tile, which dense layers, attention and convolutions share."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tf2iree.arrays import Size, sizes
from tf2iree.passes.cpu.guesses import known_factor, typical
from tf2iree.passes.cpu.kernels.builder import FLOATS_IN_A_LINE, Kernel
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, loop, when
from tf2iree.passes.cpu.kernels.operands import Matrix, RowAt, Rows, Sink
from tf2iree.passes.cpu.kernels.tiles import Tile, multiply
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector
from tf2iree.passes.cpu.kernels.weights import Weights

_WORK_OF_A_WORKGROUP = 2**20
"""In multiplications: some 20 microseconds, which dwarfs the cost of handing it to a thread."""
_ROWS_OF_A_BLOCK = 256
"""Enough for the time of their products to hide that of fetching the weights from memory."""


@dataclass(frozen=True)
class Product:
    """`rows` by `depth` times `depth` by `columns`, cut into blocks of rows and runs of panels."""

    tile: Tile
    rows: Size
    depth: Size
    columns: Size
    block_rows: Size
    run_panels: Size
    streams_weights: bool = False
    """They come from memory, so each panel is fetched while the one before it is in use."""

    @classmethod
    def plan(cls, isa: Isa, tile: Tile, rows: Size, depth: Size, columns: Size) -> Product:
        """Chooses the tile and the blocks.

        Small weights stay in the cache while a few rows pass. Large ones pass by many rows.
        """
        count = typical(depth) * typical(columns)
        if count <= isa.cache_floats // 2 and (count <= 2**14 or typical(rows) > _ROWS_OF_A_BLOCK):
            return cls.with_all_panels(tile, rows, depth, columns)
        blocks = sizes.maximum(sizes.ceil_divide(rows, _ROWS_OF_A_BLOCK), 1)
        block_tiles = sizes.maximum(sizes.ceil_divide(rows, blocks * tile.rows), 1)
        return cls(tile, rows, depth, columns, block_tiles * tile.rows, 1, streams_weights=True)

    @classmethod
    def with_all_panels(cls, tile: Tile, rows: Size, depth: Size, columns: Size) -> Product:
        """A few rows to a block, and one run."""
        work = tile.rows * typical(depth) * typical(columns)
        tiles = min(max(_WORK_OF_A_WORKGROUP // work, 2), 16)
        panels = sizes.maximum(tile.panel_count(columns), 1)
        return cls(tile, rows, depth, columns, tiles * tile.rows, panels)

    @classmethod
    def whole(
        cls, tile: Tile, rows: Size, depth: Size, columns: Size, *, streams_weights: bool = False
    ) -> Product:
        """One block and one run, for a product inside a larger kernel."""
        return cls(tile, rows, depth, columns, rows, tile.panel_count(columns), streams_weights)

    @property
    def grid(self) -> tuple[Size, Size]:
        runs = sizes.ceil_divide(self.tile.panel_count(self.columns), self.run_panels)
        return sizes.ceil_divide(self.rows, self.block_rows), runs

    def emit(
        self, kernel: Kernel, left: Rows, right: Weights, sink: Sink, block: Size = 0, run: Size = 0
    ) -> None:
        first_panel, panels = run * self.run_panels, self.tile.panel_count(self.columns)
        stop_panel = sizes.minimum(first_panel + self.run_panels, panels)
        fits = typical(self.depth) * self.tile.width <= kernel.isa.cache_floats // 2
        if not fits and isinstance(left, Matrix) and isinstance(left.depth, int):
            most = kernel.isa.cache_floats // 4 // self.tile.width
            parts = _fewest_parts(left.depth // right.span, most // right.span)
            left = replace(left, depth=left.depth // parts, taps=parts)
        for number, lanes in self.tile.panels(self.columns, first_panel, stop_panel):
            panel = _Panel(self, kernel, left, right, block * self.block_rows, number, lanes)
            if fits or left.taps == 1 or not self.streams_weights:
                panel.emit(sink)
            else:
                panel.emit_tap_by_tap(sink)


@dataclass(frozen=True)
class _Panel:
    """One panel of weights times one block of rows."""

    product: Product
    kernel: Kernel
    left: Rows
    right: Weights
    first_row: Size
    number: Size
    lanes: list[Lanes]

    def emit(self, sink: Sink) -> None:
        for tile, height, row_at in self._tiles():
            self._announce(sink, height, row_at)
            zeros = [self.kernel.lanes.splat(0, self.right.sum_dtype)] * (height * len(self.lanes))
            add = functools.partial(self._add_tap, tile=tile, row_at=row_at, is_alone=False)
            sums = accumulate(0, self.left.taps, add, zeros)
            if sink.is_long:
                self._put_from(self.kernel.spill(sums), height, row_at, sink)
            else:
                for position, vector in enumerate(sums):
                    self._put(sink, row_at, *divmod(position, len(self.lanes)), vector)

    def emit_tap_by_tap(self, sink: Sink) -> None:
        """Emits a product whose panel is too deep for the cache.

        The sums wait in scratch memory between taps.
        """
        tile_rows, lanes = self.product.tile.rows, self.kernel.lanes
        slot = tile_rows * len(self.lanes) * lanes.total
        held = self.kernel.scratch((_ROWS_OF_A_BLOCK // tile_rows + 2) * slot)
        for offset in loop(0, self.product.block_rows // tile_rows * slot, lanes.total):
            (held + offset).store(lanes.splat(0.0))
        for tap in loop(0, self.left.taps):
            for tile, height, row_at in self._tiles():
                place = held + tile * slot
                stored = place.load_row([lanes] * (height * len(self.lanes)))
                sums = [each.bitcast(self.right.sum_dtype) for each in stored]
                sums = self._add_tap(tap, sums, tile, row_at, is_alone=True)
                place.store_row([each.bitcast(np.float32) for each in sums])
        for tile, height, row_at in self._tiles():
            self._put_from(held + tile * slot, height, row_at, sink)

    def _tiles(self) -> Iterator[tuple[Size, int, RowAt]]:
        """Loops over the block. A ragged last tile computes some rows again, and needs no code."""
        height, rows, first = self.product.tile.rows, self.product.rows, self.first_row
        count = sizes.minimum(self.product.block_rows, rows - first)
        if known_factor(rows) >= height:
            for tile in loop(0, sizes.ceil_divide(count, height)):
                row = first + tile * height
                if rows % height != 0:
                    row = sizes.maximum(sizes.minimum(row, rows - height), 0)
                yield tile, height, _counting(row)
            return
        # A batch of one is common, and a whole tile would take twice as long for it.
        has_single = sizes.equal(count % height, 1)
        for tile in loop(0, sizes.ceil_divide(count - has_single, height)):
            yield tile, height, _counting(first + tile * height, rows - 1)
        for _ in when(has_single):
            yield count // height, 1, _counting(rows - 1)

    def _add_tap(
        self, tap: Size, sums: list[Vector], tile: Size, row_at: RowAt, *, is_alone: bool
    ) -> list[Vector]:
        product, left, right, width = self.product, self.left, self.right, self.product.tile.width
        height, column = len(sums) // len(self.lanes), self.number * width
        # Each tile of the block fetches its share of the weights that come next.
        share = sizes.ceil_divide(width, sizes.ceil_divide(product.block_rows, product.tile.rows))
        share = share if isinstance(share, int) else sizes.minimum(share, FLOATS_IN_A_LINE)
        span = left.depth if is_alone else product.depth
        coming = ((tap * left.depth if is_alone else 0) + span) * width
        done = tile * span + (0 if is_alone else tap * left.depth)
        starts = [left.start(row_at(n), tap) for n in range(height)]

        def prefetch(first: Size, k: Size) -> None:
            k += first
            if isinstance(left, Matrix) and left.upcoming and height == product.tile.rows:
                rows = left.upcoming + row_at(0) * left.stride
                (rows + (tap * left.depth + k) * height).prefetch()
            if product.streams_weights and height == product.tile.rows > 1:
                count = share * right.span if isinstance(share, int) else 1
                right.prefetch(column, coming + (done + k) * share, count)

        def add_run(first: Size, sums: list[Vector]) -> list[Vector]:
            return multiply(
                sums,
                [start + first * left.step for start in starts],
                right,
                right.reader(tap * left.depth + first, column, self.lanes),
                run,
                row_step=left.step,
                prefetch=functools.partial(prefetch, first),
            )

        run = right.run_of(left.depth)
        if run == left.depth:
            return add_run(0, sums)
        return accumulate(0, left.depth // run, lambda n, sums: add_run(n * run, sums), sums)

    def _announce(self, sink: Sink, height: int, row_at: RowAt) -> None:
        first = self.number * self.product.tile.width
        lines = range(0, len(self.lanes) * self.kernel.isa.lanes, FLOATS_IN_A_LINE)
        for n in range(height):
            sink.prefetch(row_at(n), [first + line for line in lines])

    def _put_from(self, place: Pointer, height: int, row_at: RowAt, sink: Sink) -> None:
        lanes = self.kernel.lanes
        for row in loop(0, height):
            for n in range(len(self.lanes)):
                vector = (place + (row * len(self.lanes) + n) * lanes.total).load(lanes)
                self._put(sink, row_at, row, n, vector)

    def _put(self, sink: Sink, row_at: RowAt, row: Size, n: int, vector: Vector) -> None:
        column = self.number * self.product.tile.width + n * self.kernel.isa.lanes
        place = row_at(row), column, self.lanes[n]
        sink.put(*place, self.right.finish(*place, vector.bitcast(self.right.sum_dtype)))


def _counting(first: Size, last: Size | None = None) -> RowAt:
    return lambda n: first + n if last is None or n == 0 else sizes.minimum(first + n, last)


def _fewest_parts(depth: int, most: int) -> int:
    """Equal parts of at most `most`, or one if that would make them very short."""
    return next((n for n in range(-(-depth // most), depth // 64 + 1) if depth % n == 0), 1)
