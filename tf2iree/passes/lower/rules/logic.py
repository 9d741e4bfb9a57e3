"""Comparisons, selection and bits."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise
from tf2iree.passes.lower.control_flow import truth
from tf2iree.passes.lower.registry import rule

rule("Less")(xp.less)
rule("LessEqual")(xp.less_equal)
rule("IsNan")(xp.isnan)
rule("IsInf")(xp.isinf)
rule("IsFinite")(xp.isfinite)
rule("LogicalAnd", "BitwiseAnd")(xp.bitwise_and)
rule("LogicalOr", "BitwiseOr")(xp.bitwise_or)
rule("BitwiseXor")(xp.bitwise_xor)
rule("LogicalNot", "Invert")(xp.invert)
rule("SelectV2")(xp.where)


def _equality(compare: Callable[..., Array], *, otherwise: bool) -> Callable[..., Array]:
    def lower(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Array:
        # The answer for shapes that do not fit is a scalar, so it needs sizes that are known.
        axes = zip(reversed(x.shape), reversed(y.shape), strict=False)
        clash = any(len({n for n in axis if isinstance(n, int)} - {1}) > 1 for axis in axes)
        return xp.constant(otherwise) if clash and not incompatible_shape_error else compare(x, y)

    return lower


rule("Equal")(_equality(xp.equal, otherwise=False))
rule("NotEqual")(_equality(xp.not_equal, otherwise=True))


@rule("Greater")
def greater(x: Array, y: Array) -> Array:
    return x > y


@rule("GreaterEqual")
def greater_equal(x: Array, y: Array) -> Array:
    return x >= y


@rule("ApproximateEqual")
def approximate_equal(x: Array, y: Array, *, tolerance: float = 1e-5) -> Array:
    return abs(x - xp.with_shape(y, x.shape)) <= tolerance


@rule("Select")
def select(condition: Array, x: Array, y: Array) -> Array:
    """Selects from two tensors.

    The condition is a scalar, has an entry for each row, or has one for each element.
    """
    shape = xp.same_shape(x.shape, y.shape)
    if condition.ndim:
        condition = xp.with_shape(condition, shape[:1] if condition.ndim == 1 else shape)
        shape = (*condition.shape, *shape[condition.ndim :])
        condition = condition.reshape(*condition.shape, *[1] * (x.ndim - condition.ndim))
    return xp.where(condition, xp.with_shape(x, shape), xp.with_shape(y, shape))


rule("ToBool")(truth)


@rule("LeftShift")
@elementwise
def left_shift(x: Array, count: Array) -> Array:
    return x << xp.clip(count, 0, 8 * x.dtype.itemsize - 1)


@rule("RightShift")
@elementwise
def right_shift(x: Array, count: Array) -> Array:
    return x >> xp.clip(count, 0, 8 * x.dtype.itemsize - 1)


@rule("PopulationCount")
@elementwise
def population_count(x: Array) -> Array:
    """Adds neighbouring fields of 1, 2, 4, ... bits."""
    width = 8 * x.dtype.itemsize
    counts = xp.bitcast(x, f"u{x.dtype.itemsize}")
    for field in (2**n for n in range(width.bit_length() - 1)):
        every_other = (2**width - 1) // (2**field + 1)
        counts = (counts & every_other) + (counts >> field & every_other)
    return counts.astype(np.uint8)
