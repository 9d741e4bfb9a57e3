"""Products and convolutions in tiles: a workgroup's in shared memory, and a thread's in registers.

A convolution is the product of its windows with its filters. Its windows are never stored.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, dtypes, sizes
from tf2iree.arrays.values import index_array, scalar_value
from tf2iree.mlir import ops
from tf2iree.passes.gpu.loops import Axis, Loops, Position
from tf2iree.passes.gpu.tensors import divide, scalar_of, unravel
from tf2iree.passes.gpu.workgroups import THREADS, barrier, shared_buffer

_DEPTH = 16
"""The steps that are in shared memory at once."""
_OWN_ROWS, _OWN_COLUMNS = 8, 4
"""The sums of one thread."""
_SKEW = 4
"""Spreads a tile's lines over the banks of shared memory, and keeps them aligned."""


@dataclass(frozen=True)
class Tiles:
    loops: Loops
    batch: Axis
    rows: Axis
    columns: Axis

    @classmethod
    def of(cls, loops: Loops) -> Tiles:
        left, right = loops.moving(0), loops.moving(1)

        def axis(has: Callable[[int], bool]) -> Axis:
            return Axis({n: size for n, size in loops.points.extents.items() if has(n)})

        return cls(
            loops,
            batch=axis(lambda n: n in left and n in right),
            rows=axis(lambda n: n not in right),
            columns=axis(lambda n: n in right and n not in left),
        )

    @property
    def width(self) -> int:
        return 32 if isinstance(self.columns.size, int) and self.columns.size <= 32 else 64

    @property
    def height(self) -> int:
        return THREADS * _OWN_ROWS * _OWN_COLUMNS // self.width

    @property
    def grid(self) -> tuple[Size, Size, Size]:
        across = sizes.ceil_divide(self.columns.size, self.width)
        return self.batch.size, sizes.ceil_divide(self.rows.size, self.height), across

    @property
    def groups(self) -> Size:
        return sizes.product(self.grid)

    def emit(self, group: Array, thread: Array, out: Buffer) -> None:
        matrix, down, across = map(index_array, unravel(group, self.grid))
        batch, top, left = self.batch.at(matrix), down * self.height, across * self.width
        lhs = _Panel(self.loops, 0, batch, self.rows, top, self.height, thread)
        rhs = _Panel(self.loops, 1, batch, self.columns, left, self.width, thread)
        band, strip = divide(thread, self.width // _OWN_COLUMNS)
        row, column = band * _OWN_ROWS, strip * _OWN_COLUMNS

        def add_step(step: Array, *sums: Array) -> list[Array]:
            down = [lhs.tile[step, row + n] for n in range(_OWN_ROWS)]
            across = [rhs.tile[step, column + n] for n in range(_OWN_COLUMNS)]
            pairs = ((a, b) for a in down for b in across)
            return [_multiply_add(*pair, total) for pair, total in zip(pairs, sums, strict=True)]

        def add_tiles(first: Array, *sums: Array) -> list[Array]:
            lhs.load(first)
            rhs.load(first)
            barrier()
            new = xp.for_loop(0, _DEPTH, add_step, sums)
            barrier()
            return new

        zeros = [xp.constant(0, dtypes.FLOAT32)] * (_OWN_ROWS * _OWN_COLUMNS)
        sums = xp.for_loop(0, self.loops.steps.size, add_tiles, zeros, step=_DEPTH)
        self._store(out, batch, top + row, left + column, sums)

    def _store(
        self, out: Buffer, batch: Position, top: Array, left: Array, sums: Sequence[Array]
    ) -> None:
        """The registers take turns in front, so that one loop can hold the ops that follow."""

        def store(row: Array, column: Array, total: Array) -> None:
            def write() -> None:
                point = batch | self.rows.at(row) | self.columns.at(column)
                self.loops.store([out], point, [total + self.loops.starts(point)[0]])

            xp.cond((row < self.rows.size) & (column < self.columns.size), write)

        def store_row(number: Array, *sums: Array) -> list[Array]:
            for n, total in enumerate(sums[:_OWN_COLUMNS]):
                store(top + number, left + n, total)
            return [*sums[_OWN_COLUMNS:], *sums[:_OWN_COLUMNS]]

        xp.for_loop(0, _OWN_ROWS, store_row, sums)


class _Panel:
    """The rows of the left operand, or the columns of the right, that a workgroup multiplies."""

    def __init__(
        self,
        loops: Loops,
        operand: int,
        batch: Position,
        axis: Axis,
        first: Array,
        lines: int,
        thread: Array,
    ) -> None:
        self._loops, self._operand = loops, operand
        self.tile = shared_buffer((_DEPTH, lines + _SKEW), dtypes.FLOAT32)
        # Neighbouring threads read neighbouring elements.
        if loops.steps_along_rows(operand):
            line, step = divide(thread, _DEPTH)
            self._steps = [step]
            own = [line + n for n in range(0, lines, THREADS // _DEPTH)]
        else:
            step, line = divide(thread, lines)
            self._steps = [step + n for n in range(0, _DEPTH, THREADS // lines)]
            own = [line]
        # Lines past the end repeat the last, and their sums are never stored.
        self._lines = [(n, batch | axis.at(xp.minimum(first + n, axis.size - 1))) for n in own]

    def load(self, first_step: Array) -> None:
        """Fills this thread's share of the tile. Steps past the end hold zeros."""
        steps = self._loops.steps
        is_whole = isinstance(steps.size, int) and steps.size % _DEPTH == 0
        for step in self._steps:
            number = first_step + step
            depth = steps.at(number if is_whole else xp.minimum(number, steps.size - 1))
            for line, position in self._lines:
                x = self._loops.read(self._operand, position | depth).astype(dtypes.FLOAT32)
                self.tile[step, line] = x if is_whole else xp.where(number < steps.size, x, 0)


def _multiply_add(a: Array, b: Array, total: Array) -> Array:
    operands = [scalar_value(each) for each in (a, b, total)]
    return scalar_of(ops.create("math.fma", operands, [operands[0].type]).result)
