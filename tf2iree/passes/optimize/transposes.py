"""Makes transposes vanish: into contractions, into each other, and past element-wise ops."""

from __future__ import annotations

import contextlib

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays.loop_nests import indexing_map
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.ir.analysis.nests import Nest
from tf2iree.ir.rewriter import Declined, Graph, expect
from tf2iree.mlir import ops, types
from tf2iree.mlir.attributes import to_attribute


def fold_operand_transposes(op: ir.Operation, graph: Graph) -> None:
    terms, operands = list(split_subscripts(ops.attribute(op, "subscripts"))), list(op.operands)
    for position in (0, 1):
        with contextlib.suppress(Declined):
            source, axes = _transposed(op.operands[position], graph)
            op.operands[position] = source
            terms[position] = "".join(terms[position][axis] for axis in axes)
    expect(list(op.operands) != operands, "no operand is transposed")
    op.attributes["subscripts"] = to_attribute("{},{}->{}".format(*terms))


def fold_result_transpose(op: ir.Operation, graph: Graph) -> None:
    terms = list(split_subscripts(ops.attribute(op, "subscripts")))
    users = graph.users(op.result)
    expect(len(users) == 1, "its result has several users")
    axes = Nest.of(users[0], graph).permutation()
    expect(axes[-1] == len(axes) - 1, "its columns would be scattered")
    terms[2] = "".join(terms[2][axes.index(axis)] for axis in range(len(axes)))
    with graph.before(users[0], op.location):
        shape = graph.shape(users[0].result)
        operands = [*list(op.operands)[:2], xp.to_value(xp.empty(shape, "float32"))]
        subscripts = "{},{}->{}".format(*terms)
        twin = xp.values.emit(op.name, operands, shape, xp.dtypes.FLOAT32, subscripts=subscripts)
        graph.replace(users[0].result, twin)


def sink_past(op: ir.Operation, graph: Graph) -> None:
    """An element-wise op on transposed operands becomes a transpose of its result.

    The transposes then meet, as in a network that keeps its channels first between layers.
    """
    nest = Nest.of(op, graph)
    whole = [n for n, loops in nest.inputs.items() if len(loops) == len(nest.loops)]
    expect(nest.is_parallel and whole, "it is not element-wise")
    expect(not ops.walk(op, "linalg.index"), "it depends on its indices")
    expect(not ops.is_used(nest.body.arguments[-1]), "it reads its own result")
    sources = {n: _transposed(op.operands[n], graph) for n in whole}
    orders = {tuple(nest.inputs[n][axis] for axis in axes) for n, (_, axes) in sources.items()}
    expect(len(orders) == 1, "its operands are transposed differently")
    (order,) = orders
    inverse = [order.index(n) for n in range(len(order))]
    with graph.before(op):
        try:
            nest.permutation()
            inner = graph.array(sources[0][0])
        except Declined:
            inner = _reordered(nest, {n: source for n, (source, _) in sources.items()}, order)
        graph.replace(op.result, xp.transpose(inner, inverse))


def _transposed(value: ir.Value, graph: Graph) -> tuple[ir.Value, tuple[int, ...]]:
    """What `value` is a transpose of, and its own axis for each axis of that."""
    nest = Nest.of(ops.producer(value), graph)
    axes = nest.permutation()
    return nest.op.operands[0], axes


def _reordered(nest: Nest, sources: dict[int, ir.Value], order: tuple[int, ...]) -> xp.Array:
    shape, dtype = tuple(nest.loops[n] for n in order), types.dtype_of(nest.op.result.type)
    assert dtype is not None
    reads = [order if n in sources else loops for n, loops in nest.inputs.items()]
    destination = xp.to_value(xp.empty(shape, dtype))
    twin = nest.op.clone(ir.InsertionPoint.current).operation
    for position, value in (*sources.items(), (len(reads), destination)):
        twin.operands[position] = value
    maps = [indexing_map(len(order), [order.index(n) for n in loops]) for loops in (*reads, order)]
    twin.attributes["indexing_maps"] = to_attribute(maps)
    twin.result.set_type(destination.type)
    return xp.Array(dtype, shape, value=twin.result)
