"""Slices, transposes and broadcasts as strides, so that a kernel can read through them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from iree.compiler import ir

from tf2iree.arrays import Shape, Size, sizes
from tf2iree.arrays.broadcasting import DYNAMIC_BROADCAST
from tf2iree.ir.analysis.nests import PlainNest, merged_runs, row_major
from tf2iree.ir.matching import Declined, expect
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops


@dataclass(frozen=True)
class Strided:
    """Where the elements of a value lie in `base`."""

    base: ir.Value
    strides: Shape
    offset: Size = 0

    @classmethod
    def dense(cls, value: ir.Value, rewriter: Rewriter) -> Strided:
        return cls(value, row_major(rewriter.shape(value)))

    @classmethod
    def of(cls, value: ir.Value, rewriter: Rewriter) -> Strided:
        op = ops.producer(value)
        if op is not None and rewriter.is_original(op):
            with suppress(Declined):
                return _through(op, rewriter)
        return cls.dense(value, rewriter)


def broadcast_source(op: ir.Operation | None) -> ir.Value | None:
    """The operand of an op that repeats the axes that are 1 at run time."""
    if op is None or DYNAMIC_BROADCAST not in op.attributes:
        return None
    return next((read.operands[0] for read in ops.walk(op, "tensor.extract")), None)


def _through(op: ir.Operation, rewriter: Rewriter) -> Strided:
    if (source := broadcast_source(op)) is not None:
        inner = Strided.of(source, rewriter)
        axes = zip(inner.strides, rewriter.shape(source), rewriter.shape(op.result), strict=True)
        return replace(inner, strides=tuple(s if n == m else s * (n > 1) for s, n, m in axes))
    if op.name == "linalg.generic":
        axes_of_result = PlainNest.of(op, rewriter).permutation()
        inner = Strided.of(op.operands[0], rewriter)
        by_axis = sorted(zip(axes_of_result, inner.strides, strict=True), key=lambda pair: pair[0])
        return replace(inner, strides=tuple(stride for _, stride in by_axis))
    is_view = op.name in ("tensor.extract_slice", "tensor.expand_shape", "tensor.collapse_shape")
    expect(is_view, "it computes")
    inner, shape = Strided.of(op.operands[0], rewriter), rewriter.shape(op.result)
    if op.name == "tensor.extract_slice":
        is_dense = set(ops.attribute(op, "static_strides")) == {1}
        expect(is_dense and len(shape) == len(inner.strides), "it skips elements or axes")
        starts = zip(rewriter.mixed_sizes(op, "static_offsets", 1), inner.strides, strict=True)
        return replace(inner, offset=inner.offset + sizes.total(n * s for n, s in starts))
    groups = ops.attribute(op, "reassociation")
    expect(inner.base != op.operands[0] and groups, "it is dense")
    if op.name == "tensor.expand_shape":
        parts = zip(inner.strides, groups, strict=True)
        steps = (s * step for s, group in parts for step in row_major([shape[n] for n in group]))
        return replace(inner, strides=tuple(steps))
    old = rewriter.shape(op.operands[0])
    runs = [merged_runs([old[n] for n in g], [inner.strides[n] for n in g]) for g in groups]
    expect(all(len(each) < 2 for each in runs), "it merges axes that lie apart")
    return replace(inner, strides=tuple(each[0][1] if each else 0 for each in runs))
