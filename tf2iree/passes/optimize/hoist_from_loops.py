"""The pass that takes work out of counted loops."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass


@register_pass
@dataclass(frozen=True)
class HoistFromLoops(Pass):
    """Takes out of a counted loop the work that does not depend on earlier iterations.

        for t: h = f(x[t] @ w, h)    becomes    p = x @ w; for t: h = f(p[t], h)

    One large product is several times faster than a small one for each step. Ops that give the same
    in each iteration move out too. A loop that has run-time checks is left alone.
    """

    name = "hoist-from-loops"

    def run(self, module: ir.Module) -> None:
        from tf2iree.ir.rewriter import rewrite
        from tf2iree.passes.optimize.loops import hoist_invariants, hoist_projections

        rewrite(module, {"scf.for": hoist_invariants})
        rewrite(module, {"scf.for": hoist_projections})
