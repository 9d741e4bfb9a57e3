"""Tensors that a model computes once, as it loads, so that its file need not hold them."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from iree.compiler import ir

from tf2iree.arrays import scopes
from tf2iree.arrays.array import Array
from tf2iree.arrays.values import emit_return, from_value, to_value
from tf2iree.mlir import exports, global_ops, ops, tensor_ops

CONTENT_KEY = "tf2iree.content_key"
"""It is no part of the global's name, so that new weights give the same artifact around them."""


def computed_at_load(key: str, compute: Callable[[], Array]) -> Array:
    """Gives what `compute` makes of constants, which has known sizes. Equal keys share it."""
    function = ir.InsertionPoint.current.block.owner.operation
    while function.parent.name != "builtin.module":
        function = function.parent
    defined = [op for op in ops.block_ops(function.block) if CONTENT_KEY in op.attributes]
    holder = next((op for op in defined if op.attributes[CONTENT_KEY].value == key), None)
    if holder is None:
        name = _unused_name(ir.SymbolTable(function.parent))
        with ir.InsertionPoint.at_block_begin(function.block):
            _define(name, compute)
        holder = ir.SymbolTable(function.parent)[name].operation
        holder.attributes[CONTENT_KEY] = ir.StringAttr.get(key)
    with ir.InsertionPoint.at_block_begin(ops.body(function)):
        return from_value(global_ops.load(ops.symbol_name(holder), holder.attributes["type"].value))


def _unused_name(symbols: ir.SymbolTable) -> str:
    """A tensor that is still being defined, and needs this one, has only its function so far."""
    names = (f"loaded_{number}" for number in itertools.count())
    return next(each for each in names if each not in symbols and f"compute_{each}" not in symbols)


def _define(name: str, compute: Callable[[], Array]) -> None:
    # IREE would evaluate an initializer as it compiles, and store the result, unless it has a call.
    never = ir.Attribute.parse("#util.inline.never")
    attributes = {"sym_visibility": "private", "inlining_policy": never}
    function = exports.create_function(f"compute_{name}", [], [], attributes)
    with scopes.building(ir.InsertionPoint(ops.body(function))):
        emit_return(function, [value := to_value(compute())])
        _hide_constants(function)
    global_ops.declare(name, value.type, None)
    with global_ops.initializer():
        callee = ir.FlatSymbolRefAttr.get(ops.symbol_name(function))
        global_ops.store(name, ops.create("func.call", [], [value.type], callee=callee).result)


def _hide_constants(function: ir.Operation) -> None:
    """Keeps IREE from folding the function's ops."""
    for op in ops.block_ops(ops.body(function)):
        if op.name == "arith.constant" and isinstance(op.result.type, ir.ShapedType):
            tensor_ops.hide_constant(op)
