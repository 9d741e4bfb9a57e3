"""Complex numbers to and from their real and imaginary parts."""

from __future__ import annotations

from typing import Any

import numpy as np

from tf2iree.arrays import dtypes
from tf2iree.arrays.array import Array, Operand
from tf2iree.arrays.formulas import convert, scalar_op, unify
from tf2iree.arrays.loop_nests import zeros


def real(x: Array) -> Array:
    """Gives the real parts. A real array stays as it is."""
    return _part("complex.re", np.real, x) if x.kind == "c" else x


def imag(x: Array) -> Array:
    """Gives the imaginary parts, which are zeros for a real array."""
    return _part("complex.im", np.imag, x) if x.kind == "c" else zeros(x.shape, x.dtype)


def make_complex(re: Operand, im: Operand) -> Array:
    """Joins real and imaginary parts, of `float32` or `float64`."""
    parts = unify(re, im)
    dtype = np.dtype(f"c{2 * parts[0].dtype.itemsize}")

    def fold(*known: Any) -> Any:
        return np.stack(np.broadcast_arrays(*known), -1).view(dtype)[..., 0]

    return convert(parts, dtype, fold, lambda *xs: scalar_op("complex.create", *xs, dtype=dtype))


def _part(name: str, fold: Any, x: Array) -> Array:
    dtype = dtypes.real_dtype(x.dtype)
    return convert([x], dtype, fold, lambda z: scalar_op(name, z, dtype=dtype))
