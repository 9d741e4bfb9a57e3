"""Makes transposes vanish: into contractions, into each other, and past element-wise ops."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays.loop_nests import indexing_map
from tf2iree.dialects.nn import Contract
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Declined,
    Rewriter,
    apply_patterns,
    expect,
    pattern,
    set_attribute,
)
from tf2iree.ir.analysis.nests import PlainNest
from tf2iree.ir.definitions import emit
from tf2iree.mlir import ops, types
from tf2iree.mlir.attributes import to_attribute


@pattern("nn.contract")
def fold_operand_transposes(op: ir.Operation, rewriter: Rewriter) -> None:
    terms, operands = list(split_subscripts(ops.attribute(op, "subscripts"))), list(op.operands)
    for position in (0, 1):
        with contextlib.suppress(Declined):
            source, axes = _transposed(op.operands[position], rewriter)
            op.operands[position] = source
            terms[position] = "".join(terms[position][axis] for axis in axes)
    expect(list(op.operands) != operands, "no operand is transposed")
    set_attribute(op, "subscripts", "{},{}->{}".format(*terms))


@pattern("nn.contract")
def fold_result_transpose(op: ir.Operation, rewriter: Rewriter) -> None:
    terms = list(split_subscripts(ops.attribute(op, "subscripts")))
    users = rewriter.users(op.result)
    expect(len(users) == 1, "its result has several users")
    axes = PlainNest.of(users[0], rewriter).permutation()
    expect(axes[-1] == len(axes) - 1, "its columns would be scattered")
    terms[2] = "".join(terms[2][axes.index(axis)] for axis in range(len(axes)))
    with rewriter.before(users[0], op.location):
        transposed = rewriter.array(users[0].result)
        product = dataclasses.replace(Contract.of(op), subscripts="{},{}->{}".format(*terms))
        operands = [rewriter.array(each) for each in op.operands[:2]]
        rewriter.replace(
            users[0], emit(product, operands, transposed.shape, transposed.dtype), reshapes=True
        )


def _reads_a_nest(op: ir.Operation) -> bool:
    return any(ops.is_result_of(operand, "linalg.generic") for operand in op.operands)


@pattern("linalg.generic", where=_reads_a_nest)
def sink_past(op: ir.Operation, rewriter: Rewriter) -> None:
    """An element-wise op on transposed operands becomes a transpose of its result.

    The transposes then meet, as in a network that keeps its channels first between layers.
    """
    nest = PlainNest.of(op, rewriter)
    whole = [n for n, loops in nest.inputs.items() if len(loops) == len(nest.loops)]
    expect(nest.is_parallel and whole, "it is not element-wise")
    expect(not ops.walk(op, "linalg.index"), "it depends on its indices")
    expect(not ops.is_used(nest.body.arguments[-1]), "it reads its own result")
    sources = {n: _transposed(op.operands[n], rewriter) for n in whole}
    orders = {tuple(nest.inputs[n][axis] for axis in axes) for n, (_, axes) in sources.items()}
    expect(len(orders) == 1, "its operands are transposed differently")
    (order,) = orders
    inverse = [order.index(n) for n in range(len(order))]
    try:
        nest.permutation()
        inner = rewriter.array(sources[0][0])
    except Declined:
        inner = _reordered(nest, {n: source for n, (source, _) in sources.items()}, order)
    rewriter.replace(op, xp.transpose(inner, inverse), reshapes=True)


def _transposed(value: ir.Value, rewriter: Rewriter) -> tuple[ir.Value, tuple[int, ...]]:
    """What `value` is a transpose of, and its own axis for each axis of that."""
    nest = PlainNest.of(ops.producer(value), rewriter)
    axes = nest.permutation()
    return nest.op.operands[0], axes


def _reordered(nest: PlainNest, sources: dict[int, ir.Value], order: tuple[int, ...]) -> xp.Array:
    shape, dtype = tuple(nest.loops[n] for n in order), types.dtype_of(nest.op.result.type)
    assert dtype is not None
    reads = [order if n in sources else loops for n, loops in nest.inputs.items()]
    destination = xp.to_value(xp.empty(shape, dtype))
    copy = nest.op.clone(ir.InsertionPoint.current).operation
    for position, value in (*sources.items(), (len(reads), destination)):
        copy.operands[position] = value
    maps = [indexing_map(len(order), [order.index(n) for n in loops]) for loops in (*reads, order)]
    copy.attributes["indexing_maps"] = to_attribute(maps)
    copy.result.set_type(destination.type)
    return xp.Array(dtype, shape, value=copy.result)


@register_pass
@dataclass(frozen=True)
class FoldTransposes(Pass):
    """Folds transposes into the subscripts of `nn.contract`, and into each other.

    Element-wise ops between two transposes are moved out of the way first.
    """

    name = "fold-transposes"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [sink_past])  # First, since two that meet vanish at no cost.
        apply_patterns(module, [fold_operand_transposes, fold_result_transpose])
