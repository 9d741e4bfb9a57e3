"""Tensors that are made from a shape and a few numbers."""

from __future__ import annotations

from typing import Any

from tf2iree import arrays as xp
from tf2iree import helpers
from tf2iree.arrays import Array, Size, dtypes, sizes
from tf2iree.arrays.array import is_known
from tf2iree.arrays.values import is_static
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.row_splits import range_lengths
from tf2iree.passes.lower.registry import rule

_ENDLESS = "a range never reaches its limit, or is too long"
_LONGEST_SHORT_STEP = 2**12


@rule("Fill")
def fill(shape: Array, value: Array) -> Array:
    extents = xp.checked_shape(shape.as_sizes())
    if is_known(value) and is_static(extents):
        return xp.broadcast_to(value.reshape(), extents)  # A few sizes stay on the host.
    return xp.full(extents, value.reshape())


@rule("Empty")
def empty(shape: Array, *, result_dtype: DType) -> Array:
    return xp.zeros(xp.checked_shape(shape.as_sizes()), result_dtype)


@rule("ZerosLike")
def zeros_like(x: Any) -> Any:
    return xp.zeros(x.shape, x.dtype) if isinstance(x, Array) else x.zeros_like()


@rule("OnesLike")
def ones_like(x: Array) -> Array:
    return xp.full(x.shape, 1, x.dtype)


@rule("Range")
def range_(start: Array, limit: Array, delta: Array) -> Array:
    start, limit, delta = (x.reshape() for x in (start, limit, delta))
    count = (_count_floats if start.kind == "f" else _count_integers)(start, limit, delta)
    return xp.arange(count, start.dtype) * delta + start


@rule("LinSpace")
def lin_space(start: Array, stop: Array, num: Array) -> Array:
    count = num.as_size()
    xp.require(count > 0, "LinSpace needs at least one point")
    steps = xp.arange(count, start.dtype)
    points = start + (stop - start) / sizes.maximum(count - 1, 1) * steps
    return xp.where(xp.arange(count, "int32") == sizes.maximum(count - 1, 1), stop, points)


@rule("OneHot")
def one_hot(indices: Array, depth: Array, on: Array, off: Array, *, axis: int = -1) -> Array:
    return helpers.one_hot(indices, depth.as_size(), axis, on, off)


def _count_integers(start: Array, limit: Array, delta: Array) -> Size:
    """Counts a range of integers.

    With a short step the count stays a polynomial, which overflows only if it is too large.
    """
    if not delta.is_constant or not 0 < abs(delta.as_int()) <= _LONGEST_SHORT_STEP:
        is_valid = xp.where(delta > 0, start <= limit, (start >= limit) & (delta != 0))
        count = xp.where(is_valid, range_lengths(start, limit, delta), -1).as_size()
        xp.require(count >= 0, _ENDLESS)
        return sizes.maximum(count, 0)
    low, high = (x.as_size() for x in ((start, limit) if delta > 0 else (limit, start)))
    xp.require(low <= high, _ENDLESS)
    return sizes.ceil_divide(high - low, abs(delta.as_int()))


def _count_floats(start: Array, limit: Array, delta: Array) -> Size:
    steps = xp.ceil((limit - start) / delta).astype(dtypes.widened(start.dtype))
    is_valid = xp.where(delta > 0, start <= limit, start >= limit) & (abs(steps) < 2.0**31)
    count = xp.where(is_valid, steps, -1).astype("int32").as_size()
    xp.require(count >= 0, _ENDLESS)
    return sizes.maximum(count, 0)
