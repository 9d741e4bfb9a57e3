"""The pass that gives the remaining heavy ops their plain form."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops


@register_pass
@dataclass(frozen=True)
class ExpandNnOps(Pass):
    """Replaces each `nn` op with plain `linalg`.

    This form serves the GPUs, and CPUs wherever no kernel applies. The kernels are tested
    against it.
    """

    name = "nn-expand-to-linalg"

    def run(self, module: ir.Module) -> None:
        from tf2iree import arrays as xp
        from tf2iree.dialects.nn.whole import PLAIN_FORMS

        for op in ops.walk(module.operation, *PLAIN_FORMS):
            with op.location, xp.building(ir.InsertionPoint(op)):
                attributes = {name: ops.attribute(op, name) for name in op.attributes}
                result = PLAIN_FORMS[op.name](*map(xp.from_value, op.operands), **attributes)
                value = xp.to_value(result, op.result.type)
            ops.replace(op, [value])
