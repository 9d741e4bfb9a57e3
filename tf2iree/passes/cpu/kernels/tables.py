"""Lets an embedding look its rows up in the packed weights of the layer that shares its table.

A language model's largest tensor would otherwise be stored twice.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.dialects.nn.codes import Codes, float_of_bfloat16_bits, nibble
from tf2iree.dialects.nn.lookups import read_instead, tables_of
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.passes.cpu.kernels.packing import PackedMatrices, Packer, Table


@pattern("linalg.generic", where=tables_of)
def look_up_in_panels(op: ir.Operation, rewriter: Rewriter, packer: Packer) -> None:
    found = {}
    for table in tables_of(op):
        codes = Codes.of(table)
        if codes is not None and len(codes.shape) == 2:
            found[table] = packer.find(codes.transpose(1, 0).reshape(1, *codes.shape[::-1]))
    expect(any(found.values()), "no product shares its table")
    for table, packed in found.items():
        if packed is not None:
            read_instead(op, table, _reader(packed))


def _reader(packed: PackedMatrices) -> Callable[[Array, Array], Array]:
    """Gives what reads a weight inside a loop nest, by its column and its row."""
    cells, depth = packed.cells, packed.codes.shape[1]
    arrays = {each: each.array() for each in (cells, packed.zero_points, packed.scales) if each}

    def weight(column: Array, row: Array) -> Array:
        def of_group(table: Table) -> Array:
            group = row // (depth // table.panels.depth)
            return _widened(arrays[table][_place(table, group, column)])

        place = _place(cells, row // (packed.span * cells.elements), column)
        cell = arrays[cells][place + row % cells.elements]
        code = _widened(nibble(cell, row & 1) if packed.span == 2 else cell)
        if packed.zero_points:
            code -= of_group(packed.zero_points)
        return code * of_group(packed.scales) if packed.scales else code

    return weight


def _place(table: Table, row: Array, column: Array) -> Array:
    """`Panels.place`, on the indices of a loop nest."""
    panels = table.panels
    first = column // panels.width * panels.width
    is_last = first + panels.width > panels.columns
    offset = xp.where(is_last, row * panels.last_width, row * panels.width)
    return (first * panels.depth + offset + column - first) * table.elements


def _widened(cell: Array) -> Array:
    return float_of_bfloat16_bits(cell) if cell.dtype == np.int16 else cell.astype(np.float32)
