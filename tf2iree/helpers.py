"""XLA's helpers, as builders over `tf2iree.arrays` for use in rules. Dtypes are NumPy's."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Size, dtypes, reductions
from tf2iree.mlir.types import DType

__all__ = [
    "arg_max",
    "arg_min",
    "convert_element_type",
    "float_literal",
    "integer_literal",
    "one",
    "one_hot",
    "reshape_literal",
    "sum_accumulation_type",
    "zero",
]


def zero(dtype: DTypeLike) -> Array:
    """Gives the scalar 0 of a dtype."""
    return integer_literal(dtype, 0)


def one(dtype: DTypeLike) -> Array:
    """Gives the scalar 1 of a dtype."""
    return integer_literal(dtype, 1)


def integer_literal(dtype: DTypeLike, value: int) -> Array:
    """A scalar of any dtype that can hold the integer."""
    return _literal(np.dtype(dtype), value)


def float_literal(dtype: DTypeLike, value: float) -> Array:
    """A scalar of a floating-point or complex dtype, rounded to it."""
    if dtypes.kind(np.dtype(dtype)) not in "fc":
        xp.refuse(f"a float literal cannot be of dtype {np.dtype(dtype)}")
    return _literal(np.dtype(dtype), value)


def reshape_literal(literal: Array, shape: Sequence[int]) -> Array:
    """A constant in another shape with as many elements."""
    values = literal.as_numpy()
    if values.size != math.prod(shape) or min(shape, default=0) < 0:
        xp.refuse(f"a literal of shape {list(values.shape)} cannot be reshaped to {list(shape)}")
    return xp.constant(values.reshape(shape))


def arg_max(x: Array, axis: int, dtype: DTypeLike = np.int64, *, ties: str = "highest") -> Array:
    """The index of the greatest element.

    Among ties, XLA takes the `highest` index, and TensorFlow's op the `lowest`.
    """
    return reductions.arg_extreme(x, axis, dtype, is_max=True, is_last=_takes_last(ties))


def arg_min(x: Array, axis: int, dtype: DTypeLike = np.int64, *, ties: str = "highest") -> Array:
    """The index of the least element; see `arg_max`."""
    return reductions.arg_extreme(x, axis, dtype, is_max=False, is_last=_takes_last(ties))


def one_hot(
    indices: Array, depth: Size, axis: int = -1, on_value: Operand = 1.0, off_value: Operand = 0.0
) -> Array:
    """Adds an axis of size `depth`. An index out of range gives only off values."""
    if indices.kind not in "iu":
        xp.refuse(f"indices must be integers, not {indices.dtype}")
    axis = xp.normalize_axis(axis, indices.ndim + 1)
    wide = xp.expand_dims(indices if indices.dtype.itemsize > 2 else indices.astype(np.int32), axis)
    classes = xp.arange(xp.checked_shape([depth])[0], wide.dtype)
    is_on = wide == classes.reshape(depth, *[1] * (indices.ndim - axis))
    return xp.where(is_on, on_value, off_value)


def sum_accumulation_type(dtype: DTypeLike) -> DType:
    """The dtype in which sums, means and dot products of `dtype` add up."""
    return dtypes.widened(np.dtype(dtype))


def convert_element_type(x: Array, dtype: DTypeLike) -> Array:
    """Casts as TensorFlow does."""
    return x.astype(dtype)


def _literal(dtype: DType, value: float) -> Array:
    low, high = dtypes.limits(dtypes.real_dtype(dtype))
    if dtypes.kind(dtype) in "fc":
        low, high = float(low), float(high)
    if (isinstance(value, int) or math.isfinite(value)) and not low <= value <= high:
        xp.refuse(f"{dtype} cannot hold {value}")
    return xp.constant(value if dtype.kind in "biu" else float(value), dtype)


def _takes_last(ties: str) -> bool:
    if ties not in ("highest", "lowest"):
        xp.refuse(f"ties must be 'highest' or 'lowest', not {ties!r}")
    return ties == "highest"
