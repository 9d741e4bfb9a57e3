"""`tf-executor-graph-pruning`: dead ops go."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.mlir import ops
from tf2iree.passes.base import Pass, register_pass
from tf2iree.tf_ir import effects, functions, regions, simplification


@register_pass
@dataclass(frozen=True)
class GraphPruning(Pass):
    """Erases the `tf` ops that no result and no effect depends on.

    Branches lose their unused results, and loops the values that they carry for nothing.
    """

    name = "tf-executor-graph-pruning"

    def run(self, module: ir.Module) -> None:
        for function in functions.defined(module).values():
            while any([prune(block) for block in ops.blocks(function)]):  # noqa: C419
                pass


def prune(block: ir.Block) -> bool:
    """Says whether a branch or loop lost a value, after which more may be dead."""
    changed = False
    for op in reversed(ops.block_ops(block)[:-1]):
        if not any(map(ops.is_used, op.results)) and not effects.has_effect(op):
            op.erase()
        elif op.name in regions.BRANCHES or op.name == regions.LOOP:
            for inner in ops.blocks(op):
                changed |= prune(inner)
            if op.name == regions.LOOP:
                changed |= simplification.drop_unused_carried_values(op)
            else:
                changed |= simplification.drop_unused_results(op)
    return changed
