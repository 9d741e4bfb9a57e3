"""Lets a loop nest read the elements of a table from another form of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from iree.compiler import ir

from tf2iree.arrays import Array, scopes
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.symbolic import Symbolic
from tf2iree.arrays.values import index_array, scalar_index, scalar_value, to_value
from tf2iree.mlir import ops, types


def tables_of(nest: ir.Operation) -> list[ir.Value]:
    """The `float32` tensors in which a nest looks elements up."""
    reads = ops.walk(nest, "tensor.extract")
    return list({op.operands[0]: op for op in reads if isinstance(op.result.type, ir.F32Type)})


def read_instead(nest: ir.Operation, table: ir.Value, element: Callable[..., Array]) -> None:
    """Makes the nest call `element` on the indices. Ops are being emitted just ahead of it."""
    host = Host(scopes.current(), ir.InsertionPoint(nest))
    for read in ops.walk(nest, "tensor.extract"):
        if read.operands[0] == table:
            with scopes.Scope(ir.InsertionPoint(read), kernel=host).entered(), read.location:
                value = scalar_value(element(*map(index_array, read.operands[1:])))
            ops.replace(read, [value])


class Host:
    """What the body of a nest sees of the code around it."""

    def __init__(self, scope: scopes.Scope, point: ir.InsertionPoint) -> None:
        self._scope, self._point = scope, point

    def size(self, size: Symbolic) -> ir.Value:
        with self._scope.entered(self._point):
            return index_value(size)

    def element(self, array: Array, indices: Sequence[Array]) -> Array:
        with self._scope.entered(self._point):
            tensor = to_value(array)
        operands = [tensor, *map(scalar_index, indices)]
        read = ops.create("tensor.extract", operands, [types.signless_type(array.dtype)])
        return Array(array.dtype, (), value=read.result)
