"""How a product reads its right operand, and multiplies by it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from tf2iree.arrays import Size, sizes
from tf2iree.passes.cpu.kernels.builder import BYTES_IN_A_LINE
from tf2iree.passes.cpu.kernels.dots import add_dot
from tf2iree.passes.cpu.kernels.isa import Dot
from tf2iree.passes.cpu.kernels.panels import Panels
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector

Reader: TypeAlias = Callable[[Size], list[list[Vector]]]
"""Gives the vectors of each row that one step takes, some rows on from a first."""


class Weights:
    """Rows of `float32`, unless a subclass says otherwise."""

    span = 1
    """The rows that a step takes."""
    sum_dtype: type[np.generic] = np.float32

    def reader(self, row: Size, column: Size, lanes: Sequence[Lanes]) -> Reader:
        raise NotImplementedError

    def run_of(self, depth: Size) -> Size:
        """For how many rows one reader serves, if a loop takes `depth` of them."""
        return depth

    def multiply_add(self, factor: Vector, weights: Vector, sums: Vector) -> Vector:
        return factor.fma(weights, sums)

    def finish(self, row: Size, column: Size, lanes: Lanes, sums: Vector) -> Vector:
        """Turns the sums into results."""
        return sums

    def prefetch(self, column: Size, cells: Size, count: int) -> None:
        """Fetches `count` cells, which lie `cells` past the start of a column's panel."""


@dataclass(frozen=True)
class RowMajor(Weights):
    first: Pointer
    stride: Size

    def reader(self, row: Size, column: Size, lanes: Sequence[Lanes]) -> Reader:
        return lambda k: [(self.first + (row + k) * self.stride + column).load_row(lanes)]


@dataclass(frozen=True)
class Cells:
    """One matrix in panels, as a kernel sees it."""

    first: Pointer
    panels: Panels
    elements: int = 1
    """In a cell."""

    def load(self, row: Size, column: Size, lanes: Sequence[Lanes]) -> list[Vector]:
        """Loads whole vectors, from a column at which a panel starts."""
        total, width = lanes[0].total, self.panels.width
        whole = sizes.total(each.used for each in lanes) // width * width
        count = Lanes(total * self.elements, total * self.elements)
        starts = range(0, total * len(lanes), total)
        places = (self.panels.place(row, column + start, start >= whole) for start in starts)
        return [(self.first + place * self.elements).load(count) for place in places]


@dataclass(frozen=True)
class Packed(Weights):
    """Constant weights, which are widened in registers if they are stored small."""

    cells: Cells
    span: int = 1
    scales: Cells | None = None
    zero_points: Cells | None = None
    """Like the scales, they have a row for each group of rows."""
    first_column: Size = 0

    def from_column(self, column: Size) -> Self:
        return replace(self, first_column=self.first_column + column)

    def reader(self, row: Size, column: Size, lanes: Sequence[Lanes]) -> Reader:
        column += self.first_column

        def of_group(table: Cells | None) -> Sequence[Vector | None]:
            if table is None or not self._scales_each_step:
                return [None] * len(lanes)
            return [_widened(x) for x in table.load(row // self._group, column, lanes)]

        tables = of_group(self.zero_points), of_group(self.scales)

        def read(k: Size) -> list[list[Vector]]:
            cells = self.cells.load((row + k) // self.span, column, lanes)
            rows = zip(*map(_nibbles, cells), strict=True) if self.span == 2 else [cells]
            return [list(map(_dequantized, each, *tables)) for each in rows]

        return read

    def run_of(self, depth: Size) -> Size:
        return math.gcd(self._group, int(depth)) if self._scales_each_step else depth

    def finish(self, row: Size, column: Size, lanes: Lanes, sums: Vector) -> Vector:
        if self.scales is None or self._scales_each_step:
            return sums
        return sums * _widened(self._entry(self.scales, column, lanes))

    def prefetch(self, column: Size, cells: Size, count: int) -> None:
        first, elements = self.cells.first, self.cells.elements
        start = (self.first_column + column) * self.cells.panels.depth + cells // self.span
        line = BYTES_IN_A_LINE // first.dtype.itemsize
        for offset in range(0, max(count * elements // self.span, 1), line):
            (first + start * elements + offset).prefetch()

    @property
    def _group(self) -> int:
        groups = self.scales.panels.depth if self.scales else 1
        return self.cells.panels.depth * self.span // groups

    @property
    def _scales_each_step(self) -> bool:
        return self.scales is not None and bool(self.scales.panels.depth > 1 or self.zero_points)

    def _entry(self, table: Cells, column: Size, lanes: Lanes) -> Vector:
        """A table of one row is in the order of the columns."""
        return (table.first + self.first_column + column).load(Lanes(lanes.total, lanes.total))


@dataclass(frozen=True, kw_only=True)
class Dotted(Packed):
    """Weights that multiply the activations' codes, a 32-bit word of them in each step."""

    dot: Dot
    totals: Cells | None
    """The sum of each column, by which a zero point of the activations is taken off."""
    range_at: Callable[[Size], tuple[Vector | None, Vector | None]]
    """Gives the zero point and the scale of a row of activations, unless they are 0 and 1."""

    @property
    def sum_dtype(self) -> type[np.generic]:  # type: ignore[override]
        return np.float32 if self.dot.codes == "bfloat16" else np.int32

    def reader(self, row: Size, column: Size, lanes: Sequence[Lanes]) -> Reader:
        def read(k: Size) -> list[list[Vector]]:
            cells = self.cells.load(row + k, self.first_column + column, lanes)
            is_narrow = self.dot.codes == "int16"
            return [[x.converted("arith.extsi", np.int16) if is_narrow else x for x in cells]]

        return read

    def multiply_add(self, factor: Vector, weights: Vector, sums: Vector) -> Vector:
        return add_dot(self.dot, factor, weights, sums)

    def finish(self, row: Size, column: Size, lanes: Lanes, sums: Vector) -> Vector:
        if self.dot.codes == "bfloat16":
            return sums
        zero_point, scale = self.range_at(row)
        if zero_point is not None and self.totals is not None:
            sums -= zero_point * self._entry(self.totals, column, lanes)
        result = super().finish(row, column, lanes, sums.converted("arith.sitofp", np.float32))
        return result if scale is None else result * scale


def _nibbles(cell: Vector) -> list[Vector]:
    word = cell.converted("arith.extsi", np.int32)
    low = word.apply("arith.shli", 28)
    return [low.apply("arith.shrsi", 28), word.apply("arith.shrsi", 4)]


def _dequantized(code: Vector, zero_point: Vector | None, scale: Vector | None) -> Vector:
    weight = _widened(code) if zero_point is None else _widened(code) - zero_point
    return weight if scale is None else weight * scale


def _widened(x: Vector) -> Vector:
    """An `int16` here is the bits of a `bfloat16`."""
    match x.dtype.name:
        case "float32":
            return x
        case "float16":
            return x.converted("arith.extf", np.float32)
        case "int16":
            return x.widened_bfloat16()
    return x.converted("arith.sitofp", np.float32)
