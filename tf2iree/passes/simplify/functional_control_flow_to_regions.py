"""`tf-functional-control-flow-to-regions`: branches and loops hold their calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf import regions
from tf2iree.dialects.tf.expressions import unranked
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    pattern,
)
from tf2iree.ir.analysis import effects
from tf2iree.mlir import exports, ops, types


@pattern(*effects.FUNCTIONAL_CONTROL_FLOW)
def to_regions(op: ir.Operation, rewriter: Rewriter, callees: Mapping[str, ir.Operation]) -> None:
    if op.name.endswith("While"):
        condition = callees[op.attributes["cond"].value]
        new = _loop(op, exports.function_type(condition).results)
    else:
        new = _branches(op)
    rewriter.replace(op, new.results)


def _branches(op: ir.Operation) -> ir.Operation:
    selector, *arguments = op.operands
    if op.name.endswith("If"):
        name, selector = "tf.IfRegion", _to_bool(selector)
        callees = [op.attributes["then_branch"], op.attributes["else_branch"]]
    else:
        name, callees = "tf.CaseRegion", list(op.attributes["branches"])
    new = ops.create(name, [selector], op.results.types, regions=len(callees))
    for region, callee in zip(new.regions, callees, strict=True):
        with regions.new_block(region):
            ops.create("tf.Yield", _call(callee, arguments, op.results.types))
    return new


def _loop(op: ir.Operation, condition_types: Sequence[ir.Type]) -> ir.Operation:
    carried = op.results.types
    new = ops.create(regions.LOOP, op.operands, carried, regions=2)
    with regions.new_block(new.regions[0], carried) as arguments:
        (condition,) = _call(op.attributes["cond"], arguments, condition_types)
        ops.create("tf.Yield", [_to_bool(condition)])
    with regions.new_block(new.regions[1], carried) as arguments:
        ops.create("tf.Yield", _call(op.attributes["body"], arguments, carried))
    return new


def _call(
    callee: ir.Attribute, arguments: Sequence[ir.Value], results: Sequence[ir.Type]
) -> list[ir.Value]:
    return list(ops.create("tf.StatefulPartitionedCall", arguments, results, f=callee).results)


def _to_bool(value: ir.Value) -> ir.Value:
    if value.type.element_type == types.element_type(bool) and not types.shape_of(value.type):
        return value
    return ops.create("tf.ToBool", [value], [unranked(bool)]).result


@register_pass
@dataclass(frozen=True)
class FunctionalControlFlowToRegions(Pass):
    """Turns `tf.If`, `tf.Case` and `tf.While` into ops with regions, which call their functions.

        %0 = "tf.If"(%c, %x) {then_branch = @a, else_branch = @b}

    becomes

        %0 = "tf.IfRegion"(%c) ({
          %1 = "tf.StatefulPartitionedCall"(%x) {f = @a}
          "tf.Yield"(%1)
        }, { ... })

    A condition that is not a scalar `bool` goes through `tf.ToBool`.
    """

    name = "tf-functional-control-flow-to-regions"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [to_regions.with_options(callees=ops.functions(module))], once=True)
