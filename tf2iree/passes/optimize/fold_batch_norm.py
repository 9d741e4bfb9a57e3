"""The pass that folds batch norm into weights."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass


@register_pass
@dataclass(frozen=True)
class FoldBatchNorm(Pass):
    """Folds a constant scale and shift into the convolution or product before it.

        (conv(x, w) + bias - mean) * gain + offset    becomes    conv(x, w * gain) + shift

    It takes any chain of additions and multiplications by a constant for each channel. That rounds
    differently, so it leaves alone weights that give exact sums, such as a box filter, and a result
    that is compared, rounded or cast to integers.
    """

    name = "fold-batch-norm"

    def run(self, module: ir.Module) -> None:
        from tf2iree.ir.rewriter import rewrite
        from tf2iree.passes.optimize.batch_norm import fold_scale

        rewrite(module, dict.fromkeys(("nn.conv", "nn.depthwise", "nn.contract"), fold_scale))
