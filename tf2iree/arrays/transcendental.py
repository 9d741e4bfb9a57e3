"""Exponentials, logarithms and their kin, for every floating-point and complex dtype."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tf2iree.arrays import dtypes, exponential, floats, trigonometric
from tf2iree.arrays.approximations import fitted, integral, series
from tf2iree.arrays.array import Array
from tf2iree.arrays.complex_parts import imag, make_complex, real
from tf2iree.arrays.formulas import Primitive, scalar_op
from tf2iree.arrays.logic import maximum, minimum, where


def _precisely(function: Callable[..., Any]) -> Callable[..., Any]:
    """Folds with all the digits that NumPy has, so that the result is rounded once."""

    @functools.wraps(function)
    def fold(*known: Any) -> Any:
        wide = {"f": np.float64, "c": np.complex128}.get(dtypes.kind(known[0].dtype))
        return function(*(x.astype(wide or x.dtype) for x in known))

    return fold


def _polar(size: Array, angle: Array) -> Array:
    sine, cosine = trigonometric.sin_and_cos(angle)
    return make_complex(size * cosine, where(angle == 0, angle, size * sine))


def _complex_exp(z: Array) -> Array:
    return _polar(exp(real(z)), imag(z))


def _complex_expm1(z: Array) -> Array:
    grown = expm1(real(z))
    sine, cosine = trigonometric.sin_and_cos(imag(z) * 0.5)
    fall = 2 * sine * sine
    return make_complex(grown * (1 - fall) - fall, exp(real(z)) * (2 * sine * cosine))


def _complex_log(z: Array) -> Array:
    return make_complex(log(abs(z)), atan2(imag(z), real(z)))


def _complex_log1p(z: Array) -> Array:
    a, b = real(z), imag(z)
    is_small = maximum(abs(a), abs(b)) < 0.5
    size = where(is_small, 0.5 * log1p(a * (2 + a) + b * b), log(abs(z + 1)))
    return make_complex(size, atan2(b, a + 1))


def _complex_power(x: Array, y: Array) -> Array:
    return where(y == 0, 1, where((x == 0) & (real(y) > 0), 0, exp(y * log(x))))


def sinh_and_cosh(x: Array) -> tuple[Array, Array]:
    """Gives the hyperbolic sine and cosine of a real number.

    Halving the exponent puts off the overflow until the result's own.
    """
    grown = expm1(abs(x) * 0.5)
    root = grown + 1
    cosh = 0.5 * root * root + 0.5 / (root * root)
    sinh = where(abs(x) > 40, cosh, 0.5 * grown * (grown + 2) * (1 + 1 / (root * root)))
    return floats.copysign(sinh, x), cosh


def log_add_exp(a: Array, b: Array) -> Array:
    low, high = minimum(a, b), maximum(a, b)
    return where(low == -math.inf, high, high + log1p(exp(low - high)))


def _sin(x: Array) -> Array:
    return trigonometric.sin_and_cos(x)[0]


def _cos(x: Array) -> Array:
    return trigonometric.sin_and_cos(x)[1]


def _complex_sin(z: Array) -> Array:
    (sine, cosine), (sinh, cosh) = trigonometric.sin_and_cos(real(z)), sinh_and_cosh(imag(z))
    return make_complex(sine * cosh, cosine * sinh)


def _complex_cos(z: Array) -> Array:
    (sine, cosine), (sinh, cosh) = trigonometric.sin_and_cos(real(z)), sinh_and_cosh(imag(z))
    return make_complex(cosine * cosh, -sine * sinh)


def _complex_tanh(z: Array) -> Array:
    sinh, cosh = sinh_and_cosh(maximum(minimum(real(z), 40), -40))
    sine, cosine = trigonometric.sin_and_cos(imag(z))
    norm = sinh * sinh + cosine * cosine
    return make_complex(sinh * cosh / norm, sine * cosine / norm)


def _erf(x: Array) -> Array:
    if x.dtype == dtypes.FLOAT32:
        return scalar_op("math.erf", x)
    near = series(x * x, lambda k: (-1) ** k / (math.factorial(k) * (2 * k + 1)), 1)
    return where(abs(x) < 1, x * near * (2 / math.pi**0.5), floats.copysign(1 - erfc(abs(x)), x))


def _erfc(x: Array) -> Array:
    is_single = x.dtype == dtypes.FLOAT32
    limit = 10 if is_single else 28  # The result underflows before.
    size = minimum(abs(x), limit)
    if is_single:
        bell = exp(-size * size)
    else:
        upper, lower = floats.split(size)
        bell = exponential.exp_of_sum(-upper * upper, -lower * (size + upper))
    t = 1 / (size + _ERFC_SHIFT)
    tail = bell * t * fitted(_scaled_erfc, t, 1 / (limit + _ERFC_SHIFT), 1 / _ERFC_SHIFT)
    return where(x < 0, 2 - tail, tail)


_ERFC_SHIFT = 2.5


def _scaled_erfc(t: float) -> float:
    """`erfc(x) * exp(x**2) / t`, which is nearly constant, where `t = 1 / (x + shift)`."""
    x = 1 / t - _ERFC_SHIFT
    return 2 / math.pi**0.5 * integral(lambda s: np.exp(-s * (s + 2 * x))) / t


exp = Primitive(_precisely(np.exp), {"f": exponential.exp, "c": _complex_exp})
expm1 = Primitive(_precisely(np.expm1), {"f": exponential.expm1, "c": _complex_expm1})
log = Primitive(_precisely(np.log), {"f": exponential.log, "c": _complex_log})
log1p = Primitive(_precisely(np.log1p), {"f": exponential.log1p, "c": _complex_log1p})
power = Primitive(
    _precisely(np.power),
    {"f": exponential.power, "iu": exponential.integer_power, "c": _complex_power},
)
sin = Primitive(_precisely(np.sin), {"f": _sin, "c": _complex_sin})
cos = Primitive(_precisely(np.cos), {"f": _cos, "c": _complex_cos})
atan2 = Primitive(_precisely(np.arctan2), {"f": trigonometric.atan2})
tanh = Primitive(_precisely(np.tanh), {"f": exponential.tanh, "c": _complex_tanh})
erf = Primitive(np.vectorize(math.erf, [np.float64]), {"f": _erf})
erfc = Primitive(np.vectorize(math.erfc, [np.float64]), {"f": _erfc})
