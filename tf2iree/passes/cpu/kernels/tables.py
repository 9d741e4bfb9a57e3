"""Lets an embedding look its rows up in the packed weights of the layer that shares its table.

A language model's largest tensor would otherwise be stored twice.
"""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.dialects.nn.codes import Codes, nibble, widened_element
from tf2iree.dialects.nn.lookups import read_instead, tables_of
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.passes.cpu.kernels.packing import PackedMatrices, Packer, Table
from tf2iree.support.dtypes import dtype_named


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
            read_instead(op, table, lambda column, row, packed=packed: _weight(packed, row, column))


def _weight(packed: PackedMatrices, row: Array, column: Array) -> Array:
    cells, depth = packed.cells, packed.codes.shape[1]

    def of_group(table: Table) -> Array:
        return _widened(table, _place(table, row // (depth // table.panels.depth), column))

    if packed.span == 2:
        byte = xp.constant(cells.data)[_place(cells, row >> 1, column)]
        weight = nibble(byte, row & 1).astype(np.float32)
    elif cells.elements == 1:
        weight = _widened(cells, _place(cells, row, column))
    else:
        weight = _widened(
            cells, _place(cells, row // cells.elements, column) + row % cells.elements
        )
    if packed.zero_points:
        weight -= of_group(packed.zero_points)
    return weight * of_group(packed.scales) if packed.scales else weight


def _place(table: Table, row: Array, column: Array) -> Array:
    """`Panels.place`, on the indices of a loop nest."""
    panels = table.panels
    first = column // panels.width * panels.width
    is_last = first + panels.width > panels.columns
    offset = xp.where(is_last, row * panels.last_width, row * panels.width)
    return (first * panels.depth + offset + column - first) * table.elements


def _widened(table: Table, place: Array) -> Array:
    is_bfloat16 = table.data.dtype == np.int16
    return widened_element(
        table.data.view(dtype_named("bfloat16") if is_bfloat16 else table.data.dtype), (place,)
    )
