"""Which neighbours of an op can be computed along with it, row by row."""

from __future__ import annotations

import contextlib
import heapq

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.ir.analysis.groups import Group, Reduction, reduced_width
from tf2iree.ir.analysis.nests import PlainNest
from tf2iree.ir.analysis.sizes import RESHAPES
from tf2iree.ir.matching import Declined, expect
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops, types

_MOST_CANDIDATES = 48


def epilogue(rewriter: Rewriter, value: ir.Value, width: Size) -> Group:
    """The largest element-wise computation on `value` that leaves nothing else needing it."""
    candidates = _downstream(rewriter, value, width, reduces=False)
    return next(
        group
        for last in reversed(candidates.widths)
        if _is_closed(group := candidates.needed_for(last), [value, *group.steps])
    )


def prologue(
    rewriter: Rewriter, value: ir.Value, width: Size, users: list[ir.Operation]
) -> Group | None:
    """The element-wise computation of `value`, if nothing but `users` needs any part of it."""
    chain: list[ir.Operation] = []
    pending = [value]
    while pending and len(chain) < _MOST_CANDIDATES:
        op = ops.producer(needed := pending.pop())
        if op is None or op in chain or not rewriter.is_original(op) or op.block != users[0].block:
            continue
        if any(user not in (chain or users) for user in rewriter.users(needed)):
            continue
        with contextlib.suppress(Declined):
            if op.name in RESHAPES:
                pending.append(op.operands[0])
            else:
                nest = PlainNest.of(op, rewriter)
                expect(nest.is_parallel, "it reduces")
                Group(rewriter, {}).admit(op, width)
                whole = [n for n, loops in nest.inputs.items() if loops == nest.kept]
                pending += [op.operands[n] for n in whole]
            chain.append(op)
    group = Group(rewriter, {})
    for op in sorted(chain, key=rewriter.position):
        with contextlib.suppress(Declined):
            group.admit(op, width)
    is_float = types.dtype_of(value.type) == "float32"
    return group.needed_for(value) if is_float and value in group.steps else None


def row_computation(rewriter: Rewriter, reduction: PlainNest) -> Group:
    """The largest computation on the rows that `reduction` reduces, such as a layer norm."""
    source, width = reduction.op.operands[0], reduced_width(reduction)
    candidates = _downstream(rewriter, source, width, reduces=True)
    for last in reversed(candidates.steps):
        group = candidates.needed_for(last)
        if reduction.op.result in group.steps and _is_closed(group, list(group.steps)):
            return group
    raise Declined("it is not a plain sum, maximum or minimum")


def _downstream(rewriter: Rewriter, value: ir.Value, width: Size, *, reduces: bool) -> Group:
    group, seen = Group(rewriter, {value: width}), set()
    pending: list[tuple[int, ir.Operation]] = []
    block = value.owner if isinstance(value.owner, ir.Block) else value.owner.operation.block

    def visit_users(used: ir.Value) -> None:
        for op in rewriter.users(used):
            if rewriter.is_original(op) and op.results[0] not in seen and op.block == block:
                seen.add(op.results[0])
                heapq.heappush(pending, (rewriter.position(op), op))

    visit_users(value)
    needed_outside: set[ir.Value] = set()
    while pending and len(group.steps) < _MOST_CANDIDATES:
        _, op = heapq.heappop(pending)
        try:
            # Else the search would follow a residual connection through the whole network.
            expect(reduces or needed_outside.isdisjoint(op.operands), "its operand must be stored")
            expect(op.name != "tensor.extract_slice", "the other columns would be wasted")
            group.admit(op)
            result = op.results[0]
            is_reduced = group.widths[result] != width or isinstance(group.steps[result], Reduction)
            if not is_reduced or (reduces and group.widths[result] in (1, width)):
                visit_users(result)
            else:
                del group.steps[result], group.widths[result]
        except Declined:
            needed_outside.update(each for each in op.operands if each in group.widths)
    return group


def _is_closed(group: Group, computed: list[ir.Value]) -> bool:
    """Whether only its last value, a float, is needed outside."""
    inside = {ops.producer(value) for value in group.steps}
    hidden = [value for value in computed if value != group.result]
    return types.dtype_of(group.result.type) == "float32" and all(
        op in inside for value in hidden for op in group.rewriter.users(value)
    )
