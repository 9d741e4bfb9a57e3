"""Slices, transposes and stretches as strides, so that a kernel can read through them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from iree.compiler import ir

from tf2iree.arrays import Shape, Size, sizes
from tf2iree.arrays.broadcasting import STRETCH
from tf2iree.ir.analysis.nests import Nest, merged_runs, row_major
from tf2iree.ir.rewriter import Declined, Graph, expect
from tf2iree.mlir import ops


@dataclass(frozen=True)
class Strided:
    """Where the elements of a value lie in `base`."""

    base: ir.Value
    strides: Shape
    offset: Size = 0

    @classmethod
    def dense(cls, value: ir.Value, graph: Graph) -> Strided:
        return cls(value, row_major(graph.shape(value)))

    @classmethod
    def of(cls, value: ir.Value, graph: Graph) -> Strided:
        op = ops.producer(value)
        if op is not None and graph.is_original(op):
            with suppress(Declined):
                return _through(op, graph)
        return cls.dense(value, graph)


def stretched_value(op: ir.Operation | None) -> ir.Value | None:
    """The operand of an op that repeats the axes that are 1 at run time."""
    if op is None or STRETCH not in op.attributes:
        return None
    return next((read.operands[0] for read in ops.walk(op, "tensor.extract")), None)


def _through(op: ir.Operation, graph: Graph) -> Strided:
    if (source := stretched_value(op)) is not None:
        inner = Strided.of(source, graph)
        axes = zip(inner.strides, graph.shape(source), graph.shape(op.result), strict=True)
        return replace(inner, strides=tuple(s if n == m else s * (n > 1) for s, n, m in axes))
    if op.name == "linalg.generic":
        axes_of_result = Nest.of(op, graph).permutation()
        inner = Strided.of(op.operands[0], graph)
        by_axis = sorted(zip(axes_of_result, inner.strides, strict=True), key=lambda pair: pair[0])
        return replace(inner, strides=tuple(stride for _, stride in by_axis))
    is_view = op.name in ("tensor.extract_slice", "tensor.expand_shape", "tensor.collapse_shape")
    expect(is_view, "it computes")
    inner, shape = Strided.of(op.operands[0], graph), graph.shape(op.result)
    if op.name == "tensor.extract_slice":
        is_dense = set(ops.attribute(op, "static_strides")) == {1}
        expect(is_dense and len(shape) == len(inner.strides), "it skips elements or axes")
        starts = zip(graph.mixed_sizes(op, "static_offsets", 1), inner.strides, strict=True)
        return replace(inner, offset=inner.offset + sizes.total(n * s for n, s in starts))
    groups = ops.attribute(op, "reassociation")
    expect(inner.base != op.operands[0] and groups, "it is dense")
    if op.name == "tensor.expand_shape":
        parts = zip(inner.strides, groups, strict=True)
        steps = (s * step for s, group in parts for step in row_major([shape[n] for n in group]))
        return replace(inner, strides=tuple(steps))
    old = graph.shape(op.operands[0])
    runs = [merged_runs([old[n] for n in g], [inner.strides[n] for n in g]) for g in groups]
    expect(all(len(each) < 2 for each in runs), "it merges axes that lie apart")
    return replace(inner, strides=tuple(each[0][1] if each else 0 for each in runs))
