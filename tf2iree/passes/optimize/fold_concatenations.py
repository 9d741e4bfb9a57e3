"""The pass that keeps nested concatenations from copying their parts again and again."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass


@register_pass
@dataclass(frozen=True)
class FoldConcatenations(Pass):
    """Gives concatenations that each extend the one before, as DenseNet's do, one tensor to fill.

    ```
    b = concat(a, x)       whole = concat(a, x, y), written part by part
    c = concat(b, y)   ->  b = whole[..., :n], read before y is written
    ```

    They must lie along the last axis, and have a known width.
    """

    name = "fold-concatenations"

    def run(self, module: ir.Module) -> None:
        from tf2iree.ir.rewriter import rewrite
        from tf2iree.passes.optimize.concatenations import grow_in_place

        rewrite(module, {"tensor.insert_slice": grow_in_place}, backwards=True)
