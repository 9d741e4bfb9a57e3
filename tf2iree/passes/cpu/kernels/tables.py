"""Lets an embedding look its rows up in the packed weights of the layer that shares its table.

A language model's largest tensor would otherwise be stored twice.
"""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.ir import Rewriter
from tf2iree.mlir import ops


def look_up_in_panels(table: ir.Value, panels: ir.Value, rewriter: Rewriter) -> None:
    """Makes the lookups in a table read its packed form.

    `table` is columns by depth, and `panels` its transpose as `Tile.pack` leaves it.
    """
    home = ops.producer(panels)
    reads = [op for op in rewriter.users(table) if op.name == "tensor.extract"]
    if home is None or any(op.parent.block != home.block for op in reads):
        return
    for read in reads:
        _, column, depth = read.operands
        with ir.InsertionPoint(read):
            width = ops.integer(panels.type.shape[-1])
            panel, lane = (
                ops.create(name, [column, width], [width.type]).result
                for name in ("arith.divui", "arith.remui")
            )
            operands = [panels, ops.integer(0), panel, depth, lane]
            copy = ops.recreate(read, operands)
        ops.replace(read, [copy.result])
