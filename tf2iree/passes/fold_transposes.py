"""The pass that removes transposes."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.passes.base import Pass, register_pass


@register_pass
@dataclass(frozen=True)
class FoldTransposes(Pass):
    """Folds transposes into the subscripts of `nn.contract`, and into each other.

    Element-wise ops between two transposes are moved out of the way first.
    """

    name = "fold-transposes"

    def run(self, module: ir.Module) -> None:
        from tf2iree.patterns.graph import rewrite
        from tf2iree.patterns.transposes import fold_into_contraction, sink_past

        rewrite(module, {"linalg.generic": sink_past})
        rewrite(module, {"nn.contract": fold_into_contraction})
