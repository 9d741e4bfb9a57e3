"""Complex numbers as pairs of reals, which every target can compute with."""

from __future__ import annotations

import numpy as np

from tf2iree.arrays.array import Array, Operand
from tf2iree.arrays.complex_parts import imag, make_complex, real
from tf2iree.arrays.floats import copysign
from tf2iree.arrays.formulas import Primitive, elementwise
from tf2iree.arrays.logic import maximum, minimum, where

_real_sqrt = Primitive(np.sqrt, {"f": "math.sqrt"})


def conj(x: Array) -> Array:
    """Gives the complex conjugate. A real array stays as it is."""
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
    """Divides complex numbers.

    Both are scaled by the divisor's larger part, so that its square neither overflows nor vanishes.
    """
    scale = maximum(abs(real(y)), abs(imag(y)))
    a, b, c, d = real(x), imag(x), real(y) / scale, imag(y) / scale
    norm = (c * c + d * d) * scale
    return make_complex((a * c + b * d) / norm, (b * c - a * d) / norm)


def sqrt(x: Array) -> Array:
    """The sign of a zero imaginary part picks the side of the cut."""
    a, b = real(x), imag(x)
    large = where(abs(b) == np.inf, np.inf, _real_sqrt(abs(a) * 0.5 + abs(x) * 0.5))
    small = where(large == 0, 0, abs(b) / (2 * large))
    small = where(abs(b) == np.inf, np.inf, small)
    im = copysign(where(a < 0, large, small), b)
    return make_complex(where(a < 0, small, large), im)


@elementwise
def magnitude(x: Array) -> Array:
    a, b = abs(real(x)), abs(imag(x))
    large, small = maximum(a, b), minimum(a, b)
    ratio = where(large == 0, 0, small / large)
    is_infinite = (a == np.inf) | (b == np.inf)
    return where(is_infinite, np.inf, large * _real_sqrt(1 + ratio * ratio))
