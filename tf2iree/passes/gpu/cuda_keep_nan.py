"""`cuda-keep-nan`: a maximum or a minimum of NaN is NaN."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops
from tf2iree.mlir.predicates import CmpFPredicate

_WINS = {"arith.maximumf": CmpFPredicate.UGT, "arith.minimumf": CmpFPredicate.ULT}
"""Each also holds if either operand is NaN."""


@register_pass
@dataclass(frozen=True)
class KeepNan(Pass):
    """Spells `maximumf` and `minimumf` as comparisons.

    For CUDA, IREE picks the instructions that give the other operand, so that `relu(NaN)` is 0.
    """

    name = "cuda-keep-nan"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for op in ops.walk(module.operation, *_WINS):
            if isinstance(op.result.type, ir.FloatType):
                a, b = op.operands
                with ir.InsertionPoint(op), op.location:
                    extreme = ops.select(ops.compare(_WINS[op.name], a, b), a, b)
                    ops.replace(op, [ops.select(ops.compare(CmpFPredicate.UNO, b, b), b, extreme)])
