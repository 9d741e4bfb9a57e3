"""Facts about dtypes that NumPy does not know for `bfloat16`."""

from __future__ import annotations

from typing import Any

import numpy as np

from tf2iree.mlir.types import DType

BOOL = np.dtype(np.bool_)
INT32 = np.dtype(np.int32)
INT64 = np.dtype(np.int64)
FLOAT32 = np.dtype(np.float32)


def kind(dtype: DType) -> str:
    """`b` for bool, `i` and `u` for integers, `f` for every float and `c` for complex."""
    return "f" if dtype.kind == "V" else dtype.kind  # To NumPy, `bfloat16` is opaque.


def is_half(dtype: DType) -> bool:
    return kind(dtype) == "f" and dtype.itemsize == 2


def widened(dtype: DType) -> DType:
    """The dtype to compute in: `float32` for the 16-bit floats, and otherwise the dtype itself."""
    return FLOAT32 if is_half(dtype) else dtype


def real_dtype(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def limits(dtype: DType) -> tuple[Any, Any]:
    """The lowest and the highest finite value."""
    if dtype == BOOL:
        return False, True
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    highest = np.nextafter(dtype.type(np.inf), dtype.type(0))
    return -highest, highest


def fraction_bits(dtype: DType) -> int:
    """The stored bits of the mantissa of a float, or of each part of a complex number."""
    return 7 if dtype.kind == "V" else np.finfo(dtype).nmant
