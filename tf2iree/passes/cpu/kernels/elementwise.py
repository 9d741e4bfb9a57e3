"""A kernel for element-wise ops whose operands may broadcast at run time, which IREE gathers."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays import sizes
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.fusion import epilogue
from tf2iree.ir.analysis.groups import Group
from tf2iree.ir.analysis.layouts import broadcast_source
from tf2iree.ir.analysis.nests import PlainNest
from tf2iree.mlir import ops, types
from tf2iree.passes.cpu.kernels.formulas import Evaluator, compute_row
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.rewriting import replacing
from tf2iree.passes.cpu.kernels.rows import each_row


def _reads_a_dynamic_broadcast(op: ir.Operation) -> bool:
    return any(broadcast_source(ops.producer(value)) is not None for value in op.operands)


@pattern("linalg.generic", where=_reads_a_dynamic_broadcast)
def select_elementwise(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    nest = PlainNest.of(op, rewriter)
    expect(nest.is_parallel and nest.loops, "it is not element-wise")
    expect(types.dtype_of(op.result.type) == "float32", "it is not of float32")
    rows, width = sizes.product(nest.loops[:-1]), nest.loops[-1]
    first, rest = Group(rewriter, {}), epilogue(rewriter, op.result, width)
    first.admit(op, width)
    group = Group(rewriter, first.widths | rest.widths, first.steps | rest.steps)
    with replacing(group, op, f"elementwise_{width}", isa) as kernel:
        for row in each_row(kernel, rows, width):
            target = kernel.output(rewriter.shape(group.result)) + row * width
            compute_row(kernel, Evaluator(kernel, group), group.result, width, row, {}, target)
