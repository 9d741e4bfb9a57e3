"""Complex numbers as pairs of reals, which every target can compute with."""

from __future__ import annotations

from typing import Any

import numpy as np

from tf2iree import arrays
from tf2iree.arrays import dtypes
from tf2iree.arrays.array import Array, Operand
from tf2iree.arrays.casts import convert
from tf2iree.arrays.formulas import elementwise, scalar_op, unify
from tf2iree.arrays.loop_nests import zeros


def real(x: Array) -> Array:
    return _part("complex.re", np.real, x) if x.kind == "c" else x


def imag(x: Array) -> Array:
    return _part("complex.im", np.imag, x) if x.kind == "c" else zeros(x.shape, x.dtype)


def make_complex(re: Operand, im: Operand) -> Array:
    """From `float32` or `float64` parts."""
    parts = unify(re, im)
    dtype = np.dtype(f"c{2 * parts[0].dtype.itemsize}")

    def fold(*known: Any) -> Any:
        return np.stack(np.broadcast_arrays(*known), -1).view(dtype)[..., 0]

    return convert(parts, dtype, fold, lambda *xs: scalar_op("complex.create", *xs, dtype=dtype))


def conj(x: Array) -> Array:
    return elementwise(lambda z: make_complex(real(z), -imag(z)))(x) if x.kind == "c" else x


def add(x: Array, y: Array) -> Array:
    return make_complex(real(x) + real(y), imag(x) + imag(y))


def negative(x: Array) -> Array:
    return make_complex(-real(x), -imag(x))


def multiply(x: Array, y: Array) -> Array:
    a, b, c, d = real(x), imag(x), real(y), imag(y)
    return make_complex(a * c - b * d, a * d + b * c)


def scaled(x: Array, factor: Operand) -> Array:
    """The product with a real number."""
    return make_complex(real(x) * factor, imag(x) * factor)


def times_i(x: Array) -> Array:
    return make_complex(-imag(x), real(x))


def divide(x: Array, y: Array) -> Array:
    """Scaled by the divisor's larger part, so that its square neither overflows nor vanishes."""
    scale = arrays.maximum(abs(real(y)), abs(imag(y)))
    a, b, c, d = real(x), imag(x), real(y) / scale, imag(y) / scale
    norm = (c * c + d * d) * scale
    return make_complex((a * c + b * d) / norm, (b * c - a * d) / norm)


def sqrt(x: Array) -> Array:
    """The sign of a zero imaginary part picks the side of the cut."""
    a, b = real(x), imag(x)
    large = arrays.where(abs(b) == np.inf, np.inf, arrays.sqrt(abs(a) * 0.5 + abs(x) * 0.5))
    small = arrays.where(large == 0, 0, abs(b) / (2 * large))
    small = arrays.where(abs(b) == np.inf, np.inf, small)
    im = arrays.floats.copysign(arrays.where(a < 0, large, small), b)
    return make_complex(arrays.where(a < 0, small, large), im)


@elementwise
def magnitude(x: Array) -> Array:
    a, b = abs(real(x)), abs(imag(x))
    large, small = arrays.maximum(a, b), arrays.minimum(a, b)
    ratio = arrays.where(large == 0, 0, small / large)
    is_infinite = (a == np.inf) | (b == np.inf)
    return arrays.where(is_infinite, np.inf, large * arrays.sqrt(1 + ratio * ratio))


def _part(name: str, fold: Any, x: Array) -> Array:
    dtype = dtypes.real_dtype(x.dtype)
    return convert([x], dtype, fold, lambda z: scalar_op(name, z, dtype=dtype))
