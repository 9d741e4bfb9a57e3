"""Changes of dtype."""

from __future__ import annotations

import functools

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes, elementwise, floats
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.registry import rule

_VECTOR_LENGTH = 16
"""Out of a narrow integer's range, TensorFlow's vector code saturates and its scalar code wraps."""


@rule("Cast")
def cast(x: Array, *, result_dtype: DType, Truncate: bool = False) -> Array:  # noqa: N803
    if Truncate and {x.kind, dtypes.kind(result_dtype)} <= {"f", "c"} and x.dtype.itemsize > 2:
        lost = dtypes.fraction_bits(x.dtype) - dtypes.fraction_bits(result_dtype)
        x = _without_last_bits(x, lost) if lost > 0 else x
    is_narrow = x.kind == "f" and result_dtype.kind in "iu" and result_dtype.itemsize < 4
    if is_narrow and not (isinstance(x.size, int) and x.size < _VECTOR_LENGTH):
        x = xp.clip(x.astype(np.int32), *dtypes.limits(result_dtype))
    return x.astype(result_dtype)


@rule("Bitcast")
def bitcast(x: Array, *, result_dtype: DType) -> Array:
    """Reads the same bytes as another dtype.

    A last axis appears or goes where the widths differ. The low bytes come first.
    """
    if x.dtype == result_dtype:
        return x
    shape = x.shape
    if x.dtype.itemsize < result_dtype.itemsize:
        x = xp.with_shape(x, [*shape[:-1], result_dtype.itemsize // x.dtype.itemsize])
        shape = shape[:-1]
    elif x.dtype.itemsize > result_dtype.itemsize:
        shape = (*shape, x.dtype.itemsize // result_dtype.itemsize)
    if x.kind == "c":
        x = xp.stack([xp.real(x), xp.imag(x)], -1)
    words = x.astype(np.uint8) if x.kind == "b" else xp.bitcast(x, f"u{x.dtype.itemsize}")
    part = dtypes.real_dtype(result_dtype)
    words = _regrouped(words, np.dtype(f"u{part.itemsize}"))
    if result_dtype.kind == "c":
        parts = xp.bitcast(words, part).reshape(*shape, 2)
        return xp.make_complex(parts[..., 0], parts[..., 1])
    return (words != 0 if result_dtype.kind == "b" else xp.bitcast(words, part)).reshape(*shape)


@elementwise
def _without_last_bits(x: Array, count: int) -> Array:
    if x.kind == "c":
        return xp.make_complex(*(_without_last_bits(p(x), count) for p in (xp.real, xp.imag)))
    return xp.where(xp.isnan(x), x, xp.bitcast(floats.bits(x) & -(2**count), x.dtype))


def _regrouped(words: Array, dtype: DType) -> Array:
    """The same bytes as unsigned integers of another width, in some shape."""
    old, new = 8 * words.dtype.itemsize, 8 * dtype.itemsize
    if old == new:
        return words
    if old > new:
        return (xp.expand_dims(words, -1) >> np.arange(0, old, new)).astype(dtype)
    groups = words.reshape(words.size // (new // old), new // old).astype(dtype)
    return functools.reduce(xp.bitwise_or, (groups[:, n] << n * old for n in range(new // old)))
