"""Moves work out of counted loops."""

from __future__ import annotations

import string
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import symbolic
from tf2iree.dialects.nn.contraction import Contract, contract, split_subscripts
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    expect,
    expect_producer,
    pattern,
)
from tf2iree.ir.analysis.effects import is_pure
from tf2iree.ir.analysis.loops import item_index
from tf2iree.ir.analysis.sizes import RESHAPES
from tf2iree.mlir import ops


@pattern("scf.for")
def hoist_invariants(loop: ir.Operation, rewriter: Rewriter) -> None:
    expect(is_pure(loop), "it has checks")
    body = ops.block_ops(ops.body(loop))[:-1]
    expect(any(_is_invariant(op, loop) for op in body), "all its ops depend on the iteration")
    for op in body:
        if _is_invariant(op, loop):
            op.move_before(loop)


def _is_invariant(op: ir.Operation, loop: ir.Operation) -> bool:
    used = ops.used_values(op)
    return not any(ops.is_inside(value, loop) and not ops.is_inside(value, op) for value in used)


@pattern("nn.contract", where=lambda op: op.parent.name == "scf.for")
def hoist_projection(op: ir.Operation, rewriter: Rewriter) -> None:
    """A product of one item of a sequence becomes an item of the whole sequence's product."""
    loop = op.parent
    expect(is_pure(loop), "its loop has checks")
    plain = Contract.of(op).accumulator is None and rewriter.array(op.result).kind == "f"
    expect(plain and len({each.type.element_type for each in op.operands}) == 1, "it mixes dtypes")
    left, right, output = split_subscripts(ops.attribute(op, "subscripts"))
    expect(not ops.is_inside(op.operands[1], loop), "its weights change")
    source = op.operands[0]
    while ops.is_result_of(source, *RESHAPES):
        source = source.owner.operands[0]
    read = expect_producer(source, "tensor.extract_slice", otherwise="it reads no sequence")
    sequence, item = read.operands[0], rewriter.shape(op.operands[0])
    index, length = item_index(read, sequence, rewriter), rewriter.shape(sequence)[0]
    expect(not ops.is_inside(sequence, loop) and not isinstance(index, int), "it reads no sequence")
    expect(length == rewriter.size(loop.operands[1]), "the loop may not need the whole sequence")
    expect(item == rewriter.shape(sequence)[1:], "it reshapes the items")
    time = next(letter for letter in string.ascii_letters if letter not in left + right)
    with rewriter.before(loop, op.location):
        subscripts = f"{time}{left},{right}->{time}{output}"
        projected = contract(subscripts, rewriter.array(sequence), rewriter.array(op.operands[1]))
    rewriter.replace(op, xp.slice_axis(projected, 0, symbolic.of_value(index), 1), reshapes=True)


@register_pass
@dataclass(frozen=True)
class HoistFromLoops(Pass):
    """Takes out of a counted loop the work that does not depend on earlier iterations.

        for t: h = f(x[t] @ w, h)    becomes    p = x @ w; for t: h = f(p[t], h)

    One large product is several times faster than a small one for each step. Ops that give the same
    in each iteration move out too. A loop that has run-time checks is left alone.
    """

    name = "hoist-from-loops"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [hoist_invariants], backwards=True)  # Out of inner loops first.
        apply_patterns(module, [hoist_projection])
