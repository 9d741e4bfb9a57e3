"""`linalg.generic`, with a body that is written in Python on scalar arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree.arrays import scopes
from tf2iree.arrays.array import Array, Operand, asarray, constant, refuse
from tf2iree.arrays.overflow import require_room
from tf2iree.arrays.size_values import dynamic_values, index_value
from tf2iree.arrays.symbolic import Size, Symbolic
from tf2iree.arrays.values import (
    emit,
    fenced,
    index_array,
    is_static,
    is_static_and_empty,
    scalar_index,
    scalar_value,
    to_value,
)
from tf2iree.mlir import aliasing, ops, types

Results = TypeVar("Results", Array, tuple[Array, ...])


class Access(NamedTuple):
    """An array, and for each of its axes the loop that runs over it, or an affine expression."""

    array: Array
    indices: Sequence[int | ir.AffineExpr]


def loop(number: int) -> ir.AffineExpr:
    """A loop's index, for expressions such as `loop(1) * stride + loop(4)`."""
    return ir.AffineDimExpr.get(number)


def loop_index(number: int) -> Array:
    """Inside a body, where one of its loops stands."""
    return index_array(ops.create("linalg.index", [], [ir.IndexType.get()], dim=number).result)


def tabulate(shape: Sequence[Size], element: Callable[..., Results]) -> Results:
    """The array whose element at `i, j, ...` is `element(i, j, ...)`; or a tuple of such arrays.

    `element` runs on the device. It may loop, branch, and read `x[i, j]` of any array. Nothing
    checks those reads, and both sides of a `where` run: clamp an index that may be out of range.
    """
    return generate(shape, [], lambda: element(*map(loop_index, range(len(shape)))))


def generate(
    shape: Sequence[Size], inputs: Sequence[Access], body: Callable[..., Results]
) -> Results:
    """One parallel loop for each axis of `shape`. `body` takes an element of each input."""
    nest = _Nest([x for x, _ in inputs])
    with nest.draft.scope.entered():
        result = body(*nest.elements)
    scalars = [asarray(x) for x in (result if isinstance(result, tuple) else (result,))]
    if is_static_and_empty(shape):
        nest.draft.discard()
        found = [constant(np.zeros(tuple(map(int, shape)), x.dtype)) for x in scalars]
    else:
        outputs = [Access(empty(shape, x.dtype), range(len(shape))) for x in scalars]
        for x in scalars:
            nest.draft.add_argument(types.signless_type(x.dtype))
        found = nest.finish(inputs, outputs, len(shape), scalars)
    return cast(Any, tuple(found) if isinstance(result, tuple) else found[0])


def accumulate(
    loops: int, inputs: Sequence[Access], outputs: Sequence[Access], body: Callable[..., Results]
) -> Results:
    """Folds into `outputs` over the loops that they lack. `body` takes inputs, then outputs."""
    nest = _Nest([x for x, _ in (*inputs, *outputs)])
    with nest.draft.scope.entered():
        result = body(*nest.elements)
    if any(0 in x.shape for x, _ in (*inputs, *outputs)):
        nest.draft.discard()
        found = [x for x, _ in outputs]
    else:
        scalars = result if isinstance(result, tuple) else (result,)
        found = nest.finish(inputs, outputs, loops, scalars)
    return cast(Any, tuple(found) if isinstance(result, tuple) else found[0])


def empty(shape: Sequence[Size], dtype: DTypeLike) -> Array:
    """Makes an array whose elements must be written before they are read."""
    require_room(shape)
    return emit("tensor.empty", dynamic_values(tuple(shape)), tuple(shape), np.dtype(dtype))


def full(shape: Sequence[Size], value: Operand, dtype: DTypeLike | None = None) -> Array:
    """Makes an array that holds one value throughout."""
    scalar = asarray(value, dtype)
    if scalar.is_constant and is_static(shape):
        return constant(np.broadcast_to(scalar.as_numpy(), tuple(map(int, shape))))
    return filled(shape, scalar)


