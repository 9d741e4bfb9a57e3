"""Folds a constant scale and shift of each column into the weights that produce it."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Declined,
    Rewriter,
    expect,
    pattern,
)
from tf2iree.ir.analysis.exactness import expect_rounding_is_harmless
from tf2iree.ir.analysis.groups import Formula, Group, View
from tf2iree.ir.analysis.nests import scalar_constant
from tf2iree.mlir import ops

Line: TypeAlias = tuple[Any, Any]
"""The slope and the offset of a value, as a function of the op's result. A constant's slope is
`None`."""

_SMALLEST_PEAK = 2.0**-100
_LARGEST_SHIFT = 2.0**16
"""Adding more, and taking it off again, is a way of rounding."""


@pattern("nn.conv", "nn.depthwise", "nn.contract")
def fold_scale(op: ir.Operation, rewriter: Rewriter) -> None:
    expect_float32(op)
    weights = rewriter.array(op.operands[1])
    expect(weights.is_constant, "its weights are not constant")
    axis = weights.ndim - 1
    if op.name == "nn.contract":
        left, right, output = split_subscripts(ops.attribute(op, "subscripts"))
        expect(output and output[-1] in right and output[-1] not in left, "it has no columns")
        axis = right.index(output[-1])
    last, (slope, offset) = _affine_chain(op.result, weights.as_numpy().shape[axis], rewriter)
    expect(np.any(slope != 1), "nothing scales it")
    filters = np.moveaxis(weights.as_numpy(), axis, -1)
    expect_rounding_is_harmless(op, filters.reshape(-1, filters.shape[-1]), rewriter)
    with np.errstate(all="ignore"):
        factors = slope.astype(np.float32).reshape(-1, *[1] * (weights.ndim - axis - 1))
        scaled, shift = weights.as_numpy() * factors, offset.astype(np.float32)
    expect(np.isfinite(scaled).all() and np.isfinite(shift).all(), "the weights would overflow")
    expect(max(scaled.max(), -scaled.min()) > _SMALLEST_PEAK, "the weights would underflow")
    op.operands[1] = xp.to_value(xp.constant(scaled))
    with rewriter.before(ops.producer(last)):
        result = rewriter.array(op.result)
        rewriter.replace(
            last, result + xp.constant(shift) if shift.any() else result, reshapes=True
        )


def _affine_chain(value: ir.Value, width: int, rewriter: Rewriter) -> tuple[ir.Value, Line]:
    """Follows sole users for as long as they are affine."""
    group, line = Group(rewriter, {value: width}), (np.ones(width), np.zeros(width))
    while len(users := rewriter.users(value)) == 1 and rewriter.is_original(users[0]):
        try:
            group.admit(users[0])
            step = group.steps[group.result]
            expect(group.widths[group.result] == width, "it changes the width")
            expect(isinstance(step, View | Formula), "it reduces")
            if isinstance(step, Formula):
                slope, offset = _through(step, value, line, rewriter)
                expect(np.abs(offset).max() < _LARGEST_SHIFT, "its shift drops digits")
                line = slope, offset
        except Declined:
            break
        value = group.result
    return value, line


def _through(formula: Formula, value: ir.Value, line: Line, rewriter: Rewriter) -> Line:
    lines: dict[ir.Value, Line] = {}
    for argument, (operand, place) in zip(formula.body.arguments, formula.operands, strict=False):
        if operand == value:
            lines[argument] = line
            continue
        x = rewriter.array(operand)
        is_by_column = all(stride == 0 for _, stride in place.row_axes)
        columns = len(line[1]) if place.step == 1 else 1
        expect(place.offset == 0 and x.size == columns, "it is sliced")
        expect(x.is_constant and x.dtype == np.float32 and is_by_column, "it is not constant")
        lines[argument] = None, x.as_numpy().reshape(-1).astype(np.float64)

    def line_of(scalar: ir.Value) -> Line:
        expect(scalar in lines or scalar_constant(scalar) is not None, "it is not constant")
        return lines.get(scalar) or (None, scalar_constant(scalar))

    *steps, end = ops.block_ops(formula.body)
    for op in steps:
        if op.name != "arith.constant":
            lines[op.results[0]] = _combine(op.name, *map(line_of, op.operands))
    expect(line_of(end.operands[0])[0] is not None, "it ignores the value")
    return line_of(end.operands[0])


def _combine(name: str, *lines: Line) -> Line:
    with np.errstate(all="ignore"):
        match name, lines:
            case ("arith.addf", [(a, b), (None, c)] | [(None, c), (a, b)]):
                return a, b + c
            case "arith.subf", [(a, b), (None, c)]:
                return a, b - c
            case ("arith.mulf", [(a, b), (None, c)] | [(None, c), (a, b)]) if a is not None:
                return a * c, b * c
            case "arith.divf", [(a, b), (None, c)] if a is not None:
                return a / c, b / c
    raise Declined("it is not affine")


@register_pass
class FoldBatchNorm(RewritePass):
    """Folds a constant scale and shift into the convolution or product before it.

        (conv(x, w) + bias - mean) * gain + offset    becomes    conv(x, w * gain) + shift

    It takes any chain of additions and multiplications by a constant for each channel. That rounds
    differently, so it leaves alone weights that give exact sums, such as a box filter, and a result
    that is compared, rounded or cast to integers.
    """

    name = "fold-batch-norm"
    stage = "optimize"
    patterns = (fold_scale,)
