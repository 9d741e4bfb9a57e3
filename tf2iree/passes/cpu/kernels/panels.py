"""The layout of constant weights: panels of a few vectors' width, each contiguous."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.arrays import Size, sizes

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
        overrun = self.lanes if self.last_width % self.lanes else 0
        packed = np.zeros((count * self.size + overrun, *cell), cells.dtype)
        matrices = packed[: count * self.size].reshape(count, self.size, *cell)
        for first in range(0, self.columns, self.width):
            part = cells[:, :, first : first + self.width]
            width = self.width if part.shape[2] == self.width else self.last_width
            panel = matrices[:, first * self.depth : (first + width) * self.depth]
            panel.reshape(count, self.depth, width, *cell, copy=False)[:, :, : part.shape[2]] = part
        return packed.reshape(-1)

    def place(self, row: Size, column: Size, is_last: Size | None = None) -> Size:
        """Where a cell lies. `is_last` says that it is in the ragged panel, if that is known."""
        if is_last is None:
            is_last = self.last_width > 0 and column >= self.columns // self.width * self.width
        stride = sizes.where(is_last, self.last_width, self.width)
        return column // self.width * self.width * self.depth + row * stride + column % self.width
