"""Ops that read, make or change shapes, and move no element far."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.symbolic import is_natural
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms import axes
from tf2iree.passes.lower.algorithms.positions import strides
from tf2iree.passes.lower.registry import rule


@rule("Const")
def const(*, value: NDArray[Any]) -> Array:
    return xp.constant(value)


@rule("Identity", "Snapshot", "StopGradient", "PreventGradient", "DeepCopy", "GuaranteeConst")
def identity(x: Any) -> Any:
    return x


@rule("IdentityN")
def identity_n(*xs: Any) -> Sequence[Any]:
    return xs


@rule("Shape")
def shape(x: Array, *, result_dtype: DType) -> Array:
    return xp.from_sizes(x.shape, result_dtype)


@rule("ShapeN")
def shape_n(*xs: Array, result_dtype: DType) -> list[Array]:
    return [xp.from_sizes(x.shape, result_dtype) for x in xs]


@rule("EnsureShape")
def ensure_shape(x: Any, *, shape: Sequence[int | None] | None) -> Any:
    if shape is None or not isinstance(x, Array):
        return x
    if len(shape) != x.ndim:
        xp.refuse(f"{x} does not have rank {len(shape)}")
    return xp.with_shape(x, [a if b is None else b for a, b in zip(x.shape, shape, strict=True)])


@rule("Size")
def size(x: Array, *, result_dtype: DType) -> Array:
    return xp.from_sizes(x.size, result_dtype)


@rule("Rank")
def rank(x: Array, *, result_dtype: DType) -> Array:
    return xp.from_sizes(x.ndim, result_dtype)


@rule("Reshape")
def reshape(x: Array, shape: Array) -> Array:
    wanted = list(shape.as_sizes())
    valid = (-1, *x.shape)
    unsure = [n for n, size in enumerate(wanted) if size not in valid and not is_natural(size)]
    if unsure and -1 not in wanted:  # One of them may be -1 at run time.
        inferred = x.size // sizes.product(sizes.maximum(size, 1) for size in wanted)
        for n in unsure:
            wanted[n] = sizes.where(sizes.equal(wanted[n], -1), inferred, wanted[n])
    xp.checked_shape([wanted[n] for n in unsure])
    return x.reshape(*wanted)


@rule("ExpandDims")
def expand_dims(x: Array, axis: Array) -> Array:
    return axes.for_each_axis(axis, x.ndim + 1, lambda n: [xp.expand_dims(x, n)])[0]


@rule("Squeeze")
def squeeze(x: Array, *, squeeze_dims: Sequence[int] = ()) -> Array:
    dropped = {xp.normalize_axis(axis, x.ndim) for axis in squeeze_dims}
    if not dropped:
        dropped = {axis for axis, size in enumerate(x.shape) if size == 1}
        for size in set(x.shape) - {1}:
            xp.require(1 - sizes.equal(size, 1), "Squeeze needs its axes to drop an unknown size")
    x = xp.with_shape(x, [1 if n in dropped else size for n, size in enumerate(x.shape)])
    return x.reshape(*(size for axis, size in enumerate(x.shape) if axis not in dropped))


@rule("Transpose")
def transpose(x: Array, permutation: Array) -> Array:
    if permutation.is_constant:
        return xp.transpose(x, permutation.as_ints())
    order = axes.normalized(xp.with_shape(permutation, [x.ndim]), x.ndim)
    is_complete = sizes.product(count > 0 for count in axes.occurrences(order, x.ndim))
    xp.require(is_complete, "a permutation repeats an axis")
    flat, steps = x.reshape(x.size), [axes.pick(strides(x.shape), axis) for axis in order]
    return xp.tabulate(
        [axes.pick(x.shape, axis) for axis in order],
        lambda *at: flat[sum(i * step for i, step in zip(at, steps, strict=True))],
    )


@rule("ConjugateTranspose")
def conjugate_transpose(x: Array, permutation: Array) -> Array:
    return xp.conj(transpose(x, permutation))


@rule("BroadcastTo")
def broadcast_to(x: Array, shape: Array) -> Array:
    return xp.broadcast_to(x, xp.checked_shape(shape.as_sizes()))
