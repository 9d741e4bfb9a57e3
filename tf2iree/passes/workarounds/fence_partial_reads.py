"""`fence-partial-reads`: a tensor is computed whole, though a loop nest reads only a part of it."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays.values import fenced
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import ops, types

_FENCE = ("util.optimization_barrier", "flow.tensor.tie_shape")


@pattern("linalg.generic")
def fence_partial_read(op: ir.Operation, rewriter: Rewriter) -> None:
    nest = Nest.of(op)
    partial = [
        position
        for position, tensor in enumerate(nest.inputs)
        if _may_skip_elements(nest, position) and not ops.is_result_of(tensor, *_FENCE)
    ]
    expect(partial, "it reads its inputs whole, or behind barriers")
    expect(not _surely_reduces(nest), "it reduces")
    for position in partial:
        op.operands[position] = fenced(op.operands[position])


@pattern("linalg.generic")
def fence_diagonal(op: ir.Operation, rewriter: Rewriter) -> None:
    """IREE turns a `tensor.extract` at the loops' own indices into an input of the nest."""
    reads = [
        read
        for read in ops.block_ops(ops.body(op))
        if read.name == "tensor.extract"
        and _repeats_a_loop(read)
        and not ops.is_result_of(read.operands[0], *_FENCE)
    ]
    expect(reads, "it extracts no diagonal, or does so behind a barrier")
    for read in reads:
        read.operands[0] = fenced(read.operands[0])


def _repeats_a_loop(read: ir.Operation) -> bool:
    indices = [each for each in read.operands if ops.is_result_of(each, "linalg.index")]
    return len({ops.attribute(each.owner, "dim") for each in indices}) < len(indices)


def _may_skip_elements(nest: Nest, position: int) -> bool:
    """A window with a stride does, and so does a diagonal."""
    loops, shape = nest.loops_of(position), _shape(nest.inputs[position])
    moving = [loop for loop, size in zip(loops, shape, strict=True) if size != 1]
    return None in moving or len(set(moving)) < len(moving)


def _surely_reduces(nest: Nest) -> bool:
    """IREE drops a loop of one step, so a window of one element becomes element-wise."""
    return any(
        loop in nest.reductions and size not in (1, None)
        for position, tensor in enumerate(nest.inputs)
        for loop, size in zip(nest.loops_of(position), _shape(tensor), strict=True)
    )


def _shape(operand: ir.Value) -> tuple[int | None, ...]:
    return tuple(types.shape_of(operand.type) or ())


@register_pass
class FencePartialReads(RewritePass):
    """Puts a barrier ahead of an element-wise op that may read only some of an input's elements.

    IREE merges the input's producer into that op even if the input has other users. They then get
    stale memory wherever the op did not read, as between the steps of a 1x1 pooling with a stride.
    """

    name = "fence-partial-reads"
    stage = "finish"
    patterns = (fence_partial_read, fence_diagonal)
