"""Writes `tf` ops as arithmetic. Results are unranked, since the lowering works out the shapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree.dialects.tf import regions
from tf2iree.mlir import ops, tensors, types


def _binary(name: str, *, is_reflected: bool = False) -> Callable[[Expr, Expr | float], Expr]:
    def method(self: Expr, other: Expr | float) -> Expr:
        other = other if isinstance(other, Expr) else constant(other, self.dtype)
        return tf(name, other, self) if is_reflected else tf(name, self, other)

    return method


@dataclass(frozen=True, eq=False)
class Expr:
    value: ir.Value

    __add__ = _binary("AddV2")
    __radd__ = _binary("AddV2", is_reflected=True)
    __sub__ = _binary("Sub")
    __rsub__ = _binary("Sub", is_reflected=True)
    __mul__ = _binary("Mul")
    __rmul__ = _binary("Mul", is_reflected=True)
    __truediv__ = _binary("RealDiv")
    __pow__ = _binary("Pow")
    maximum = _binary("Maximum")
    minimum = _binary("Minimum")

    def __neg__(self) -> Expr:
        return tf("Neg", self)

    def __abs__(self) -> Expr:
        return tf("Abs", self)

    def __lt__(self, other: Expr) -> Expr:
        return tf("Less", self, other, dtype=bool)

    def __getitem__(self, index: int | slice) -> Expr:
        """An item or a run of items, along the first axis."""
        is_item = isinstance(index, int)
        start, stop = (index, index + 1) if isinstance(index, int) else (index.start, index.stop)
        return tf(
            "StridedSlice",
            self,
            *(constant([each]) for each in (start or 0, stop or 0, 1)),
            begin_mask=0,
            end_mask=int(stop is None),
            ellipsis_mask=0,
            new_axis_mask=0,
            shrink_axis_mask=int(is_item),
        )

    @property
    def dtype(self) -> types.DType:
        dtype = types.dtype_of(self.value.type)
        assert dtype is not None
        return dtype

    @property
    def element_type(self) -> ir.Type:
        """Unlike `dtype`, this serves for strings too."""
        return self.value.type.element_type

    @property
    def shape(self) -> Expr:
        return tf("Shape", self, dtype=np.int32)

    @property
    def size(self) -> Expr:
        return tf("Size", self, dtype=np.int32)

    def astype(self, dtype: DTypeLike) -> Expr:
        return self if self.dtype == dtype else tf("Cast", self, dtype=dtype, Truncate=False)

    def view(self, dtype: DTypeLike) -> Expr:
        return self if self.dtype == dtype else tf("Bitcast", self, dtype=dtype)

    def reshape(self, shape: Expr | Sequence[int]) -> Expr:
        return tf("Reshape", self, shape if isinstance(shape, Expr) else constant(shape))

    def take(self, indices: Expr, batch_dims: int = 0) -> Expr:
        return tf("GatherV2", self, indices, constant(batch_dims), batch_dims=batch_dims)


def tf(name: str, *operands: Expr, dtype: DTypeLike | ir.Type | None = None, **attrs: Any) -> Expr:
    """An op with one result. Its dtype is the first operand's, unless it is given."""
    if dtype is None:
        dtype = operands[0].element_type
    return Expr(ops.create(f"tf.{name}", values(operands), [unranked(dtype)], **attrs).result)


def constant(value: Any, dtype: DTypeLike = np.int32) -> Expr:
    return constant_of(tensors.tensor_attribute(np.asarray(value, dtype)))


def constant_of(attribute: ir.Attribute) -> Expr:
    return Expr(ops.create("tf.Const", [], [attribute.type], value=attribute).result)


def string_constant(text: str) -> Expr:
    return constant(text.encode(), object)


def check(condition: Expr, message: str) -> None:
    ops.create("tf.Assert", values([condition, string_constant(message)]))


def where(condition: Expr, if_true: Expr, if_false: Expr) -> Expr:
    return tf("SelectV2", condition, if_true, if_false, dtype=if_true.element_type)


def concat(*vectors: Expr) -> Expr:
    return tf("ConcatV2", *vectors, constant(0))


def argsort_descending(vector: Expr) -> Expr:
    results = [unranked(vector.dtype), unranked(np.int32)]
    top = ops.create("tf.TopKV2", values([vector, vector.size]), results, sorted=True)
    return Expr(top.results[1])


def for_loop(
    count: Expr, initial: Sequence[Expr], step: Callable[[Expr, list[Expr]], Sequence[Expr]]
) -> list[Expr]:
    """Applies `step(index, state)` for each index below `count`."""
    carried = [unranked(np.int32), *(unranked(each.dtype) for each in initial)]
    loop = ops.create(regions.LOOP, values([constant(0), *initial]), carried, regions=2)
    with regions.new_block(loop.regions[0], carried) as arguments:
        ops.create("tf.Yield", values([Expr(arguments[0]) < count]))
    with regions.new_block(loop.regions[1], carried) as arguments:
        index, *state = map(Expr, arguments)
        ops.create("tf.Yield", values([index + 1, *step(index, state)]))
    return [Expr(result) for result in loop.results][1:]


def values(expressions: Sequence[Expr]) -> list[ir.Value]:
    return [each.value for each in expressions]


def unranked(dtype: DTypeLike | ir.Type) -> ir.Type:
    element = dtype if isinstance(dtype, ir.Type) else types.element_type(dtype)
    return types.tensor_type(None, element)
