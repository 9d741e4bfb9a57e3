"""The tensors around a kernel, as arrays whose sizes outlive the ops that were fused away."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from iree.compiler import ir

from tf2iree.arrays import Array, Shape, Size, scopes, sizes, symbolic
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.values import index_array, scalar_index
from tf2iree.mlir import ops, types
from tf2iree.passes.gpu.forms import can_generate


class Box(NamedTuple):
    starts: Shape
    sizes: Shape
    steps: Shape

    def place(self, indices: Sequence[ir.Value]) -> list[ir.Value]:
        """Where an element of the box lies in the whole."""
        axes = zip(indices, self.starts, self.steps, strict=True)
        return [scalar_index(index_array(i) * step + start) for i, start, step in axes]


class Tensors:
    """Emits what it needs at the insertion point on the host where it was made."""

    def __init__(self) -> None:
        self._host = scopes.current()
        self._sizes: dict[ir.Value, Size] = {}
        self._shapes: dict[ir.Value, Shape] = {}
        self._arrays: dict[ir.Value, Array] = {}

    def array(self, tensor: ir.Value) -> Array:
        if tensor not in self._arrays:
            dtype = types.dtype_of(tensor.type)
            assert dtype is not None
            self._arrays[tensor] = Array(dtype, self.shape(tensor), value=tensor)
        return self._arrays[tensor]

    def size(self, value: ir.Value) -> Size:
        if ops.is_result_of(value, "arith.constant"):
            return ops.attribute(value.owner, "value")
        if value not in self._sizes:
            with self._host.entered():
                self._sizes[value] = symbolic.of_value(value)
        return self._sizes[value]

    def shape(self, tensor: ir.Value) -> Shape:
        if tensor not in self._shapes:
            static: Any = types.shape_of(tensor.type)
            found = self._find_shape(tensor) if None in static else static
            pairs = zip(static, found, strict=True)
            self._shapes[tensor] = tuple(size if known is None else known for known, size in pairs)
        return self._shapes[tensor]

    def box(self, op: ir.Operation) -> Box:
        """Of an `extract_slice` or an `insert_slice`."""
        dynamic = iter(op.operands[1 if op.name == "tensor.extract_slice" else 2 :])
        keys = ("static_offsets", "static_sizes", "static_strides")
        return Box(*(self._mixed(ops.attribute(op, key), dynamic) for key in keys))

    def lows(self, pad: ir.Operation) -> Shape:
        return self._mixed(ops.attribute(pad, "static_low"), iter(pad.operands[1:]))

    def _mixed(self, static: Iterable[int], dynamic: Iterator[ir.Value]) -> Shape:
        unknown = ir.ShapedType.get_dynamic_size()
        return tuple(self.size(next(dynamic)) if item == unknown else item for item in static)

    def _find_shape(self, tensor: ir.Value) -> Shape:
        op: Any = ops.producer(tensor)
        match op and op.name:
            case "tensor.empty":
                return self._mixed(tensor.type.shape, iter(op.operands))
            case "linalg.fill" | "linalg.generic":
                return self.shape(op.operands[tensor.result_number - len(op.results)])
            case "tensor.cast" if can_generate(op):
                return self.shape(op.operands[0])
            case "tensor.extract_slice" if can_generate(op):
                return self.box(op).sizes
            case "tensor.pad":
                widths = iter(op.operands[1:])
                lows = self._mixed(ops.attribute(op, "static_low"), widths)
                highs = self._mixed(ops.attribute(op, "static_high"), widths)
                axes = zip(lows, self.shape(op.operands[0]), highs, strict=True)
                return tuple(map(sizes.total, axes))
        return tuple(self._dimension(tensor, axis) for axis in range(tensor.type.rank))

    def _dimension(self, tensor: ir.Value, axis: int) -> Size:
        with self._host.entered():
            dim = ops.create("tensor.dim", [tensor, index_value(axis)], [ir.IndexType.get()])
        return self.size(dim.result)


def scalar_of(value: ir.Value) -> Array:
    if isinstance(value.type, ir.IndexType):
        return index_array(value)
    dtype = types.dtype_of(value.type)
    assert dtype is not None
    return Array(dtype, (), value=value)


def real_users(value: ir.Value) -> list[ir.Operation]:
    """The users that need more than the value's sizes."""
    return [user for user in ops.users(value) if user.name != "tensor.dim"]
