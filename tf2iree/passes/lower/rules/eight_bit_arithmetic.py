"""TF1's eight-bit ops that widen to 32 bits: products, sums and batch normalisation."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.floats import rounded
from tf2iree.dialects import nn
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.axes import along_axis
from tf2iree.passes.lower.algorithms.layouts import Layout
from tf2iree.passes.lower.algorithms.levels import Range, require_dtype
from tf2iree.passes.lower.registry import rule


@rule("QuantizedConv2D")
def conv(
    x: Array,
    weights: Array,
    *ends: Array,
    result_dtype: DType,
    strides: Sequence[int],
    padding: str,
    dilations: Sequence[int] = (),
) -> list[Array]:
    of_x, of_weights = _ranges(x, weights, ends, result_dtype)
    if x.ndim != 4 or weights.ndim != 4:
        xp.refuse("the input and the filter must both have rank 4")
    if strides[1] != strides[2] or any(each != 1 for each in dilations):
        xp.refuse("TensorFlow's kernel takes only equal strides, and no dilation")
    x = xp.with_shape(x, [*x.shape[:3], weights.shape[2]], "the input has the wrong depth")
    window = Layout("NHWC").window(x.shape[1:3], weights.shape[:2], strides, padding)
    for axis, count in enumerate(window.positions(x.shape[1:3]), 1):
        # Unlike `Conv2D`, the kernel centres windows that leave a margin.
        margin = x.shape[axis] - (count - 1) * strides[1] - weights.shape[axis - 1]
        if strides[1] > (3 if padding == "VALID" else 2):
            skipped = sizes.maximum(margin - (padding == "VALID"), 0) // 2
            x = xp.slice_axis(x, axis, skipped, x.shape[axis] - skipped)
    # It pads with a byte, which wraps if 0 lies above the range.
    zero = of_x.unbounded_level(0.0).astype(np.int32)
    padded = xp.pad(
        of_x.centred(x), [(0, 0), *window.padding, (0, 0)], -(xp.maximum(zero, 0) & -256)
    )
    unpadded = nn.Window.over(padded.shape[1:3], window.extents, window.strides, "VALID")
    sums = nn.convolve(padded, of_weights.centred(weights), unpadded)
    return [sums, *of_x.times(of_weights).ends]


@rule("QuantizedMatMul")
def matmul(
    a: Array,
    b: Array,
    *ends: Array,
    result_dtype: DType,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> list[Array]:
    of_a, of_b = _proper_ranges(a, b, ends, result_dtype)
    sums = nn.matmul(of_a.centred(a), of_b.centred(b), transpose_a, transpose_b)
    return [sums, *of_a.times(of_b).ends]


@rule("QuantizedMul")
def multiply(x: Array, y: Array, *ends: Array, result_dtype: DType) -> list[Array]:
    of_x, of_y = _proper_ranges(x, y, ends, result_dtype)
    return [of_x.centred(x) * of_y.centred(y), *of_x.times(of_y).ends]


@rule("QuantizedAdd")
def add(x: Array, y: Array, *ends: Array, result_dtype: DType) -> list[Array]:
    of_x, of_y = _proper_ranges(x, y, ends, result_dtype)
    total = _symmetric(_reach(of_x, of_y) * 2.0**14)

    def widened(levels: Array, own: Range, is_scalar: xp.Size) -> Array:
        """A tensor takes even steps from its first level. A scalar is converted exactly."""
        first, second = (total.unbounded_level(own.exact_value(level)) for level in (0, 1))
        stepped = total.bounded(first + levels.astype(np.int64) * (second - first))
        if is_scalar == 0:
            return stepped
        exact = total.exact_level(own.exact_value(levels))
        return xp.where(xp.from_sizes(is_scalar, bool), exact, stepped)

    x_is_scalar = sizes.equal(x.size, 1)
    y_is_scalar = sizes.where(x_is_scalar, 0, sizes.equal(y.size, 1))
    return [widened(x, of_x, x_is_scalar) + widened(y, of_y, y_is_scalar), *total.ends]


@rule("QuantizedBiasAdd")
def bias_add(x: Array, bias: Array, *ends: Array, result_dtype: DType) -> list[Array]:
    require_dtype(x.dtype, np.uint8, np.int8)
    require_dtype(result_dtype, np.int32)
    of_x, of_bias = Range.given(x.dtype, *ends[:2]), Range.given(bias.dtype, *ends[2:])
    x, (bias,) = along_axis(x, -1, bias)
    total = _symmetric(_reach(of_x, of_bias) * 2.0**17)
    offset = total.to_levels(of_bias.to_floats(bias)) + total.exact_level(0.0)
    return [total.to_levels(of_x.to_floats(x)) + offset, *total.ends]


@rule("QuantizedBatchNormWithGlobalNormalization")
def batch_norm(
    *operands: Array, result_dtype: DType, variance_epsilon: float, scale_after_normalization: bool
) -> list[Array]:
    """Computes in fixed point. The operands come in threes: levels, and the ends of their range."""
    require_dtype(operands[0].dtype, np.uint8)
    require_dtype(result_dtype, np.int32)
    x, *vectors = (
        Range.given(levels.dtype, low, high).exact_value(levels)
        for levels, low, high in zip(*(operands[n::3] for n in range(3)), strict=True)
    )
    x, (mean, variance, beta, gamma) = along_axis(x, -1, *vectors)
    scale = 1 / xp.sqrt(variance + variance_epsilon) * (gamma if scale_after_normalization else 1)
    total = _symmetric(xp.constant(2.0**20, np.float32))
    product = total.exact_level(x) * total.exact_level(scale)
    offset = total.exact_level(beta - rounded(mean * scale))
    return [xp.truncate_divide(product, total.exact_level(1.0)) + offset, *total.ends]


def _ranges(x: Array, y: Array, ends: Sequence[Array], result: DType) -> tuple[Range, Range]:
    require_dtype(x.dtype, np.uint8)
    require_dtype(y.dtype, np.uint8)
    require_dtype(result, np.int32)
    return Range.given(x.dtype, *ends[:2]), Range.given(y.dtype, *ends[2:])


def _proper_ranges(x: Array, y: Array, ends: Sequence[Array], result: DType) -> tuple[Range, Range]:
    first, second = _ranges(x, y, ends, result)
    is_proper = (first.high > first.low) & (second.high > second.low)
    xp.require(is_proper, "the maximum of a range must be above its minimum")
    return first, second


def _reach(*ranges: Range) -> Array:
    """How far from 0 the ranges go."""
    return functools.reduce(xp.maximum, (xp.maximum(each.high, -each.low) for each in ranges))


def _symmetric(reach: Array) -> Range:
    return Range.of(np.int32, -reach, reach)
