"""`tf-executor-graph-pruning`: dead ops go."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    apply_patterns,
)
from tf2iree.passes.simplify.control_flow import drop_unused_carried_values, drop_unused_results


@register_pass
@dataclass(frozen=True)
class GraphPruning(Pass):
    """Erases the `tf` ops that no result and no effect depends on.

    Branches lose their unused results, and loops the values that they carry for nothing.
    """

    name = "tf-executor-graph-pruning"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [drop_unused_results, drop_unused_carried_values], backwards=True)
