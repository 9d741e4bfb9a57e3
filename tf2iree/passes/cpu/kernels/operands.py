"""Where a matrix product finds its left operand, and where its results go."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

from tf2iree.arrays import Size
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector

RowAt: TypeAlias = Callable[[Size], Size]


class Rows(Protocol):
    """The left operand. Each row is `taps` runs of `depth` elements, `step` apart."""

    @property
    def taps(self) -> int: ...
    @property
    def depth(self) -> Size: ...
    @property
    def step(self) -> Size: ...
    def start(self, row: Size, tap: Size) -> Pointer: ...
    def from_row(self, row: Size) -> Rows: ...


@dataclass(frozen=True)
class Matrix:
    """An operand that lies in plain rows."""

    first: Pointer
    stride: Size
    depth: Size
    step: Size = 1
    taps: int = 1
    upcoming: Pointer | None = None
    """Where the rows that are needed later lie, one after the other, so as to prefetch them."""

    def start(self, row: Size, tap: Size) -> Pointer:
        return self.first + row * self.stride + tap * self.depth * self.step

    def from_row(self, row: Size) -> Rows:
        upcoming = self.upcoming and self.upcoming + row * self.stride
        return replace(self, first=self.start(row, 0), upcoming=upcoming)


@dataclass(frozen=True)
class Sink:
    """Where the sums go."""

    put: Callable[[Size, Size, Lanes, Vector], None]
    """Takes a row and a first column, the lanes, and their values."""
    is_long: bool = False
    """Its code is too long to repeat for each register."""
    prefetch: Callable[[Size, Sequence[Size]], None] = lambda *_: None

    @classmethod
    def storing(cls, first: Pointer, stride: Size) -> Sink:
        def put(row: Size, column: Size, lanes: Lanes, vector: Vector) -> None:
            (first + row * stride + column).store(vector, lanes)

        return cls(put)

    def moved(self, first_column: Size = 0, row_at: RowAt = lambda row: row) -> Sink:
        """Gives the place of a product that computes only a part of the result."""
        return Sink(
            lambda row, column, *rest: self.put(row_at(row), first_column + column, *rest),
            self.is_long,
            lambda row, columns: self.prefetch(row_at(row), [first_column + n for n in columns]),
        )
