"""Ops that read, make or change shapes, and move no element far."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.lowering.registry import rule
from tf2iree.mlir.types import DType


@rule("Const")
def const(*, value: NDArray[Any]) -> Array:
    return xp.constant(value)


@rule("Identity", "Snapshot", "StopGradient", "PreventGradient")
def identity(x: Any) -> Any:
    return x


@rule("IdentityN")
def identity_n(*xs: Any) -> Sequence[Any]:
    return xs


@rule("Shape")
def shape(x: Array, *, result_dtype: DType) -> Array:
    return xp.from_sizes(x.shape, result_dtype)


@rule("Size")
def size(x: Array, *, result_dtype: DType) -> Array:
    return xp.from_sizes(x.size, result_dtype)


@rule("Rank")
def rank(x: Array, *, result_dtype: DType) -> Array:
    return xp.from_sizes(x.ndim, result_dtype)


@rule("Reshape")
def reshape(x: Array, shape: Array) -> Array:
    wanted = list(shape.as_sizes())
    unsure = [n for n, size in enumerate(wanted) if size != -1 and sizes.bounds(size)[0] < 0]
    if unsure and -1 not in wanted:  # One of them may be -1 at run time.
        inferred = x.size // sizes.product(sizes.maximum(size, 1) for size in wanted)
        for n in unsure:
            wanted[n] = sizes.where(sizes.equal(wanted[n], -1), inferred, wanted[n])
    xp.checked_shape([wanted[n] for n in unsure])
    return x.reshape(*wanted)


@rule("ExpandDims")
def expand_dims(x: Array, axis: Array) -> Array:
    return xp.expand_dims(x, axis.as_int())


@rule("Squeeze")
def squeeze(x: Array, *, squeeze_dims: Sequence[int] = ()) -> Array:
    axes = {xp.normalize_axis(axis, x.ndim) for axis in squeeze_dims}
    if not axes:
        axes = {axis for axis, size in enumerate(x.shape) if size == 1}
        for size in set(x.shape) - {1}:
            xp.require(1 - sizes.equal(size, 1), "Squeeze needs its axes to drop an unknown size")
    x = xp.with_shape(x, [1 if n in axes else size for n, size in enumerate(x.shape)])
    return x.reshape(*(size for axis, size in enumerate(x.shape) if axis not in axes))


@rule("Transpose")
def transpose(x: Array, permutation: Array) -> Array:
    return xp.transpose(x, permutation.as_ints())


@rule("BroadcastTo")
def broadcast_to(x: Array, shape: Array) -> Array:
    return xp.broadcast_to(x, xp.checked_shape(shape.as_sizes()))


@rule("Fill")
def fill(shape: Array, value: Array) -> Array:
    return xp.full(xp.checked_shape(shape.as_sizes()), value)


@rule("ZerosLike")
def zeros_like(x: Any) -> Any:
    return xp.zeros(x.shape, x.dtype) if isinstance(x, Array) else x.zeros_like()


@rule("Range")
def range_(start: Array, limit: Array, delta: Array) -> Array:
    xp.require(delta != 0, "the step of a range is 0")
    xp.require(xp.where(delta > 0, start <= limit, start >= limit), "a range's step leads away")
    if start.kind == "f":
        count = xp.ceil(abs((limit - start) / delta)).astype("int32")
    else:
        count = (abs(limit - start) + abs(delta) - 1) // abs(delta)
    if start.kind != "f" and delta.is_constant:  # The check above has settled the signs.
        step = delta.as_int()
        span = limit.as_size() - start.as_size()
        count = xp.from_sizes(sizes.ceil_divide(span if step > 0 else -span, abs(step)))
    return xp.arange(count.as_size(), start.dtype) * delta + start
