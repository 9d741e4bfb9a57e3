"""How a value travels through a loop or out of a branch, keeping all that stays known about it."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import dtypes, scopes, symbolic
from tf2iree.arrays.array import Array, asarray, from_sizes, is_known, refuse
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.symbolic import Size, Symbolic
from tf2iree.arrays.values import (
    assume_shape,
    from_value,
    index_array,
    is_index,
    scalar_index,
    scalar_value,
    to_value,
)
from tf2iree.mlir import types
from tf2iree.mlir.types import DType


class CarriedType(ABC):
    @abstractmethod
    def widened(self, value: Any) -> CarriedType:
        """A carried type that takes `value` too; an equal one if this does already."""

    @abstractmethod
    def types(self) -> list[ir.Type]: ...

    @abstractmethod
    def pack(self, value: Any) -> list[ir.Value]: ...

    @abstractmethod
    def unpack(self, values: Iterator[ir.Value]) -> Any: ...


@functools.singledispatch
def carried_type_of(value: Any) -> CarriedType:
    """The tightest type for `value`, outside the block that made it. Other classes register."""
    if not isinstance(value, Array | Symbolic | int | float):
        refuse(f"a loop or a branch cannot carry {value}")
    x = asarray(value)
    if scopes.in_kernel():
        is_size = isinstance(value, Symbolic | int) and not isinstance(value, bool)
        return CarriedScalar(x.dtype, is_size or is_index(x))
    if _is_counter(x):
        return CarriedCounter(x.dtype, symbolic.is_natural(x.as_size()))
    return CarriedTensor.of(x)


@dataclass(frozen=True)
class CarriedScalar(CarriedType):
    """A scalar that a kernel's loop carries. Python integers and loop indices travel as `index`."""

    dtype: DType
    is_index: bool

    def widened(self, value: Any) -> CarriedType:
        x = asarray(value, self.dtype)
        if x.dtype != self.dtype and not (self.is_index and x.kind in "iu"):
            refuse(f"a value changes from {self.dtype} to {x.dtype}")
        return self

    def types(self) -> list[ir.Type]:
        return [ir.IndexType.get() if self.is_index else types.signless_type(self.dtype)]

    def pack(self, value: Any) -> list[ir.Value]:
        return [(scalar_index if self.is_index else scalar_value)(asarray(value, self.dtype))]

    def unpack(self, values: Iterator[ir.Value]) -> Array:
        value = next(values)
        return index_array(value) if self.is_index else Array(self.dtype, (), value=value)


@dataclass(frozen=True)
class CarriedCounter(CarriedType):
    """A scalar that the host computes, so that a loop need not wait for the device to go on."""

    dtype: DType
    is_natural: bool

    def widened(self, value: Any) -> CarriedType:
        x = asarray(value, self.dtype)
        if not _is_counter(x) or not _grows_slowly(x.as_size()):
            return CarriedTensor(self.dtype, ()).widened(x)
        return CarriedCounter(self.dtype, self.is_natural and symbolic.is_natural(x.as_size()))

    def types(self) -> list[ir.Type]:
        return [ir.IndexType.get()]

    def pack(self, value: Any) -> list[ir.Value]:
        return [index_value(asarray(value, self.dtype).as_size())]

    def unpack(self, values: Iterator[ir.Value]) -> Array:
        low = 0 if self.is_natural or self.dtype == dtypes.BOOL else -math.inf
        high = 1 if self.dtype == dtypes.BOOL else math.inf
        return from_sizes(symbolic.of_value(next(values), low, high), self.dtype)


@dataclass(frozen=True)
class CarriedTensor(CarriedType):
    dtype: DType
    shape: tuple[Size | None, ...]
    """`None` for a size that changes."""

    @classmethod
    def of(cls, x: Array) -> CarriedTensor:
        return cls(x.dtype, tuple(size if symbolic.is_visible(size) else None for size in x.shape))

    def widened(self, value: Any) -> CarriedTensor:
        x = asarray(value, self.dtype)
        if x.dtype != self.dtype or x.ndim != len(self.shape):
            refuse(f"a value of rank {len(self.shape)} becomes {x}; its rank must not change")
        pairs = zip(self.shape, x.shape, strict=True)
        return CarriedTensor(self.dtype, tuple(old if old == new else None for old, new in pairs))

    def types(self) -> list[ir.Type]:
        static = [size if isinstance(size, int) else None for size in self.shape]
        return [types.tensor_type(static, types.signless_type(self.dtype))]

    def pack(self, value: Any) -> list[ir.Value]:
        return [to_value(asarray(value, self.dtype), self.types()[0])]

    def unpack(self, values: Iterator[ir.Value]) -> Array:
        x = from_value(next(values), self.dtype)
        shape = (new if old is None else old for old, new in zip(self.shape, x.shape, strict=True))
        return assume_shape(x, tuple(shape))


def _is_counter(x: Array) -> bool:
    is_small = not x.is_constant or x.size != 1 or bool(np.abs(x.as_numpy()) < 2**30)
    is_integer = x.dtype in (dtypes.BOOL, dtypes.INT32, dtypes.INT64)
    return is_known(x) and x.ndim == 0 and is_integer and is_small


def _grows_slowly(size: Size) -> bool:
    """Whether the host may track a size through a loop.

    Anything but a step from one changing value could overflow, which only the device mimics.
    """
    changing = [
        (monomial, factor)
        for monomial, factor in symbolic.terms(size).items()
        if not symbolic.is_visible(Symbolic({monomial: 1}))
    ]
    low, high = symbolic.bounds(size)
    if high - low < 2**30 or not changing:
        return True
    (monomial, factor), *others = changing
    is_step = not others and factor == 1 and len(monomial) == 1 and not monomial[0].operands
    return is_step and abs(symbolic.terms(size).get((), 0)) <= 2**10
