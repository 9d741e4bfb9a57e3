"""Histograms."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.row_splits import rows_of
from tf2iree.passes.lower.algorithms.scatters import accumulate_rows, overwrite
from tf2iree.passes.lower.registry import rule


@rule("Bincount")
def bincount(values: Array, size: Array, weights: Array) -> Array:
    return _count(values, size, weights, binary_output=False)


@rule("DenseBincount")
def dense_bincount(
    values: Array, size: Array, weights: Array, *, binary_output: bool = False
) -> Array:
    if values.ndim < 2:
        return _count(values, size, weights, binary_output)
    rows = xp.arange(values.shape[0], values.dtype)[:, None]
    return _count(values, size, weights, binary_output, (values.shape[0], rows))


@rule("SparseBincount")
def sparse_bincount(
    indices: Array,
    values: Array,
    dense_shape: Array,
    size: Array,
    weights: Array,
    *,
    binary_output: bool = False,
) -> Array:
    height, *others = xp.checked_shape(dense_shape.as_sizes())
    if not others:
        return _count(values, size, weights, binary_output)
    rows = xp.with_shape(indices[:, 0], values.shape)
    xp.require_indices(rows, height)
    return _count(values, size, weights, binary_output, (height, rows.astype(values.dtype)))


@rule("RaggedBincount")
def ragged_bincount(
    splits: Array, values: Array, size: Array, weights: Array, *, binary_output: bool = False
) -> Array:
    xp.require((splits[0] == 0) & (splits[-1] == values.size), "splits do not cover the values")
    rows = rows_of(splits, values.size)[0].astype(values.dtype).reshape(*values.shape)
    return _count(values, size, weights, binary_output, (splits.shape[0] - 1, rows))


@rule("HistogramFixedWidth")
def histogram(values: Array, value_range: Array, nbins: Array, *, result_dtype: DType) -> Array:
    """Counts the values in bins of equal width.

    TensorFlow divides in `float64`, which decides the bin of a value that lies on an edge.
    """
    count, (low, high) = nbins.as_size(), xp.with_shape(value_range, [2])
    xp.require(count > 0, "a histogram needs at least one bin")
    xp.require(low < high, "the range of a histogram is empty")
    step = (high.astype(np.float64) - low.astype(np.float64)) / count
    offsets = (xp.maximum(values, low) - low).astype(np.float64)
    bins = xp.minimum(offsets / step, count - 1).astype(np.int32)
    return accumulate_rows(xp.full(bins.shape, 1, result_dtype), bins, count)


def _count(
    values: Array,
    size: Array,
    weights: Array,
    binary_output: bool,
    batch: tuple[Size, Array] | None = None,
) -> Array:
    """Counts values by bin.

    `batch` is the number of histograms, and the one to which each value belongs.
    """
    (width,) = xp.checked_shape(size.as_sizes())
    xp.require(values >= 0, "a value to count is negative")
    height, rows = batch or (1, xp.constant(0, values.dtype))
    bins = xp.where(values < width, rows * width + values, -1).reshape(values.size)
    updates = xp.full(bins.shape, 1, weights.dtype)
    if not binary_output:
        fits = sizes.equal(weights.size, 0) | sizes.equal(weights.size, values.size)
        xp.require(fits, "weights must be empty, or have the shape of the values")
        updates = xp.update_slice(updates, weights.reshape(weights.size), [0])
    counts = accumulate_rows(updates, bins, height * width, overwrite if binary_output else xp.add)
    return counts if batch is None else counts.reshape(height, width)
