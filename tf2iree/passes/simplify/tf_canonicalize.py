"""`tf-canonicalize`: the least `tf` IR that does the same."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Hashable

from iree.compiler import ir

from tf2iree.dialects.tf import regions
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    constant_value,
    expect,
    expect_producer,
    pattern,
    set_attribute,
)
from tf2iree.ir.analysis import effects
from tf2iree.mlir import ops, types
from tf2iree.passes.simplify import control_flow


@pattern(*effects.FORWARDING, "tf.Cast")
def forward_operand(op: ir.Operation, rewriter: Rewriter) -> None:
    expect(op.name != "tf.Cast" or _keeps_dtype(op), "it changes the dtype")
    rewriter.replace(op, list(op.operands)[: len(op.results)])


def _keeps_dtype(cast: ir.Operation) -> bool:
    source, target = cast.operands[0].type, cast.result.type
    is_handle = types.is_resource(source) or types.is_variant(source)
    return is_handle or source.element_type == target.element_type


@pattern("tf.NoOp", "tf.PrintV2", "tf.DisableCopyOnRead", "tf.ControlTrigger")
def drop_no_op(op: ir.Operation, rewriter: Rewriter) -> None:
    rewriter.erase(op)


@pattern("tf.Assert")
def simplify_assert(op: ir.Operation, rewriter: Rewriter) -> None:
    condition, *data = op.operands
    if (known := constant_value(condition)) is None or not known.all():
        constants = [value for value in data if ops.is_result_of(value, "tf.Const")]
        texts = [value for value in constants if types.is_string(value.type)]
        expect(len(texts) < len(data), "it may fail, and shows only constant strings")
        ops.recreate(op, [condition, *texts])
    rewriter.erase(op)


@pattern("tf.Sum")
def keep_gradient_rank(op: ir.Operation, rewriter: Rewriter) -> None:
    expect_producer(op.operands[1], "tf.BroadcastGradientArgs", otherwise="it undoes no broadcast")
    expect(not ops.attribute(op, "keep_dims"), "it keeps its axes already")
    users = rewriter.users(op.result)
    is_reshaped = all(each.name == "tf.Reshape" and each.operands[1] != op.result for each in users)
    expect(is_reshaped, "it is not only reshaped")
    set_attribute(op, "keep_dims", True)
    op.result.set_type(types.tensor_type(None, op.result.type.element_type))


@pattern("func.func")
def merge_equal_ops(function: ir.Operation, rewriter: Rewriter) -> None:
    merged = sum(_merge_in(block, ChainMap(), rewriter) for block in ops.blocks(function))
    expect(merged, "it has no two equal ops")


def _merge_in(block: ir.Block, seen: ChainMap[Hashable, ir.Operation], rewriter: Rewriter) -> int:
    """Gives how many ops gave way to an equal one ahead of them."""
    merged = 0
    for op in ops.block_ops(block)[:-1]:
        name = op.name
        if name in regions.CONTROL_FLOW:
            merged += sum(_merge_in(each, seen.new_child(), rewriter) for each in ops.blocks(op))
        elif name.startswith("tf.") and _may_have_a_twin(op) and _is_mergeable(op, rewriter):
            first = seen.setdefault((effects.computation(op), tuple(op.operands)), op)
            if first is not op:
                rewriter.replace(op, first.results)
                merged += 1
    return merged


def _may_have_a_twin(op: ir.Operation) -> bool:
    """A quick test that spares most ops the slow ones: a twin would use the same operands."""
    return all(len(list(itertools.islice(each.uses, 2))) > 1 for each in op.operands)


def _is_mergeable(op: ir.Operation, rewriter: Rewriter) -> bool:
    return rewriter.is_original(op) and effects.is_pure(op)


@register_pass
class TfCanonicalize(RewritePass):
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
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        patterns = [
            forward_operand,
            drop_no_op,
            simplify_assert,
            keep_gradient_rank,
            control_flow.take_constant_branch,
            control_flow.forward_common_results,
            control_flow.drop_unused_results,
            control_flow.forward_invariants,
            control_flow.drop_unused_carried_values,
            merge_equal_ops,
        ]
        apply_patterns(module, patterns, backwards=True)  # So a function comes after its ops.
