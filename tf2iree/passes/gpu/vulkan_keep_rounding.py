"""`vulkan-keep-rounding`: drivers may not rearrange sums."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops


@register_pass
@dataclass(frozen=True)
class KeepRounding(Pass):
    """Marks the additions and subtractions in SPIR-V as `NoContraction`.

    A Vulkan driver would otherwise turn `(1 + x) - 1` into `x`, which undoes the formulas that
    recover a rounding error, such as that of `log1p`. The sum of a product stays unmarked, so that
    it can be one instruction. The pass runs after IREE's `executable-targets` phase.
    """

    name = "vulkan-keep-rounding"

    def run(self, module: ir.Module) -> None:
        for op in ops.walk(module.operation, "spirv.FAdd", "spirv.FSub"):
            adds_product = any(ops.is_result_of(value, "spirv.FMul") for value in op.operands)
            if op.name == "spirv.FSub" or not adds_product:
                op.attributes["no_contraction"] = ir.UnitAttr.get()
