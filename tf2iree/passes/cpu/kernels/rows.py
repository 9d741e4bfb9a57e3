"""Kernels that reduce: softmax, layer norm and its kin, and global pooling."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Iterator

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.fusion import prologue, row_computation
from tf2iree.ir.analysis.groups import Group, Reduction
from tf2iree.ir.analysis.nests import PlainNest, reduction_loops
from tf2iree.mlir import types
from tf2iree.passes.cpu.guesses import typical
from tf2iree.passes.cpu.kernels import functions
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.columns import reduce_columns, reduce_in_two_steps
from tf2iree.passes.cpu.kernels.formulas import Evaluator, Source, compute_row, loader
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, loop, vectors_of
from tf2iree.passes.cpu.kernels.rewriting import Epilogue, fused, replacing
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector, combiner

_ELEMENTS_OF_A_WORKGROUP = 2**14


@pattern("nn.softmax")
def select_softmax(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    expect_float32(op)
    *leading, width = rewriter.shape(op.operands[0])
    ahead = prologue(rewriter, op.operands[0], width, [op])
    with fused(rewriter, op, width, f"softmax_{width}", isa) as kernel:
        for row in each_row(kernel, sizes.product(leading), width):
            epilogue = kernel.epilogue(keeps_floats=True)
            x = _input_row(kernel, rewriter, op.operands[0], ahead, row, width, epilogue.output)
            _emit_softmax(kernel, x, width, epilogue, row)


def _input_row(
    kernel: Kernel,
    rewriter: Rewriter,
    value: ir.Value,
    ahead: Group | None,
    row: Size,
    width: Size,
    output: Pointer,
) -> Pointer:
    """What a prologue computes waits in the result's own row."""
    if ahead is None:
        return kernel.input(rewriter.array(value)) + row * width
    compute_row(kernel, Evaluator(kernel, ahead), value, width, row, {}, output + row * width)
    return output + row * width


def _emit_softmax(kernel: Kernel, x: Pointer, width: Size, epilogue: Epilogue, row: Size) -> None:
    """The powers too wait in the result's row. A NaN passes the maximum by, and spoils the sum."""
    powers = epilogue.output + row * width

    def power(column: Size, lanes: Lanes) -> Vector:
        result = functions.exp((x + column).load(lanes) - peak)
        (powers + column).store(result, lanes)
        return result

    peak = fold_row(
        kernel, width, lambda at, lanes: (x + at).load(lanes), Vector.at_least, -math.inf
    )
    scale = kernel.lanes.splat(1.0) / fold_row(kernel, width, power, Vector.__add__, 0.0)
    for column, lanes in vectors_of(width, kernel.isa.lanes):
        epilogue(row, column, lanes, (powers + column).load(lanes) * scale)


@pattern("linalg.generic", where=reduction_loops)
def select_reduction(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    nest = PlainNest.of(op, rewriter)
    expect(types.dtype_of(op.result.type) == "float32", "it is not of float32")
    nest.reduction()
    layout = "".join("k" if n in nest.kept else "r" for n in nest.moving)
    if re.search("rk+r", layout):
        reduce_in_two_steps(nest, rewriter, isa)
    elif layout.endswith("k"):
        reduce_columns(nest, rewriter, isa)
    else:
        _reduce_rows(nest, rewriter, isa)


def _reduce_rows(nest: PlainNest, rewriter: Rewriter, isa: Isa) -> None:
    group = row_computation(rewriter, nest)
    source, width = next(iter(group.widths.items()))
    rows, result_width = sizes.product(nest.loops[n] for n in nest.kept), group.widths[group.result]
    expect(typical(width) >= 8, "its rows are shorter than a vector")
    users = [value.owner.operation for value in group.steps]
    ahead = prologue(rewriter, source, width, users) if result_width == width else None
    with replacing(group, nest.op, f"rows_{width}", isa) as kernel:
        for row in each_row(kernel, rows, width):
            output, evaluator = (
                kernel.output(rewriter.shape(group.result)),
                Evaluator(kernel, group),
            )
            x = _input_row(kernel, rewriter, source, ahead, row, width, output)
            given: dict[ir.Value, Source] = {source: loader(x, width, first_row=row)}
            for value, step in group.steps.items():
                if isinstance(step, Reduction):
                    element = functools.partial(evaluator.evaluate, step.source, row, given=given)
                    combine = combiner(step.combiner)
                    total = fold_row(
                        kernel, group.widths[step.source], element, combine, step.neutral
                    )
                    given[value] = always(total)
                elif group.widths[value] == 1:
                    given[value] = always(evaluator.evaluate(value, row, 0, kernel.lanes, given))
            target = output + row * result_width
            compute_row(kernel, evaluator, group.result, result_width, row, given, target)


def fold_row(
    kernel: Kernel,
    width: Size,
    element: Callable[[Size, Lanes], Vector],
    combine: Callable[[Vector, Vector], Vector],
    neutral: float,
) -> Vector:
    """Reduces a row, with several running totals so that they do not wait for each other."""
    size, ways = kernel.isa.lanes, 4 if typical(width) >= 64 else 1
    unrolled, whole = width // (size * ways) * (size * ways), width // size * size

    def advance(column: Size, totals: list[Vector]) -> list[Vector]:
        return [combine(t, element(column + n * size, kernel.lanes)) for n, t in enumerate(totals)]

    def finish(column: Size, totals: list[Vector]) -> list[Vector]:
        lanes = Lanes(size, width % size)
        return [combine(totals[0], element(column, lanes).within(lanes, neutral))]

    totals = accumulate(0, unrolled, advance, [kernel.lanes.splat(neutral)] * ways, size * ways)
    totals = accumulate(unrolled, whole, advance, [functools.reduce(combine, totals)], size)
    return accumulate(whole, width, finish, totals, size)[0].across_lanes(combine)


def each_row(kernel: Kernel, rows: Size, width: Size) -> Iterator[Size]:
    """The kernel's whole body: workgroups of rows, and a loop over each one's."""
    count = max(_ELEMENTS_OF_A_WORKGROUP // typical(width), 1)
    with kernel.workgroups(sizes.ceil_divide(rows, count)) as (block,):
        yield from loop(block * count, sizes.minimum((block + 1) * count, rows))


def always(vector: Vector) -> Source:
    return lambda *_: vector
