"""`check-iree-input`: an error in place of a crash of IREE's compiler."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.errors import CompileError
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.framework.stages import remedy
from tf2iree.mlir import ops


@register_pass
@dataclass(frozen=True)
class CheckIreeInput(Pass):
    """Reports every op that IREE does not know, such as a leftover `tf` or `nn` op.

    `iree-compile` often crashes on those. The pass changes nothing.
    """

    name = "check-iree-input"

    def run(self, module: ir.Module) -> None:
        is_known = module.context.is_registered_operation
        hosts = [op for op in ops.block_ops(module.body) if op.name != "stream.executable"]
        leftovers = [
            ops.diagnose(op, remedy(op))
            for host in hosts
            for op in (host, *ops.walk(host))
            if not is_known(op.name)
        ]
        if leftovers:
            count = "1 op is" if len(leftovers) == 1 else f"{len(leftovers)} ops are"
            raise CompileError(f"{count} left that IREE does not know", leftovers)
