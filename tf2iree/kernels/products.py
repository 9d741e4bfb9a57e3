"""The loops around the register tile, which dense layers, attention and convolutions share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from tf2iree.arrays import Size, sizes
from tf2iree.kernels.builder import Kernel
from tf2iree.kernels.isa import Isa
from tf2iree.kernels.loops import accumulate, loop, when
from tf2iree.kernels.tiles import Tile, known_factor, multiply
from tf2iree.kernels.vectors import Lanes, Pointer, Vector

Finish: TypeAlias = Callable[[Size, Size, Lanes, Vector], None]
"""Takes a result's row and first column, its lanes and its value."""

_WORK_OF_A_WORKGROUP = 2**20
"""In multiplications: some 20 microseconds, which dwarfs the cost of handing it to a thread."""


class Rows(Protocol):
    """The left operand. Each row is `taps` runs of `depth` elements, `step` apart."""

    @property
    def taps(self) -> int: ...
    @property
    def depth(self) -> Size: ...
    @property
    def step(self) -> Size: ...
    def start(self, row: Size, tap: Size) -> Pointer: ...


@dataclass(frozen=True)
class Matrix:
    """Plain rows."""

    first: Pointer
    stride: Size
    depth: Size
    step: Size = 1
    taps: int = 1

    def start(self, row: Size, tap: Size) -> Pointer:
        return self.first + row * self.stride


@dataclass(frozen=True)
class Weights:
    """The right operand: packed into panels, or else row-major with rows `stride` apart."""

    first: Pointer
    stride: Size | None = None


@dataclass(frozen=True)
class Product:
    """`rows` by `depth` times `depth` by `columns`, cut into blocks of rows and runs of panels."""

    tile: Tile
    rows: Size
    depth: Size
    columns: Size
    block_rows: Size
    run_panels: Size

    @classmethod
    def plan(cls, isa: Isa, tile: Tile, rows: Size, depth: Size, columns: Size) -> Product:
        """Small weights stay in the cache while a few rows pass. Large ones pass by many rows."""
        deep, wide = (n if isinstance(n, int) else 128 for n in (depth, columns))
        if deep * wide <= isa.cache_floats // 2:
            tiles = min(max(_WORK_OF_A_WORKGROUP // (tile.rows * deep * wide), 2), 16)
            return cls(
                tile,
                rows,
                depth,
                columns,
                tiles * tile.rows,
                sizes.maximum(tile.panel_count(columns), 1),
            )
        most = max(isa.cache_floats // 2 // deep, 256)
        blocks = sizes.maximum(sizes.ceil_divide(rows, most), 1)
        tiles_ = sizes.maximum(sizes.ceil_divide(rows, blocks * tile.rows), 1)
        return cls(tile, rows, depth, columns, tiles_ * tile.rows, 1)

    @classmethod
    def whole(cls, tile: Tile, rows: Size, depth: Size, columns: Size) -> Product:
        """One block and one run, for a product inside a larger kernel."""
        return cls(tile, rows, depth, columns, rows, tile.panel_count(columns))

    @property
    def grid(self) -> tuple[Size, Size]:
        panels = self.tile.panel_count(self.columns)
        return sizes.ceil_divide(self.rows, self.block_rows), sizes.ceil_divide(
            panels, self.run_panels
        )

    def emit(
        self,
        kernel: Kernel,
        left: Rows,
        right: Weights,
        finish: Finish,
        *,
        block: Size = 0,
        run: Size = 0,
        has_long_finish: bool = False,
        prefetches: bool | None = None,
    ) -> None:
        tile, first_row = self.tile, block * self.block_rows
        first_panel = run * self.run_panels
        stop_panel = sizes.minimum(first_panel + self.run_panels, tile.panel_count(self.columns))
        if prefetches is None:
            prefetches = right.stride is None and self.run_panels == 1
        for panel, lanes in tile.panels(self.columns, first_panel, stop_panel):
            for row, height, row_at in self._row_tiles(first_row):
                ahead = (
                    (row - first_row) // tile.rows if prefetches and height == tile.rows else None
                )
                rows = [row_at(n) for n in range(height)]
                sums = self._sums(kernel, left, right, rows, panel, lanes, ahead)
                results = _spilled(kernel, sums, lanes) if has_long_finish else _held(sums, lanes)
                for n, offset, each, vector in results:
                    finish(row_at(n), panel * tile.width + offset, each, vector)

    def _row_tiles(self, first: Size) -> Iterator[tuple[Size, int, Callable[[Size], Size]]]:
        """Loops over a block. A ragged last tile computes some rows again, and needs no code."""
        height, rows = self.tile.rows, self.rows
        stop = sizes.minimum(first + self.block_rows, rows)
        if known_factor(rows) >= height:
            for row in loop(first, stop, height):
                start = row if rows % height == 0 else sizes.minimum(row, rows - height)
                yield row, height, _counting_from(start)
            return
        # A batch of one is common, and a whole tile would take twice as long for it.
        has_single = sizes.equal(rows % height, 1) & sizes.equal(stop, rows)
        for row in loop(first, stop - has_single, height):
            yield row, height, _counting_from(row, rows - 1)
        for _ in when(has_single):
            yield rows - 1, 1, _counting_from(rows - 1)

    def _sums(
        self,
        kernel: Kernel,
        left: Rows,
        right: Weights,
        rows: Sequence[Size],
        panel: Size,
        lanes: list[Lanes],
        tile_number: Size | None,
    ) -> list[Vector]:
        width = self.tile.width
        step: Size
        if right.stride is None:
            weights, step = right.first + panel * self.depth * width, width
            lanes = [kernel.lanes] * len(lanes)
        else:
            weights, step = right.first + panel * width, right.stride
        # The tiles of a block each fetch their share of the next panel from memory.
        pace = sizes.minimum(sizes.ceil_divide(width * self.tile.rows, self.block_rows), 16)

        def add_tap(tap: Size, sums: list[Vector]) -> list[Vector]:
            def prefetch(k: Size) -> None:
                if tile_number is not None:
                    done = tile_number * self.depth + tap * left.depth + k
                    (weights + self.depth * width + done * pace).prefetch()

            return multiply(
                sums,
                [left.start(row, tap) for row in rows],
                weights + tap * left.depth * step,
                lanes,
                left.depth,
                row_step=left.step,
                weight_step=step,
                prefetch=prefetch,
            )

        return accumulate(
            0, left.taps, add_tap, [kernel.lanes.splat(0.0)] * (len(rows) * len(lanes))
        )


def _counting_from(first: Size, last: Size | None = None) -> Callable[[Size], Size]:
    return lambda n: first + n if last is None or n == 0 else sizes.minimum(first + n, last)


def _held(sums: list[Vector], lanes: list[Lanes]) -> Iterator[tuple[Size, int, Lanes, Vector]]:
    for position, vector in enumerate(sums):
        row, n = divmod(position, len(lanes))
        yield row, n * lanes[n].total, lanes[n], vector


def _spilled(
    kernel: Kernel, sums: list[Vector], lanes: list[Lanes]
) -> Iterator[tuple[Size, int, Lanes, Vector]]:
    """Through the stack, so that a long epilogue has the registers, and its code is in a loop."""
    size = kernel.lanes.total
    spill = kernel.stack(len(sums) * size)
    for position, vector in enumerate(sums):
        (spill + position * size).store(vector)
    for row in loop(0, len(sums) // len(lanes)):
        for n, each in enumerate(lanes):
            yield row, n * size, each, (spill + (row * len(lanes) + n) * size).load(kernel.lanes)
