"""The pass that moves checks on sizes ahead of the work."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis import effects
from tf2iree.mlir import ops
from tf2iree.mlir.checks import MAY_WAIT, is_check, steps_from_read
from tf2iree.mlir.global_ops import STORE


@register_pass
@dataclass(frozen=True)
class HoistChecks(Pass):
    """Moves each run-time check up its block, to just behind the values that it needs.

    IREE ends a batch of dispatches at every check, and reuses memory only within a batch. A check
    on the arguments' sizes thus goes to the top of the function. Checks keep their order.

    The check of a gather's indices first moves down, to where the host next waits, since the gather
    is safe on any index. Reads of the host that need nothing between them then share one wait.
    """

    name = "hoist-checks"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            # A variable must not be updated in place ahead of a check.
            writes_state = bool(ops.walk(function, STORE))
            owners = [op for op in ops.host_ops(function) if op.name.startswith("scf.")]
            for block in (block for owner in (function, *owners) for block in ops.blocks(owner)):
                if not writes_state:
                    _delay(block)
                _hoist(block)


def _delay(block: ir.Block) -> None:
    """Moves each check that may wait down to the next op for which the host waits."""
    body = ops.block_ops(block)
    stop = body[-1]
    for op in reversed(body):
        if MAY_WAIT in op.attributes and (steps := steps_from_read(op)):
            for step in steps:
                step.move_before(stop)
        elif op.name == "tensor.extract" or not _runs_ahead(op):
            stop = op if op.is_before_in_block(stop) else stop


def _runs_ahead(op: ir.Operation) -> bool:
    """Whether the op may run before it is known that an index was in range."""
    return is_check(op) or (effects.is_pure(op) and not op.name.startswith("scf."))


def _hoist(block: ir.Block) -> None:
    """Moves a block's checks up.

    Scalar arithmetic moves with the checks, past the ops that it does not need.
    """
    body = ops.block_ops(block)
    # An op's rank is that of the last fixed op that it needs; ranks then sort stably.
    ranks: dict[ir.Operation, int] = {}
    reads: set[ir.Operation] = set()
    last_check = last_read = -1
    for position, op in enumerate(body):
        needed = max((ranks.get(ops.producer(value), -1) for value in op.operands), default=-1)
        if is_check(op):
            ranks[op] = last_check = max(last_check, needed)
        elif _is_scalar_arithmetic(op):
            ranks[op] = needed
        elif _is_safe_read(op):
            ranks[op] = last_read = last_read if needed < last_read else position
            reads.add(op)
        else:
            ranks[op] = position
    *ordered, terminator = sorted(body, key=lambda op: (ranks[op], op not in reads))
    for op in ordered:
        op.move_before(terminator)


def _is_safe_read(op: ir.Operation) -> bool:
    """Whether the op reads an element that is sure to be there."""
    if op.name != "tensor.extract":
        return False
    tensor, *indices = op.operands
    return tensor.type.has_static_shape and all(
        ops.is_result_of(n, "arith.constant") for n in indices
    )


def _is_scalar_arithmetic(op: ir.Operation) -> bool:
    """Whether the op computes a scalar, and cannot fail.

    The lowering's divisions cannot trap, so they too may pass a check.
    """
    is_scalar = len(op.results) > 0 and not any(
        isinstance(result.type, ir.ShapedType) for result in op.results
    )
    reads_data = op.name == "tensor.extract"  # A check may be what keeps its index in range.
    return is_scalar and not reads_data and not len(op.regions) and effects.is_pure(op)
