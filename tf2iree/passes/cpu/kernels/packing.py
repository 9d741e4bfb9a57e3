"""Packs each constant weight once, in a layout that serves all its uses."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.arrays.at_load import computed_at_load
from tf2iree.dialects.nn.codes import Codes, paired
from tf2iree.passes.cpu.kernels.activations import Activations
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.isa import Dot, Isa
from tf2iree.passes.cpu.kernels.operands import RowAt
from tf2iree.passes.cpu.kernels.panels import Panels
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.weights import Cells, Dotted, Packed

_LEAST_GROUP = 16
"""Smaller groups of rows would have nearly as many scales as weights."""
_LEAST_SHARED = 2048
"""Fewer cells take no more room than the code that would pack them."""


@dataclass(frozen=True, eq=False)
class Table:
    """Matrices in panels."""

    cells: NDArray[Any]
    """`[matrices, depth, columns]`, or with one more axis. A `bfloat16` is its bits."""
    panels: Panels
    is_packed_at_load: bool

    @classmethod
    def of(cls, cells: NDArray[Any], width: int, lanes: int, *, at_load: bool) -> Table:
        bits = cells.view(np.int16) if cells.dtype.name == "bfloat16" else cells
        panels = Panels(cells.shape[1], cells.shape[2], width, lanes)
        return cls(bits, panels, at_load and cells.size >= _LEAST_SHARED)

    @property
    def elements(self) -> int:
        """In a cell."""
        return math.prod(self.cells.shape[3:])

    def array(self) -> Array:
        if self.is_packed_at_load:
            return computed_at_load(self._key, lambda: self.panels.emit_packing(self.cells))
        return xp.constant(self._packed)

    def bind(self, kernel: Kernel, matrix: Size) -> Cells:
        with kernel.on_host():
            array = self.array()
        first = kernel.input(array) + matrix * self.panels.size * self.elements
        return Cells(first, self.panels, self.elements)

    @functools.cached_property
    def _packed(self) -> NDArray[Any]:
        return self.panels.pack(self.cells)

    @functools.cached_property
    def _key(self) -> str:
        return f"{Codes.unscaled(self.cells).digest()}_panels_{self.panels.width}"


@dataclass(frozen=True, eq=False)
class PackedMatrices:
    codes: Codes
    """`[matrices, depth, columns]`, as they were."""
    dot: Dot | None
    span: int
    cells: Table
    scales: Table | None
    zero_points: Table | None
    totals: Table | None

    def bind(
        self,
        kernel: Kernel,
        matrix: Size = 0,
        activations: Activations | None = None,
        range_of: RowAt = lambda row: row,
    ) -> Packed:
        """One matrix, for a kernel. `range_of` numbers the range of a row of activations."""
        scales, zero_points, totals = (
            each.bind(kernel, matrix) if each else None
            for each in (self.scales, self.zero_points, self.totals)
        )
        cells = self.cells.bind(kernel, matrix)
        if self.dot is None or activations is None:
            return Packed(cells, self.span, scales, zero_points)
        return Dotted(
            cells,
            scales=scales,
            dot=self.dot,
            totals=totals,
            range_at=lambda row: activations.range_at(kernel, range_of(row)),
        )


@dataclass
class Packer:
    """Remembers the weights of a module. The first use of each decides how wide its panels are."""

    isa: Isa
    packs_at_load: bool = False
    _packed: dict[str, list[PackedMatrices]] = field(default_factory=dict)

    def tile_for(
        self,
        codes: Codes | None,
        rows: Size,
        columns: Size,
        dot: Dot | None = None,
        *,
        has_even_rows: bool = True,
    ) -> Tile:
        """The fastest tile that can read `[matrices, depth, columns]`, or weights that vary."""
        if codes is None:
            return Tile.choose(self.isa, rows, columns, has_even_rows=has_even_rows)
        isa = replace(self.isa, registers=self.isa.registers - _temporaries(codes, dot))
        earlier = self._earlier(codes, dot)
        panel = earlier.cells.panels.width // isa.lanes if earlier else None
        return Tile.choose(isa, rows, columns, has_even_rows=has_even_rows, panel=panel)

    def pack(
        self,
        codes: Codes,
        tile: Tile,
        dot: Dot | None = None,
        *,
        run: int | None = None,
        stays_in_cache: bool = False,
    ) -> PackedMatrices:
        """Packs `[matrices, depth, columns]`, which a kernel reads `run` rows at a time.

        Weights that stay in the cache get panels as wide as the tile, since one stream from there
        is faster than several.
        """
        earlier = self._earlier(codes, dot)
        if earlier and tile.width % earlier.cells.panels.width == (run or 0) % earlier.span == 0:
            return earlier
        width = tile.width if stays_in_cache else self._panel_vectors(tile) * tile.lanes
        table = functools.partial(
            Table.of, width=width, lanes=tile.lanes, at_load=self.packs_at_load
        )
        packed = _pack(codes, dot, run or 0, table)
        self._packed.setdefault(codes.fingerprint, []).append(packed)
        return packed

    def find(self, codes: Codes) -> PackedMatrices | None:
        """Gives these matrices as some kernel has them."""
        candidates = self._packed.get(codes.fingerprint, ())
        return next((each for each in candidates if _are_equal(each.codes, codes)), None)

    def _earlier(self, codes: Codes, dot: Dot | None) -> PackedMatrices | None:
        candidates = (each for each in self._packed.get(codes.fingerprint, ()) if each.dot == dot)
        return next((each for each in candidates if _are_equal(each.codes, codes)), None)

    def _panel_vectors(self, tile: Tile) -> int:
        """A tile of few rows spans several panels, so that one of many rows can share them."""
        return tile.vectors if tile.vectors <= Tile.widest_panel(self.isa) else 2


def can_pack(codes: Codes) -> bool:
    """Whether a kernel can read `[matrices, depth, columns]` as they are stored."""
    rows, _, _ = codes.by_group()
    return rows >= min(_LEAST_GROUP, codes.shape[1])


def can_dot(codes: Codes, activations: Activations) -> bool:
    """Whether the codes of both operands can be multiplied, with sums that cannot overflow."""
    if activations.dot.codes == "bfloat16":
        return codes.values.dtype.name == "bfloat16" and not codes.is_scaled
    if codes.values.dtype != np.int8 or codes.bits or codes.zero_points.any():
        return False
    if activations.dot.saturates and not codes.pairs_fit(1):
        return False
    depth = codes.shape[1]
    return codes.by_group()[0] == depth and depth * 128 * activations.steps < 2**31


def _temporaries(codes: Codes, dot: Dot | None) -> int:
    """The registers that a step needs between a load and a sum."""
    if dot is not None:
        return 2 if dot.saturates else int(dot.codes == "int16")
    return 3 if codes.bits else int(not codes.is_plain)


def _pack(
    codes: Codes, dot: Dot | None, run: int, table: Callable[[NDArray[Any]], Table]
) -> PackedMatrices:
    (count, depth, columns), cells, span = codes.shape, codes.values, 1
    group, scales, zero_points = codes.by_group()
    totals = None
    if dot is not None:
        if dot.codes in ("int8", "uint8"):
            totals = table(cells.sum(1, np.int32, keepdims=True))
        cells = cells.reshape(count, depth // dot.group, dot.group, columns).swapaxes(2, 3)
    elif codes.bits and group % 2 == run % 2 == 0:
        cells, span = paired(cells[:, ::2], cells[:, 1::2]), 2
    is_shifted = zero_points.any()
    return PackedMatrices(
        codes,
        dot,
        span,
        table(cells),
        table(scales) if codes.is_scaled or is_shifted else None,
        table(zero_points) if is_shifted else None,
        totals,
    )


def _are_equal(a: Codes, b: Codes) -> bool:
    def same(x: NDArray[Any], y: NDArray[Any]) -> bool:
        bits = f"u{x.dtype.itemsize}"
        is_alike = (x.dtype, x.shape) == (y.dtype, y.shape)
        is_shared = is_alike and (x.ctypes.data, x.strides) == (y.ctypes.data, y.strides)
        return is_shared or (is_alike and np.array_equal(x.view(bits), y.view(bits)))

    pairs = (a.values, b.values), (a.scales, b.scales), (a.zero_points, b.zero_points)
    return a.bits == b.bits and all(same(*pair) for pair in pairs)
