"""Builds a concatenation inside the larger one that starts with it."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    expect,
    pattern,
)
from tf2iree.mlir import ops


@pattern("tensor.insert_slice")
def grow_in_place(op: ir.Operation, rewriter: Rewriter) -> None:
    """Builds nested concatenations in one tensor.

    `op` ends a concatenation. Those that it starts with become slices of one tensor.
    """
    chains = [_chain(op)]
    while _starts_with_another(chains[0], rewriter):
        chains.insert(0, _chain(chains[0][0].operands[0].owner.operation))
    expect(len(chains) > 1, "it does not start with a concatenation")
    shape, dtype = rewriter.shape(op.result), rewriter.array(op.result).dtype
    with rewriter.before(chains[0][0]):
        whole = xp.empty((*rewriter.shape(chains[0][0].result)[:-1], shape[-1]), dtype)
    for chain in chains:
        for insert in chain if chain is chains[0] else chain[1:]:
            with rewriter.before(insert):
                starts = rewriter.mixed_sizes(insert, "static_offsets", 2)
                whole = xp.update_slice(whole, rewriter.array(insert.operands[0]), starts)
        with rewriter.before(chain[-1]):
            width = rewriter.shape(chain[-1].result)[-1]
            rewriter.replace(chain[-1].result, xp.slice_axis(whole, -1, 0, width), reshapes=True)


def _chain(last: ir.Operation) -> list[ir.Operation]:
    """The ops that fill an empty tensor part by part, as far as nothing else sees it."""
    chain = [last]
    while (op := ops.producer(chain[0].operands[1])) and op.name == "tensor.insert_slice":
        if len(ops.users(op.result)) > 1:
            break
        chain.insert(0, op)
    return chain


def _is_along_columns(chain: list[ir.Operation], rewriter: Rewriter) -> bool:
    empty, (*rows, width) = ops.producer(chain[0].operands[1]), rewriter.shape(chain[0].result)
    return (
        empty is not None
        and empty.name == "tensor.empty"
        and isinstance(width, int)
        and all(op.block == chain[0].block and rewriter.is_original(op) for op in chain)
        and all(rewriter.shape(op.operands[0])[:-1] == tuple(rows) for op in chain)
        and all({*ops.attribute(op, "static_strides")} == {1} for op in chain)
    )


def _starts_with_another(chain: list[ir.Operation], rewriter: Rewriter) -> bool:
    first = chain[0]
    inner = ops.producer(first.operands[0])
    return (
        inner is not None
        and inner.name == "tensor.insert_slice"
        and inner.block == first.block
        and not any(ops.attribute(first, "static_offsets"))
        and _is_along_columns(chain, rewriter)
        and _is_along_columns(_chain(inner), rewriter)
    )


@register_pass
@dataclass(frozen=True)
class FoldConcatenations(Pass):
    """Gives concatenations that each extend the one before, as DenseNet's do, one tensor to fill.

    ```
    b = concat(a, x)       whole = concat(a, x, y), written part by part
    c = concat(b, y)   ->  b = whole[..., :n], read before y is written
    ```

    They must lie along the last axis, and have a known width.
    """

    name = "fold-concatenations"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [grow_in_place], backwards=True)
