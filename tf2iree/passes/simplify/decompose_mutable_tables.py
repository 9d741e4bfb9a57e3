"""`tf-decompose-mutable-tables`: the ops on a mutable table become reads and assigns."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf import handles, saved_model
from tf2iree.dialects.tf.expressions import Expr, constant, tf, unranked, values
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import Rewriter, expect, expect_producer, pattern
from tf2iree.mlir import ops

_OPS = ("Find", "Size", "Export", "Insert", "Remove", "Import")


@pattern(*(f"tf.LookupTable{each}V2" for each in _OPS))
def decompose_table_op(op: ir.Operation, rewriter: Rewriter) -> None:
    table = expect_producer(op.operands[0], saved_model.MUTABLE_TABLE)
    kind = op.name.removeprefix("tf.LookupTable").removesuffix("V2")
    keys, items = map(handles.read, table.operands)
    operands = [Expr(each) for each in op.operands][1:]
    results = []
    if kind == "Find":
        results = [tf("_TableFind", keys, items, *operands, dtype=items.element_type)]
    elif kind == "Size":
        results = [keys.size.astype(np.int64)]
    elif kind == "Export":
        results = [keys, items]
    else:
        if kind == "Import":
            keys, items = (each.take(constant([])) for each in (keys, items))
        name = "tf._TableRemove" if kind == "Remove" else "tf._TableInsert"
        types = [unranked(each.element_type) for each in (keys, items)]
        changed = ops.create(name, values([keys, items, *operands]), types)
        for handle, value in zip(table.operands, changed.results, strict=True):
            handles.assign(handle, Expr(value))
    rewriter.replace(op, values(results))


@pattern(saved_model.MUTABLE_TABLE)
def drop_unused_table(table: ir.Operation, rewriter: Rewriter) -> None:
    expect(not rewriter.users(table.result), "it is still used")
    rewriter.erase(table)


@register_pass
class DecomposeMutableTables(RewritePass):
    """Turns the ops on a mutable table into ops on two variables, of its keys and of its values.

    The reader joins their handles in a `tf._MutableTable`. A table that no function changes is
    then folded like any other variable, and costs what a static one does.
    """

    name = "tf-decompose-mutable-tables"
    stage = "simplify"
    patterns = (decompose_table_op, drop_unused_table)