def zeros(shape: Sequence[Size], dtype: DTypeLike) -> Array:
    """Makes an array of zeros."""
    return full(shape, 0, dtype)


def filled(shape: Sequence[Size], scalar: Array) -> Array:
    """Makes an array of one value.

    It is a `linalg.fill` where it can be, since IREE expects that op at the start of a reduction.
    """
    if not scalar.is_constant or scalar.kind == "c" or is_static_and_empty(shape):
        return tabulate(shape, lambda *_: scalar)
    operands = [scalar_value(scalar), to_value(empty(shape, scalar.dtype))]
    segments = ir.DenseI32ArrayAttr.get([1, 1])
    result = emit(
        "linalg.fill", operands, tuple(shape), scalar.dtype, regions=1, operandSegmentSizes=segments
    )
    block = to_value(result).owner.regions[0].blocks.append(*[operands[0].type] * 2)
    with ir.InsertionPoint(block):
        ops.create("linalg.yield", [block.arguments[0]])
    return result


class _Nest:
    """The body of a `linalg.generic`, which sees the host's values by capturing them."""

    def __init__(self, operands: Sequence[Array]) -> None:
        if scopes.in_kernel():
            refuse("a kernel works on single elements; compute whole arrays ahead of it")
        self.draft = scopes.Draft([types.signless_type(x.dtype) for x in operands], kernel=self)
        arguments = zip(operands, self.draft.block.arguments, strict=True)
        self.elements = [Array(x.dtype, (), value=argument) for x, argument in arguments]

    def size(self, size: Symbolic) -> ir.Value:
        with self.draft.outside():
            return index_value(size)

    def element(self, array: Array, indices: Sequence[Array]) -> Array:
        with self.draft.outside():
            tensor = to_value(array)
            if _has_gaps(tensor):  # IREE's vector gathers would take a wrong stride.
                tensor = scopes.current().once(("dense", tensor), lambda: fenced(to_value(array)))
        operands = [tensor, *map(scalar_index, indices)]
        read = ops.create("tensor.extract", operands, [types.signless_type(array.dtype)])
        return Array(array.dtype, (), value=read.result)

    def finish(
        self,
        inputs: Sequence[Access],
        outputs: Sequence[Access],
        loops: int,
        results: Sequence[Array],
    ) -> list[Array]:
        with self.draft.scope.entered():
            ops.create("linalg.yield", [scalar_value(x) for x in results])
        values = [to_value(x) for x, _ in (*inputs, *outputs)]
        kinds = ["parallel" if n in outputs[0].indices else "reduction" for n in range(loops)]
        op = ops.create(
            "linalg.generic",
            values,
            [value.type for value in values[len(inputs) :]],
            regions=1,
            indexing_maps=[indexing_map(loops, indices) for _, indices in (*inputs, *outputs)],
            iterator_types=[ir.Attribute.parse(f"#linalg.iterator_type<{k}>") for k in kinds],
            operandSegmentSizes=ir.DenseI32ArrayAttr.get([len(inputs), len(outputs)]),
        )
        self.draft.move_into(op.regions[0])
        pairs = zip(outputs, op.results, strict=True)
        return [Array(x.dtype, x.shape, value=value) for (x, _), value in pairs]


def _has_gaps(tensor: ir.Value) -> bool:
    """Whether IREE may read the tensor in place from a column of another one."""
    while (op := ops.producer(tensor)) is not None:
        if op.name == "tensor.extract_slice":
            if op.result.type.shape[-1:] == [1] != op.operands[0].type.shape[-1:]:
                return True
        elif op.name not in aliasing.VIEWS and (op.name, len(op.operands)) != ("linalg.generic", 2):
            return False
        tensor = op.operands[0]
    return False


def indexing_map(loops: int, indices: Sequence[int | ir.AffineExpr]) -> ir.Attribute:
    expressions = [loop(index) if isinstance(index, int) else index for index in indices]
    return ir.AffineMapAttr.get(ir.AffineMap.get(loops, 0, expressions))
