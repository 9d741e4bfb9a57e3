"""`guard-carried-tensors`: what loops and branches hand on is neither copied whole nor refused."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays
from tf2iree.arrays.copies import fence_off, opaque_copy, sealed_copy, wait_for
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops
from tf2iree.mlir.aliasing import Use, is_tensor, size_fixing_uses
from tf2iree.passes.workarounds.constants import may_be_constant

_FENCE = "flow.tensor.tie_shape"
_BARRIER = "util.optimization_barrier"


@register_pass
@dataclass(frozen=True)
class GuardCarriedTensors(Pass):
    """Works round six faults of IREE with the tensors that loops and branches carry.

    - It copies one whole at each use, so a loop over a list takes quadratic time. Where only a part
      is read or written, a barrier gives the tensor a name that IREE does not copy. Updates are
      then made in place, so `copy-shared-buffers` must have run.
    - It fails to compile if two jumps hand on the result of one barrier. Each gets its own.
    - It may fail if a constant and an argument are handed on in one place. The first is copied.
    - It may fail if one jump hands on a tensor twice. The second is copied.
    - It takes a tensor's size from any user, even one that runs only if the size is right. A user
      that fixes an unknown size gets a copy.
    - It turns a branch that only chooses between two tensors into a choice for each element, as if
      their unknown sizes were equal. It merges sides that do the same to different tensors, and may
      then find a "circular dependency". It can also crash on a side that only hands on a filled
      tensor. Each side gets an op of its own.
    """

    name = "guard-carried-tensors"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            loops_and_branches = aliasing.tensor_control_flow(function)
            for op in loops_and_branches:
                _copy_where_sizes_are_fixed(op)
                _take_over(op)
                _keep_a_branch(op)
            for use in [use for op in loops_and_branches for use in _handed_on(op)]:
                _guard(use)


def _copy_where_sizes_are_fixed(op: ir.Operation) -> None:
    """A result's users in the op's own block always run, so they are right about its size."""
    arguments = [each for block in ops.blocks(op) for each in block.arguments]
    for value in (*arguments, *op.results):
        for use in list(size_fixing_uses(value)):
            if use.op.block != op.block:
                with use.op.location:
                    copy = sealed_copy(use.value, ir.InsertionPoint(use.op))
                use.op.operands[use.position] = copy


def _take_over(op: ir.Operation) -> None:
    """The host also waits for the other tensors, since the ops that make them may read a list."""
    arrivals = [(each.arguments, ir.InsertionPoint.at_block_begin(each)) for each in ops.blocks(op)]
    for values, point in (*arrivals, (op.results, ir.InsertionPoint.after(op))):
        tensors = list(filter(is_tensor, values))
        lists = [each for each in tensors if any(map(_touches_a_part, aliasing.uses(each)))]
        if not lists:
            continue
        with op.location:
            for tensor in tensors:
                if tensor in lists:
                    fence_off(tensor, point)
                else:
                    wait_for(tensor, point)


def _keep_a_branch(op: ir.Operation) -> None:
    """Any side may turn out to be empty, once IREE has folded and hoisted its ops.

    The sides get barriers of different types, since IREE merges blocks that look alike.
    """
    if op.name == "scf.if":
        for side, width in zip(ops.blocks(op), (32, 64), strict=True):
            with ir.InsertionPoint.at_block_begin(side), op.location:
                zero = ops.integer(0, ir.IntegerType.get_signless(width))
                ops.create(_BARRIER, [zero], [zero.type])


def _touches_a_part(use: Use) -> bool:
    return use.op.name == "tensor.extract_slice" or use in aliasing.overwritten(use.op)


def _handed_on(op: ir.Operation) -> list[Use]:
    jumps = [op, *map(ops.terminator, ops.blocks(op))]
    uses = (Use(jump, n) for jump in jumps for n in range(len(jump.operands)))
    return [use for use in uses if is_tensor(use.value)]


def _guard(use: Use) -> None:
    point = ir.InsertionPoint(use.op)
    with use.op.location:
        if may_be_constant(use.value) or _is_repeated(use):
            use.op.operands[use.position] = opaque_copy(use.value, point)
        elif _may_be_fenced(aliasing.origin(use.value)):
            with arrays.building(point):
                use.op.operands[use.position] = arrays.values.fenced(use.value)


def _is_repeated(use: Use) -> bool:
    earlier = list(use.op.operands)[: use.position]
    return aliasing.origin(use.value) in map(aliasing.origin, earlier)


def _may_be_fenced(value: ir.Value) -> bool:
    """Whether the value may be the result of a barrier.

    A loop's own name for a value may be simplified away.
    """
    pending, seen = [value], {value}
    while pending:
        if ops.is_result_of(value := pending.pop(), _FENCE):
            return True
        fresh = {aliasing.origin(use.value) for use in aliasing.sources(value)} - seen
        seen |= fresh
        pending += fresh
    return False
