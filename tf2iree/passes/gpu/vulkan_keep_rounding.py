"""`vulkan-keep-rounding`: drivers may not rearrange sums."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    expect,
    pattern,
    set_attribute,
)
from tf2iree.mlir import ops


@pattern("spirv.FAdd", "spirv.FSub", where=lambda op: "no_contraction" not in op.attributes)
def forbid_contraction(op: ir.Operation, rewriter: Rewriter) -> None:
    adds_product = any(ops.is_result_of(value, "spirv.FMul") for value in op.operands)
    expect(op.name == "spirv.FSub" or not adds_product, "it may be one instruction with a product")
    set_attribute(op, "no_contraction", ir.UnitAttr.get())


@register_pass
class KeepRounding(RewritePass):
    """Marks the additions and subtractions in SPIR-V as `NoContraction`.

    A Vulkan driver would otherwise turn `(1 + x) - 1` into `x`, which undoes the formulas that
    recover a rounding error, such as that of `log1p`. The sum of a product stays unmarked, so that
    it can be one instruction. The pass runs after IREE's `executable-targets` phase.
    """

    name = "vulkan-keep-rounding"
    patterns = (forbid_contraction,)
