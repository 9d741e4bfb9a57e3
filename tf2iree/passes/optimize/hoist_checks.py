"""The pass that moves checks on sizes ahead of the work."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis import effects
from tf2iree.mlir import ops
from tf2iree.mlir.checks import is_check


@register_pass
@dataclass(frozen=True)
class HoistChecks(Pass):
    """Moves each run-time check up its block, to just behind the values that it needs.

    IREE ends a batch of dispatches at every check, and reuses memory only within a batch. A check
    on the arguments' sizes thus goes to the top of the function. Checks keep their order.
    """

    name = "hoist-checks"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        for owner in ops.host_ops(module.operation):
            if owner.name.startswith(("func.", "scf.")):
                for block in ops.blocks(owner):
                    _hoist(block)


def _hoist(block: ir.Block) -> None:
    """Moves a block's checks up.

    Scalar arithmetic moves with the checks, past the ops that it does not need.
    """
    body = ops.block_ops(block)
    # An op's rank is that of the last fixed op that it needs; ranks then sort stably.
    ranks: dict[ir.Operation, int] = {}
    last_check = -1
    for position, op in enumerate(body):
        if is_check(op) or _is_scalar_arithmetic(op):
            needed = [ranks.get(ops.producer(value), -1) for value in op.operands]
            ranks[op] = max([last_check if is_check(op) else -1, *needed])
            last_check = ranks[op] if is_check(op) else last_check
        else:
            ranks[op] = position
    *ordered, terminator = sorted(body, key=ranks.__getitem__)
    for op in ordered:
        op.move_before(terminator)


def _is_scalar_arithmetic(op: ir.Operation) -> bool:
    """Whether the op computes a scalar, and cannot fail.

    The lowering's divisions cannot trap, so they too may pass a check.
    """
    is_scalar = len(op.results) > 0 and not any(
        isinstance(result.type, ir.ShapedType) for result in op.results
    )
    reads_data = op.name == "tensor.extract"  # A check may be what keeps its index in range.
    return is_scalar and not reads_data and not len(op.regions) and effects.is_pure(op)
