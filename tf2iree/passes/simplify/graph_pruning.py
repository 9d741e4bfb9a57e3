"""`tf-executor-graph-pruning`: dead ops go."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf import functions
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops
from tf2iree.passes.simplify import control_flow


@register_pass
@dataclass(frozen=True)
class GraphPruning(Pass):
    """Erases the `tf` ops that no result and no effect depends on.

    Branches lose their unused results, and loops the values that they carry for nothing.
    """

    name = "tf-executor-graph-pruning"

    def run(self, module: ir.Module) -> None:
        for function in functions.defined(module).values():
            changed = True
            while changed:
                changed = any([*map(control_flow.prune, ops.blocks(function))])
