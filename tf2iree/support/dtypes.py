"""NumPy dtypes by name."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def dtype_named(name: str) -> np.dtype[Any]:
    """Like `np.dtype`, but it knows `bfloat16` too, and strings are objects."""
    if name == "string":
        return np.dtype(object)
    if name == "bfloat16":
        import ml_dtypes  # Slower to import than all the rest of the package, and rarely needed.

        return np.dtype(ml_dtypes.bfloat16)
    return np.dtype(name)


def dtype_name(dtype: np.dtype[Any]) -> str:
    """The inverse of `dtype_named`."""
    return "string" if dtype.kind == "O" else dtype.name


def as_array(value: Any) -> NDArray[Any]:
    """Like `np.asarray`, but one string becomes an object too, and so keeps a NUL at its end."""
    plain = value.numpy() if hasattr(value, "numpy") else value
    return np.asarray(plain, object if isinstance(plain, bytes) else None)
