"""`tf-decompose-variable-ops`: every op on a variable becomes reads, plain ops and assigns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial

from iree.compiler import ir

from tf2iree.dialects.tf.expressions import Expr, check, concat, constant, for_loop, tf
from tf2iree.dialects.tf.handles import assign, read
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    expect,
    pattern,
)
from tf2iree.mlir import ops, types
from tf2iree.passes.simplify import optimizer_formulas

Decomposition = Callable[[ir.Operation], Expr | None]
"""Writes what replaces an op, and gives its result if it has one."""


def _holds_data(op: ir.Operation) -> bool:
    if op.name == "tf.VariableShape":
        return types.resource_content(op.operands[0].type) is not None
    values = [each for each in (*op.operands, *op.results) if not types.is_resource(each.type)]
    return all(types.holds_data(each.type) for each in values)


def _update(name: str, op: ir.Operation) -> None:
    """Decomposes an op whose plain form `name` takes the variable's value and the same operands."""
    handle, *operands = op.operands
    shared = [key for key in op.attributes if key.endswith(("mask", "policy"))]
    attributes = {key: op.attributes[key] for key in shared}
    value = read(handle, operands[-1].type.element_type)
    assign(handle, tf(name, value, *map(Expr, operands), **attributes))


def _subtract(op: ir.Operation) -> None:
    """Decomposes `AssignSubVariableOp`.

    `AddN` refuses shapes that differ, as the op does; `Sub` would broadcast them.
    """
    amount = Expr(op.operands[1])
    assign(op.operands[0], tf("AddN", read(op.operands[0], amount.dtype), -amount))


def _gather(op: ir.Operation) -> Expr:
    value = read(op.operands[0], op.result.type.element_type)
    return value.take(Expr(op.operands[1]), ops.attribute(op, "batch_dims", 0))


def _gather_nd(op: ir.Operation) -> Expr:
    return tf("GatherNd", read(op.operands[0], op.result.type.element_type), Expr(op.operands[1]))


def _shape(op: ir.Operation) -> Expr:
    return tf("Shape", read(op.operands[0]), dtype=op.result.type.element_type)


def _count_up_to(op: ir.Operation) -> Expr:
    count = read(op.operands[0], op.result.type.element_type)
    check(count < constant(ops.attribute(op, "limit"), count.dtype), "the count reached its limit")
    assign(op.operands[0], count + 1)
    return count


def _scatter(kind: str, op: ir.Operation) -> None:
    handle, indices, updates = op.operands[0], Expr(op.operands[1]), Expr(op.operands[2])
    value = read(handle, updates.element_type)
    if not types.shape_of(updates.value.type):  # One scalar may stand for all the updates.
        updates = tf("BroadcastTo", updates, concat(indices.shape, value.shape[1:]))
    updates = updates.reshape(concat(indices.size.reshape([1]), value.shape[1:]))
    if kind in ("Mul", "Div"):
        (value,) = _row_by_row(
            [value], indices.reshape([-1]), updates, lambda rows, by: [tf(kind, rows[0], by)]
        )
    else:
        value = tf(f"TensorScatter{kind}", value, indices.reshape([-1, 1]), updates)
    assign(handle, value)


def _apply(formula: optimizer_formulas.Formula, op: ir.Operation) -> None:
    parameters = inspect.signature(formula).parameters
    options = {name: ops.attribute(op, name) for name in parameters if name in op.attributes}
    handles = [each for each in op.operands if types.is_resource(each.type)]
    others = [Expr(each) for each in op.operands][len(handles) :]
    at = list(parameters).index("grad") - len(handles)
    slots = [read(handle, others[at].dtype) for handle in handles]
    if "Sparse" in op.name:
        before, (grad, indices), after = others[:at], others[at : at + 2], others[at + 2 :]
        updated = _row_by_row(
            slots, indices, grad, lambda rows, g: formula(*rows, *before, g, *after, **options)
        )
    else:
        updated = list(formula(*slots, *others, **options))
    for handle, value in zip(handles, updated, strict=True):
        assign(handle, value)


def _row_by_row(
    wholes: Sequence[Expr],
    indices: Expr,
    updates: Expr,
    update: Callable[[list[Expr], Expr], Sequence[Expr]],
) -> list[Expr]:
    """Updates the indexed rows of each whole. A row that is named twice is updated twice."""

    def at_once(wholes: Sequence[Expr], indices: Expr, updates: Expr) -> list[Expr]:
        rows = update([whole.take(indices) for whole in wholes], updates)
        return [
            tf("TensorScatterUpdate", whole, indices.reshape([-1, 1]), row)
            for whole, row in zip(wholes, rows, strict=True)
        ]

    def one(position: Expr, wholes: list[Expr]) -> list[Expr]:
        position = position.reshape([1])
        return at_once(wholes, indices.take(position), updates.take(position))

    if (
        ops.is_result_of(indices.value, "tf.Unique")
        and indices.value == indices.value.owner.results[0]
    ):
        return at_once(wholes, indices, updates)
    return for_loop(indices.size, wholes, one)


_COMBINERS = ("Update", "Add", "Sub", "Min", "Max")
_DECOMPOSITIONS: dict[str, Decomposition] = {
    "tf.AssignAddVariableOp": partial(_update, "AddN"),
    "tf.AssignSubVariableOp": _subtract,
    "tf.ResourceStridedSliceAssign": partial(_update, "TensorStridedSliceUpdate"),
    "tf.ResourceGather": _gather,
    "tf.ResourceGatherNd": _gather_nd,
    "tf.ResourceCountUpTo": _count_up_to,
    "tf.VariableShape": _shape,
    "tf.VarIsInitializedOp": lambda op: constant(True, bool),
    **{f"tf.ResourceScatterNd{k}": partial(_update, f"TensorScatter{k}") for k in _COMBINERS},
    **{f"tf.ResourceScatter{k}": partial(_scatter, k) for k in (*_COMBINERS, "Mul", "Div")},
    **{
        f"tf.Resource{form}{name}": partial(_apply, formula)
        for name, formula in optimizer_formulas.FORMULAS.items()
        for form in ("Apply", "SparseApply")
    },
}


@pattern(*_DECOMPOSITIONS)
def decompose(op: ir.Operation, rewriter: Rewriter) -> None:
    expect(_holds_data(op), "its variable holds neither numbers nor strings")
    result = _DECOMPOSITIONS[op.name](op)
    rewriter.replace(op, [result.value] if result else [])


@register_pass
class DecomposeVariableOps(RewritePass):
    """Reduces the ops on variables to `tf.ReadVariableOp` and `tf.AssignVariableOp`.

        "tf.AssignAddVariableOp"(%v, %x)

    becomes

        %0 = "tf.ReadVariableOp"(%v)
        %1 = "tf.AddN"(%0, %x)
        "tf.AssignVariableOp"(%v, %1)

    It does the same for gathers, scatters, slice assignments and the optimisers' dense and sparse
    updates. A sparse update whose indices may repeat is applied row by row, as TensorFlow does.
    """

    name = "tf-decompose-variable-ops"
    stage = "simplify"
    patterns = (decompose,)
