"""Diagonals and bands of matrices."""

from __future__ import annotations

from dataclasses import dataclass

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Shape, Size, sizes
from tf2iree.passes.lower.registry import rule

_MAIN, _OPEN = xp.constant(0), xp.constant(-1)
_PACKED_LEFT = "LEFT_LEFT"


@dataclass(frozen=True)
class _Band:
    """The diagonals from `lowest` to `highest`, packed into rows with the highest first."""

    lowest: Size
    highest: Size
    align: str
    """Where a short diagonal lies in its row: first for those above the main one, then below."""

    @classmethod
    def of(cls, k: Array, align: str) -> _Band:
        offsets = k.as_sizes()
        if len(offsets) not in (1, 2):
            xp.refuse("k must hold one or two offsets")
        if offsets[0] != offsets[-1]:  # If they were equal at run time, the rank would be another.
            xp.require(offsets[0] < offsets[-1], "the offsets of a band must increase")
        return cls(offsets[0], offsets[-1], align)

    @property
    def count(self) -> Shape:
        """The axis that lists the diagonals, which a single one does not have."""
        return () if self.lowest == self.highest else (self.highest - self.lowest + 1,)

    def longest(self, rows: Size, columns: Size) -> Size:
        for offset in (self.lowest, self.highest):
            is_inside = ((offset > -rows) & (offset < columns)) | sizes.equal(offset, 0)
            xp.require(is_inside, "a diagonal lies outside its matrix")
        return sizes.minimum(
            rows + sizes.minimum(self.highest, 0), columns - sizes.maximum(self.lowest, 0)
        )

    def indent(self, offset: Array, rows: Size, columns: Size, longest: Size) -> Operand:
        """In a kernel, the padding ahead of a diagonal."""
        if not self.count or self.align == _PACKED_LEFT:
            return 0
        spare = longest - xp.minimum(rows + xp.minimum(offset, 0), columns - xp.maximum(offset, 0))
        above, below = (spare if side == "RIGHT" else 0 for side in self.align.split("_"))
        return xp.where(offset >= 0, above, below)

    def written_over(self, x: Array, diagonals: Array) -> Array:
        *batch, rows, columns = x.shape
        longest = self.longest(rows, columns)
        diagonals = xp.with_shape(diagonals, [*batch, *self.count, longest])

        def element(*at: Array) -> Array:
            offset = at[-1] - at[-2]
            place = xp.minimum(*at[-2:]) + self.indent(offset, rows, columns, longest)
            which = [xp.clamp_index(self.highest - offset, count) for count in self.count]
            packed = diagonals[(*at[:-2], *which, xp.clamp_index(place, longest))]
            return xp.where((offset >= self.lowest) & (offset <= self.highest), packed, x[at])

        return xp.tabulate(x.shape, element)


@rule("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def matrix_diag(
    diagonals: Array,
    k: Array = _MAIN,
    num_rows: Array = _OPEN,
    num_cols: Array = _OPEN,
    padding: Operand = 0,
    *,
    align: str = _PACKED_LEFT,
) -> Array:
    band, rows, columns = _Band.of(k, align), num_rows.as_size(), num_cols.as_size()
    xp.require((rows >= -1) & (columns >= -1), "a size is negative")
    fewest_rows = diagonals.shape[-1] - sizes.minimum(band.highest, 0)
    fewest_columns = diagonals.shape[-1] + sizes.maximum(band.lowest, 0)
    is_square, side = (rows < 0) & (columns < 0), sizes.maximum(fewest_rows, fewest_columns)
    rows, columns = (
        sizes.where(is_square, side, sizes.where(given < 0, fewest, given))
        for given, fewest in ((rows, fewest_rows), (columns, fewest_columns))
    )
    batch = diagonals.shape[: -1 - len(band.count)]
    return band.written_over(xp.full([*batch, rows, columns], padding, diagonals.dtype), diagonals)


@rule("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def matrix_set_diag(
    x: Array, diagonals: Array, k: Array = _MAIN, *, align: str = _PACKED_LEFT
) -> Array:
    return _Band.of(k, align).written_over(x, diagonals)


@rule("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def matrix_diag_part(
    x: Array, k: Array = _MAIN, padding: Operand = 0, *, align: str = _PACKED_LEFT
) -> Array:
    band, (*batch, rows, columns) = _Band.of(k, align), x.shape
    longest = band.longest(rows, columns)

    def element(*at: Array) -> Array:
        offset = band.highest - (at[-2] if band.count else _MAIN)
        place = at[-1] - band.indent(offset, rows, columns, longest)
        row, column = place - xp.minimum(offset, 0), place + xp.maximum(offset, 0)
        found = x[(*at[: len(batch)], xp.clamp_index(row, rows), xp.clamp_index(column, columns))]
        return xp.where((place >= 0) & (row < rows) & (column < columns), found, padding)

    return xp.tabulate([*batch, *band.count, longest], element)


@rule("Diag")
def diag(x: Array) -> Array:
    return matrix_diag(x.reshape(x.size)).reshape(*x.shape, *x.shape)


@rule("DiagPart")
def diag_part(x: Array) -> Array:
    shape = xp.same_shape(x.shape[: x.ndim // 2], x.shape[x.ndim // 2 :])
    return xp.tabulate(shape, lambda *at: x[(*at, *at)])


@rule("MatrixBandPart")
def band_part(x: Array, num_lower: Array, num_upper: Array) -> Array:
    (rows, columns), below, above = x.shape[-2:], num_lower.as_size(), num_upper.as_size()
    fits = (below <= rows) & (above <= columns)
    xp.require(fits | sizes.equal(x.size, 0), "a band is wider than its matrix")
    # Past that check, TensorFlow reads only their lower 32 bits.
    below, above = (each.astype("int32").as_size() for each in (num_lower, num_upper))
    below, above = sizes.where(below < 0, rows, below), sizes.where(above < 0, columns, above)
    is_inside = xp.elementwise(
        lambda row, column: (row - column <= below) & (column - row <= above)
    )
    return xp.where(is_inside(xp.arange(rows, "int32")[:, None], xp.arange(columns, "int32")), x, 0)
