"""`tf-tensor-arrays-to-lists`: TF1's `TensorArray` becomes a tensor list."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf import regions
from tf2iree.dialects.tf.expressions import Expr, constant, tf, unranked, values
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    expect,
    pattern,
)
from tf2iree.mlir import ops

_USERS = [
    f"tf.TensorArray{name}V3"
    for name in ("Read", "Write", "Gather", "Scatter", "Size", "Concat", "Split", "Close")
]


@pattern("tf.TensorArrayV3")
def array_to_list(array: ir.Operation, rewriter: Rewriter) -> None:
    handle, flow = array.results
    users = rewriter.users(handle)
    expect(all(user.name in _USERS for user in users), "it has a gradient, or is handed on")
    declared = ops.attribute(array, "element_shape")
    shape = constant(-1 if declared is None else [-1 if n is None else n for n in declared])
    _retype(flow, _list_op("Reserve", array, shape, Expr(array.operands[0])).value)
    for user in users:
        with rewriter.before(user):
            results = _convert(user, array, shape)
        for old, new in zip(user.results, results, strict=True):
            _retype(old, new)
        rewriter.erase(user)
    rewriter.erase(array)


def _convert(op: ir.Operation, array: ir.Operation, shape: Expr) -> list[ir.Value]:
    if op.name == "tf.TensorArrayCloseV3":
        return []
    _, *operands, list_ = map(Expr, op.operands)
    dtype = op.results[0].type.element_type
    match op.name.removeprefix("tf.TensorArray").removesuffix("V3"):
        case "Read":
            result = tf("TensorListGetItem", list_, *operands, shape, dtype=dtype)
        case "Gather":
            result = tf("TensorListGather", list_, *operands, shape, dtype=dtype)
        case "Size":
            result = tf("TensorListLength", list_, dtype=dtype)
        case "Write":
            growth = {"resize_if_index_out_of_bounds": ops.attribute(array, "dynamic_size", False)}
            result = _list_op("SetItem", array, list_, *operands, **growth)
        case "Scatter":
            result = _list_op("ScatterIntoExistingList", array, list_, *reversed(operands))
        case "Split":
            result = _list_op("Split", array, operands[0], shape, operands[1])
        case _:
            inputs = values([list_, shape, constant([], np.int64)])
            results = [unranked(dtype), unranked(np.int64)]
            return list(ops.create("tf.TensorListConcatV2", inputs, results).results)
    return [result.value]


def _list_op(name: str, array: ir.Operation, *operands: Expr, **attributes: bool) -> Expr:
    variant, dtype = ir.Type.parse("!tf_type.variant"), array.attributes["dtype"]
    return tf(f"TensorList{name}", *operands, dtype=variant, element_dtype=dtype, **attributes)


def _retype(old: ir.Value, new: ir.Value) -> None:
    """Replaces a value. Where a list takes over from a flow, loops and branches follow suit."""
    old.replace_all_uses_with(new)
    unvisited = [new] if old.type.element_type != new.type.element_type else []
    while unvisited:
        for use in list(unvisited.pop().uses):
            user, position = use.owner.operation, use.operand_number
            owner = user.parent if user.name == "tf.Yield" else user
            if user.name in ("tf.Yield", regions.LOOP):
                arguments = [each.arguments for each in ops.blocks(owner) if each.arguments]
                for value in (each[position] for each in (owner.results, *arguments)):
                    if value.type != new.type:
                        value.set_type(new.type)
                        unvisited.append(value)


@register_pass
class TensorArraysToLists(RewritePass):
    """Turns a `tf.TensorArrayV3` and its users into `tf.TensorList*` ops.

    A `TensorArray` is a resource, and a scalar "flow" that orders its users. The flow already goes
    wherever a list would, through loops and branches, so it becomes the list. An array that has a
    gradient is left alone.
    """

    name = "tf-tensor-arrays-to-lists"
    stage = "simplify"
    patterns = (array_to_list,)
