"""The pass that removes transposes."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass


@register_pass
@dataclass(frozen=True)
class FoldTransposes(Pass):
    """Folds transposes into the subscripts of `nn.contract`, and into each other.

    Element-wise ops between two transposes are moved out of the way first.
    """

    name = "fold-transposes"

    def run(self, module: ir.Module) -> None:
        from tf2iree.ir.rewriter import rewrite
        from tf2iree.passes.optimize.transposes import (
            fold_operand_transposes,
            fold_result_transpose,
            sink_past,
        )

        rewrite(module, {"linalg.generic": sink_past})
        rewrite(module, {"nn.contract": fold_operand_transposes})
        rewrite(module, {"nn.contract": fold_result_transpose})
