"""The register tile of a matrix product: its shape and its inner loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.passes.cpu.guesses import known_factor, typical
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, loop, panel_lanes, when
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector
from tf2iree.passes.cpu.kernels.weights import Reader, Weights

_SUMS_IN_FLIGHT = 8
"""Two multipliers, each of which takes four cycles."""
_MOST_POINTERS = 8
"""The general registers that are left for the addresses of rows."""
_MOST_ROWS = 14
"""With two vectors of weights, their sums and one input, these fill AVX-512's 32 registers."""
_MOST_VECTORS = 8

# Costs, in units of one multiply-add. They are estimates, and serve only to rank the tiles.
_LOAD_COST = 1.4
"""Loads overlap with the multiply-adds, so they count only where they are the bottleneck."""
_WEIGHT_COST = 0.3
"""What does not overlap, for a vector of weights. Those come from L2."""
_ROW_COST = 0.1
"""The same for the broadcast of an input, which comes from L1."""


@dataclass(frozen=True)
class Tile:
    """`rows` by `vectors` sums stay in registers, while a panel of weights streams by."""

    rows: int
    vectors: int
    lanes: int

    @classmethod
    def choose(
        cls,
        isa: Isa,
        rows: Size,
        columns: Size,
        *,
        has_even_rows: bool = True,
        panel: int | None = None,
    ) -> Tile:
        """Picks the fastest tile. Without `has_even_rows`, each row needs a pointer.

        `panel` is the vectors of a panel, if the weights are packed already.
        """
        least_rows = known_factor(rows)
        most_rows = _MOST_ROWS if has_even_rows and least_rows >= _MOST_ROWS else _MOST_POINTERS
        if isinstance(rows, int):
            most_rows = min(most_rows, rows)
        candidates = [
            cls(height, vectors, isa.lanes)
            for height in range(1, most_rows + 1)
            for vectors in range(1, _MOST_VECTORS + 1)
            if (height + 1) * vectors + 1 <= isa.registers
            if vectors % (panel or (2 if vectors > cls.widest_panel(isa) else 1)) == 0
        ]
        return min(candidates, key=lambda tile: tile.cycles(typical(rows), typical(columns)))

    @staticmethod
    def widest_panel(isa: Isa) -> int:
        """The most vectors that leave room for the rows of a fast tile."""
        return 4 if isa.lanes != 8 else 3

    @property
    def width(self) -> int:
        return self.vectors * self.lanes

    def cycles(self, rows: int, columns: int) -> float:
        """Estimates the cost of one step along the depth, for a whole product."""

        def panel(vectors: int) -> float:
            products, loads = self.rows * vectors, self.rows + vectors
            overlapped = max(products, _LOAD_COST * loads, _SUMS_IN_FLIGHT)
            return overlapped + _WEIGHT_COST * vectors + _ROW_COST * self.rows

        full, rest = divmod(columns, self.width)
        ragged = panel(math.ceil(rest / self.lanes)) if rest else 0
        return math.ceil(rows / self.rows) * (full * panel(self.vectors) + ragged)

    def panel_count(self, columns: Size) -> Size:
        return sizes.ceil_divide(columns, self.width)

    def panels(self, columns: Size, first: Size, stop: Size) -> Iterator[tuple[Size, list[Lanes]]]:
        """Loops over a range of panels, and gives the lanes of each one's vectors."""
        full = columns // self.width
        for panel in loop(first, sizes.minimum(stop, full)):
            yield panel, panel_lanes(self.width, self.vectors, self.lanes)
        if (rest := columns % self.width) != 0:
            for _ in when(stop > full):
                yield full, panel_lanes(rest, self.vectors, self.lanes)


def multiply(
    sums: list[Vector],
    rows: Sequence[Pointer],
    weights: Weights,
    read: Reader,
    depth: Size,
    *,
    row_step: Size,
    prefetch: Callable[[Size], None],
) -> list[Vector]:
    """Adds `depth` outer products to the sums, which are listed row by row."""
    span, lanes = weights.span, sums[0].lanes

    def advance(step: Size, sums: list[Vector]) -> list[Vector]:
        prefetch(step * span)
        for n, columns in enumerate(read(step * span)):
            remaining, sums = iter(sums), []
            for row in rows:
                factor = (row + (step * span + n) * row_step).broadcast(lanes)
                sums += [weights.multiply_add(factor, each, next(remaining)) for each in columns]
        return sums

    # Too few sums would wait for each other, so even and odd steps get their own.
    count, ways, steps = len(sums), min(_SUMS_IN_FLIGHT // len(sums), 4), depth // span
    if ways < 2 or symbolic.bounds(steps)[1] < 4 * ways:
        return accumulate(0, steps, advance, sums)

    def advance_all(k: Size, all_: list[Vector]) -> list[Vector]:
        return [x for n in range(ways) for x in advance(k + n, all_[n * count : (n + 1) * count])]

    zeros = [lanes.splat(0, weights.sum_dtype)] * (count * (ways - 1))
    parts = accumulate(0, steps // ways * ways, advance_all, sums + zeros, ways)
    totals = [sum(parts[count + n :: count], parts[n]) for n in range(count)]
    return accumulate(steps // ways * ways, steps, advance, totals)
