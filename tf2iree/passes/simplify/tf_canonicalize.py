"""`tf-canonicalize`: the least `tf` IR that does the same."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf import effects, functions, regions
from tf2iree.dialects.tf.expressions import constant_value
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops, types
from tf2iree.passes.simplify import control_flow

_DROPPED = ("tf.NoOp", "tf.PrintV2", "tf.DisableCopyOnRead", "tf.ControlTrigger")


@register_pass
@dataclass(frozen=True)
class TfCanonicalize(Pass):
    """Removes what does no work from `tf` IR, until nothing more changes.

    - `Identity`, `StopGradient`, `PlaceholderWithDefault` and their like give way to their operand.
    - Dead ops, `NoOp` and prints go. An `Assert` keeps only the constant strings of its data.
    - Of two equal pure ops, the first stays.
    - The sum that undoes a broadcast keeps its axes if it is only reshaped, so its rank is known.
    - A branch on a constant gives way to the region that is taken.
    - A loop stops carrying what it never changes or nothing needs, so that weights and variables'
      handles are used directly within it.
    """

    name = "tf-canonicalize"

    def run(self, module: ir.Module) -> None:
        for function in functions.defined(module).values():
            for block in ops.blocks(function):
                while _simplify(block, ChainMap()) | control_flow.prune(block):
                    pass
        functions.match_types(module)


def _simplify(block: ir.Block, seen: ChainMap[Hashable, ir.Operation]) -> bool:
    """Says whether a branch or loop changed, after which more may."""
    changed = False
    for op in ops.block_ops(block)[:-1]:
        name = op.name
        if name in effects.FORWARDING or (name == "tf.Cast" and _keeps_dtype(op)):
            ops.replace(op, list(op.operands)[: len(op.results)])
        elif name in _DROPPED:
            op.erase()
        elif name == "tf.Assert":
            _simplify_assert(op)
        elif name == "tf.Sum" and _is_reshaped_gradient(op):
            op.attributes["keep_dims"] = ir.BoolAttr.get(True)
            op.result.set_type(types.tensor_type(None, op.result.type.element_type))
        elif name in regions.CONTROL_FLOW:
            for inner in ops.blocks(op):
                changed |= _simplify(inner, seen.new_child())
            if name == regions.LOOP:
                changed |= control_flow.forward_invariants(op)
            else:
                changed |= control_flow.fold_branches(op)
        elif effects.is_pure(op) and (first := seen.setdefault(_identity(op), op)) is not op:
            ops.replace(op, list(first.results))
    return changed


def _identity(op: ir.Operation) -> Hashable:
    return effects.computation(op), tuple(op.operands)


def _keeps_dtype(cast: ir.Operation) -> bool:
    source, target = cast.operands[0].type, cast.result.type
    is_handle = types.is_resource(source) or types.is_variant(source)
    return is_handle or source.element_type == target.element_type


def _is_reshaped_gradient(sum_: ir.Operation) -> bool:
    uses = ((use.owner.name, use.operand_number) for use in sum_.result.uses)
    is_gradient = ops.is_result_of(sum_.operands[1], "tf.BroadcastGradientArgs")
    return is_gradient and all(use == ("tf.Reshape", 0) for use in uses)


def _simplify_assert(op: ir.Operation) -> None:
    condition, *data = op.operands
    if (known := constant_value(condition)) is not None and known.all():
        op.erase()
        return
    constants = [value for value in data if ops.is_result_of(value, "tf.Const")]
    texts = [value for value in constants if types.is_string(value.type)]
    if len(texts) < len(data):
        regions.rebuild(op, [condition, *texts], [])
