"""The tensors and scalars around a kernel, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from iree.compiler import ir

from tf2iree.arrays import Array, Shape, Size, scopes, symbolic
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.values import index_array, scalar_index
from tf2iree.ir import Rewriter
from tf2iree.mlir import ops, types


class Box(NamedTuple):
    starts: Shape
    sizes: Shape
    steps: Shape

    def place(self, indices: Sequence[ir.Value]) -> list[ir.Value]:
        """Where an element of the box lies in the whole."""
        axes = zip(indices, self.starts, self.steps, strict=True)
        return [scalar_index(index_array(i) * step + start) for i, start, step in axes]


class Tensors:
    """Gives one array for each value, so that a kernel takes each as one argument."""

    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self._host = scopes.current()
        self._arrays: dict[ir.Value, Array] = {}
        self._indices: dict[ir.Value, Size] = {}

    def array(self, tensor: ir.Value) -> Array:
        if tensor not in self._arrays:
            dtype = types.dtype_of(tensor.type)
            assert dtype is not None
            self._arrays[tensor] = Array(dtype, self.rewriter.shape(tensor), value=tensor)
        return self._arrays[tensor]

    def index(self, value: ir.Value) -> Size:
        """An `index` of the host, which unlike a size may be negative."""
        if ops.is_result_of(value, "arith.constant", "tensor.dim"):
            return self.rewriter.size(value)
        if value not in self._indices:
            with self._host.entered():
                self._indices[value] = symbolic.of_value(value)
        return self._indices[value]

    def box(self, op: ir.Operation) -> Box:
        """The part of the whole that an `extract_slice` or an `insert_slice` concerns."""
        first = 1 if op.name == "tensor.extract_slice" else 2
        keys = enumerate(("static_offsets", "static_sizes", "static_strides"), first)
        return Box(*(self.rewriter.mixed_sizes(op, key, segment) for segment, key in keys))


def scalar_of(value: ir.Value) -> Array:
    if isinstance(value.type, ir.IndexType):
        return index_array(value)
    dtype = types.dtype_of(value.type)
    assert dtype is not None
    return Array(dtype, (), value=value)


def real_users(value: ir.Value, rewriter: Rewriter) -> list[ir.Operation]:
    """The users that need more than the value's sizes."""
    return [user for user in rewriter.users(value) if user.name != "tensor.dim"]


def divide(number: Array, divisor: Size) -> tuple[Array, Array]:
    """In a kernel, the quotient and the remainder of an index that is not negative."""
    quotient, remainder = unravel(number, (1, divisor))
    return index_array(quotient), index_array(remainder)


def unravel(flat: Array, shape: Shape) -> list[ir.Value]:
    """The indices of an element, from its position in row-major order."""
    rest, indices = scalar_index(flat), []
    for size in reversed(shape[1:]):
        operands = [rest, index_value(size)]
        indices.append(ops.create("arith.remui", operands, [rest.type]).result)
        rest = ops.create("arith.divui", operands, [rest.type]).result
    return [rest, *reversed(indices)] if shape else []
