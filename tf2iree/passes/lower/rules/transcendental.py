"""Exponentials, logarithms, powers, and the trigonometric and hyperbolic functions."""

from __future__ import annotations

import math

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise, floats
from tf2iree.arrays.complex_numbers import times_i
from tf2iree.arrays.transcendental import sinh_and_cosh
from tf2iree.arrays.trigonometric import sin_and_cos
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.arithmetic import require_of_operand

rule("Exp")(xp.exp)
rule("Expm1")(xp.expm1)
rule("Log")(xp.log)
rule("Log1p")(xp.log1p)
rule("Sin")(xp.sin)
rule("Cos")(xp.cos)
rule("Tanh")(xp.tanh)
rule("Atan2")(xp.atan2)

_HUGE = 2.0**28
"""From here on, a square swallows the 1 that is added to it."""


@rule("Pow")
def power(x: Array, y: Array) -> Array:
    if y.kind != "i":
        return xp.power(x, y)
    require_of_operand(y >= 0, x, "an integer cannot be raised to a negative power")
    return xp.power(x, xp.maximum(y, 0))


@rule("Xlogy")
@elementwise
def xlogy(x: Array, y: Array) -> Array:
    return xp.where(x == 0, 0, x * xp.log(y))


@rule("Xlog1py")
@elementwise
def xlog1py(x: Array, y: Array) -> Array:
    return xp.where(x == 0, 0, x * xp.log1p(y))


@rule("Tan")
@elementwise
def tan(x: Array) -> Array:
    if x.kind == "c":
        return -times_i(xp.tanh(times_i(x)))
    sine, cosine = sin_and_cos(x)
    return sine / cosine


@rule("Sinh")
@elementwise
def sinh(x: Array) -> Array:
    return -times_i(xp.sin(times_i(x))) if x.kind == "c" else sinh_and_cosh(x)[0]


@rule("Cosh")
@elementwise
def cosh(x: Array) -> Array:
    return xp.cos(times_i(x)) if x.kind == "c" else sinh_and_cosh(x)[1]


@rule("Asin")
@elementwise
def asin(x: Array) -> Array:
    if x.kind != "c":
        return xp.atan2(x, xp.sqrt((1 - x) * (1 + x)))
    a, b, c, d = _roots_beside_one(x)
    return xp.make_complex(xp.atan2(xp.real(x), a * c - b * d), asinh(a * d - b * c))


@rule("Acos")
@elementwise
def acos(x: Array) -> Array:
    if x.kind != "c":
        return xp.atan2(xp.sqrt((1 - x) * (1 + x)), x)
    a, b, c, d = _roots_beside_one(x)
    return xp.make_complex(2 * xp.atan2(a, c), asinh(c * b - d * a))


@rule("Atan")
@elementwise
def atan(x: Array) -> Array:
    return -times_i(atanh(times_i(x))) if x.kind == "c" else xp.atan2(x, 1)


@rule("Asinh")
@elementwise
def asinh(x: Array) -> Array:
    if x.kind == "c":
        return -times_i(asin(times_i(x)))
    size = abs(x)
    excess = size + size * size / (1 + xp.sqrt(1 + size * size))
    return floats.copysign(_log1p_or_log_of_double(excess, size), x)


@rule("Acosh")
@elementwise
def acosh(x: Array) -> Array:
    if x.kind == "c":
        angle = acos(x)
        return xp.make_complex(abs(xp.imag(angle)), floats.copysign(xp.real(angle), xp.imag(x)))
    return _log1p_or_log_of_double(x - 1 + xp.sqrt(x - 1) * xp.sqrt(x + 1), x)


@rule("Atanh")
@elementwise
def atanh(x: Array) -> Array:
    if x.kind == "c":
        a, b = abs(xp.real(x)), xp.imag(x)
        re = floats.copysign(0.25 * xp.log1p(4 * a / ((1 - a) * (1 - a) + b * b)), xp.real(x))
        return xp.make_complex(re, 0.5 * xp.atan2(2 * b, (1 - a) * (1 + a) - b * b))
    return floats.copysign(0.5 * xp.log1p(2 * abs(x) / (1 - abs(x))), x)


def _log1p_or_log_of_double(excess: Array, x: Array) -> Array:
    """`log1p(excess)`, where the excess tends to `2 * x` and may overflow."""
    result = xp.log1p(xp.where(x > _HUGE, x - 1, excess))
    return xp.where(x > _HUGE, result + math.log(2), result)


def _roots_beside_one(z: Array) -> tuple[Array, ...]:
    """The parts of `sqrt(1 - z)` and `sqrt(1 + z)`, in which Kahan's formulas do not cancel."""
    re, im = xp.real(z), xp.imag(z)
    roots = (xp.sqrt(xp.make_complex(1 - re, -im)), xp.sqrt(xp.make_complex(1 + re, im)))
    return tuple(part(root) for root in roots for part in (xp.real, xp.imag))
