"""The layout of constant weights: panels of a few vectors' width, each contiguous."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes

_MOST_PADDING = 1 / 32


@dataclass(frozen=True)
class Panels:
    """A matrix of `depth` by `columns` cells. A cell is what one lane takes in one step."""

    depth: int
    columns: int
    width: int
    lanes: int

    @property
    def last_width(self) -> int:
        """That of a ragged last panel. If it is not padded, its vectors reach into the next row."""
        rest, padding = self.columns % self.width, -self.columns % self.lanes
        return rest + padding if padding <= self.columns * _MOST_PADDING else rest

    @property
    def size(self) -> int:
        return self.depth * (self.columns // self.width * self.width + self.last_width)

    def pack(self, cells: NDArray[Any]) -> NDArray[Any]:
        """Lays out `[matrices, depth, columns, ...]`, one matrix after the other."""
        count, _, _, *cell = cells.shape
        packed = np.zeros((self._length(count), *cell), cells.dtype)
        matrices = packed[: count * self.size].reshape(count, self.size, *cell)
        for first in range(0, self.columns, self.width):
            part = cells[:, :, first : first + self.width]
            width = self.width if part.shape[2] == self.width else self.last_width
            panel = matrices[:, first * self.depth : (first + width) * self.depth]
            panel.reshape(count, self.depth, width, *cell, copy=False)[:, :, : part.shape[2]] = part
        return packed.reshape(-1)

    def emit_packing(self, cells: NDArray[Any]) -> Array:
        """`pack`, as ops. Their constant has the cells in the order in which they lie in memory."""
        cells = cells if cells.ndim == 4 else cells[..., None]
        count, _, _, elements = cells.shape
        order = sorted(range(4), key=lambda axis: -cells.strides[axis])
        source = xp.constant(np.ascontiguousarray(cells.transpose(order)))
        panels = sizes.ceil_divide(self.columns, self.width)

        def pack_panel(number: Array, packed: xp.Buffer) -> None:
            matrix, first = number // panels, number % panels * self.width
            used = xp.minimum(self.columns - first, self.width)
            stride = xp.where(used < self.width, self.last_width, used)

            def pack_row(row: Array) -> None:
                def pack_cell(n: Array) -> None:
                    place = matrix * self.size + first * self.depth + row * stride + n
                    for element in range(elements):
                        at = matrix, row, first + n, element
                        packed[place * elements + element] = source[tuple(at[n] for n in order)]

                xp.for_loop(0, used, pack_cell)

            xp.for_loop(0, self.depth, pack_row)

        zeros = xp.zeros([self._length(count) * elements], cells.dtype)
        return xp.procedure("pack", pack_panel, zeros, workers=count * panels)[0]

    def _length(self, count: int) -> int:
        """The cells of some matrices, and those that the last vector may reach into."""
        return count * self.size + (self.lanes if self.last_width % self.lanes else 0)

    def place(self, row: Size, column: Size, is_last: Size | None = None) -> Size:
        """Where a cell lies. `is_last` says that it is in the ragged panel, if that is known."""
        if is_last is None:
            is_last = self.last_width > 0 and column >= self.columns // self.width * self.width
        stride = sizes.where(is_last, self.last_width, self.width)
        return column // self.width * self.width * self.depth + row * stride + column % self.width
