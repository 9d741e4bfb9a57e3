"""The pass that turns the host's loops and branches into blocks."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.native import run_native
from tf2iree.framework.registry import register_pass


@register_pass
@dataclass(frozen=True)
class FlattenControlFlow(Pass):
    """Turns the host's `scf` loops and branches into `cf` blocks. Kernels keep theirs.

    IREE's memory planner crashes on an `scf.while` that carries a value which is not also a result.
    """

    name = "flatten-control-flow"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        run_native("func.func(iree-top-level-scf-to-cfg)", module)
