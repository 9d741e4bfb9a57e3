"""`share-equal-copies`: one kernel for many slices that differ only in where they lie."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops

_SLICES = ("tensor.extract_slice", "tensor.insert_slice")


@register_pass
@dataclass(frozen=True)
class ShareEqualCopies(Pass):
    """Hides the offsets of many slices of one shape, as where a hundred columns are joined.

    IREE compiles a kernel for each offset that it knows, and one for all that it does not.
    """

    name = "share-equal-copies"
    stage = "finish"
    min_slices: int = 16
    """Fewer keep their offsets."""

    def run(self, module: ir.Module) -> None:
        groups: dict[Hashable, list[ir.Operation]] = defaultdict(list)
        for op in ops.host_ops(module.operation):
            if op.name in _SLICES and (axis := _shifted_axis(op)):
                box = op.attributes["static_sizes"], op.attributes["static_strides"]
                groups[op.name, axis, op.operands[0].type, op.result.type, box].append(op)
        for group in groups.values():
            if len({op.attributes["static_offsets"] for op in group}) >= self.min_slices:
                for op in group:
                    with ir.InsertionPoint(op), op.location:
                        _hide_offset(op)


def _shifted_axis(op: ir.Operation) -> int:
    """The one axis that has an offset, if that is known. Along axis 0, a slice needs no kernel."""
    offsets = ops.attribute(op, "static_offsets")
    axes = [axis for axis, offset in enumerate(offsets) if offset]
    return axes[0] if len(axes) == 1 and offsets[axes[0]] > 0 else 0


def _hide_offset(op: ir.Operation) -> None:
    axis, offsets = _shifted_axis(op), list(ops.attribute(op, "static_offsets"))
    known = ops.integer(offsets[axis])
    hidden = ops.create("util.optimization_barrier", [known], [known.type]).result
    offsets[axis] = ir.ShapedType.get_dynamic_stride_or_offset()
    *tensors, _, sizes, strides = ops.attribute(op, "operandSegmentSizes")
    operands = list(op.operands)
    operands.insert(len(tensors), hidden)
    shared = ops.recreate(op, operands)
    shared.attributes["static_offsets"] = ir.DenseI64ArrayAttr.get(offsets)
    shared.attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get(
        [*tensors, 1, sizes, strides]
    )
    ops.replace(op, shared.results)
