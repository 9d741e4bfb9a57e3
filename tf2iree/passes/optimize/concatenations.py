"""Builds a concatenation inside the larger one that starts with it."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.ir.rewriter import Graph, expect
from tf2iree.mlir import ops


def grow_in_place(op: ir.Operation, graph: Graph) -> None:
    """`op` ends a concatenation. Those that it starts with become slices of one tensor."""
    chains = [_chain(op)]
    while _starts_with_another(chains[0], graph):
        chains.insert(0, _chain(chains[0][0].operands[0].owner.operation))
    expect(len(chains) > 1, "it does not start with a concatenation")
    shape, dtype = graph.shape(op.result), graph.array(op.result).dtype
    with graph.before(chains[0][0]):
        whole = xp.empty((*graph.shape(chains[0][0].result)[:-1], shape[-1]), dtype)
    for chain in chains:
        for insert in chain if chain is chains[0] else chain[1:]:
            with graph.before(insert):
                starts = graph.mixed_sizes(insert, "static_offsets", 2)
                whole = xp.update_slice(whole, graph.array(insert.operands[0]), starts)
        with graph.before(chain[-1]):
            width = graph.shape(chain[-1].result)[-1]
            graph.replace(chain[-1].result, xp.slice_axis(whole, -1, 0, width))


def _chain(last: ir.Operation) -> list[ir.Operation]:
    """The ops that fill an empty tensor part by part, as far as nothing else sees it."""
    chain = [last]
    while (op := ops.producer(chain[0].operands[1])) and op.name == "tensor.insert_slice":
        if len(ops.users(op.result)) > 1:
            break
        chain.insert(0, op)
    return chain


def _is_along_columns(chain: list[ir.Operation], graph: Graph) -> bool:
    empty, (*rows, width) = ops.producer(chain[0].operands[1]), graph.shape(chain[0].result)
    return (
        empty is not None
        and empty.name == "tensor.empty"
        and isinstance(width, int)
        and all(op.block == chain[0].block and graph.is_original(op) for op in chain)
        and all(graph.shape(op.operands[0])[:-1] == tuple(rows) for op in chain)
        and all({*ops.attribute(op, "static_strides")} == {1} for op in chain)
    )


def _starts_with_another(chain: list[ir.Operation], graph: Graph) -> bool:
    first = chain[0]
    inner = ops.producer(first.operands[0])
    return (
        inner is not None
        and inner.name == "tensor.insert_slice"
        and inner.block == first.block
        and not any(ops.attribute(first, "static_offsets"))
        and _is_along_columns(chain, graph)
        and _is_along_columns(_chain(inner), graph)
    )
