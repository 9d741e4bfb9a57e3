"""The pass that folds explicit padding into convolutions and pooling."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass


@register_pass
@dataclass(frozen=True)
class FoldPadding(Pass):
    """Folds padding with zeros, such as Keras's `ZeroPadding2D`, into the window op after it.

    A maximum takes it only behind a ReLU, where the zeros cannot change the result.
    """

    name = "fold-padding"

    def run(self, module: ir.Module) -> None:
        from tf2iree.ir.rewriter import rewrite
        from tf2iree.passes.optimize.padding import fold_padding

        rewrite(module, dict.fromkeys(("nn.conv", "nn.depthwise", "nn.pool"), fold_padding))
