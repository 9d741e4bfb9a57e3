"""Arithmetic, with TensorFlow's rounding. Integers wrap around, and nothing traps."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from tf2iree.arrays import complex_numbers, sizes
from tf2iree.arrays.array import Array, Operand
from tf2iree.arrays.casts import bitcast
from tf2iree.arrays.control import while_loop
from tf2iree.arrays.floats import bits, copysign, floor
from tf2iree.arrays.formulas import Primitive, elementwise, scalar_op
from tf2iree.arrays.logic import maximum, minimum, where

add = Primitive(
    np.add, {"iu": "arith.addi", "f": "arith.addf", "c": complex_numbers.add}, operator.add
)
subtract = Primitive(
    np.subtract,
    {"iu": "arith.subi", "f": "arith.subf", "c": lambda x, y: x + -y},
    operator.sub,
)
multiply = Primitive(
    np.multiply,
    {"iu": "arith.muli", "f": "arith.mulf", "c": complex_numbers.multiply},
    operator.mul,
)
divide = Primitive(np.divide, {"f": "arith.divf", "c": complex_numbers.divide})
negative = Primitive(
    np.negative,
    {"iu": lambda x: 0 - x, "f": "arith.negf", "c": complex_numbers.negative},
    operator.neg,
)
_absolute = Primitive(
    np.absolute,
    {"i": lambda x: maximum(x, -x), "u": lambda x: x, "f": "math.absf"},
    lambda size: sizes.maximum(size, -size),
)
sqrt = Primitive(np.sqrt, {"f": "math.sqrt", "c": complex_numbers.sqrt})


def absolute(x: Array) -> Array:
    """Gives the magnitude of each element. That of a complex number is real."""
    return complex_numbers.magnitude(x) if x.kind == "c" else _absolute(x)


def clip(x: Operand, low: Operand, high: Operand) -> Array:
    """Limits each element to the range from `low` to `high`."""
    return maximum(minimum(x, high), low)


@elementwise
def sign(x: Array) -> Array:
    """Gives -1, 0 or 1 for each element; for a complex one, `x / abs(x)`."""
    if x.kind == "c":
        size = abs(x)
        return where(size == 0, 0, complex_numbers.scaled(x, 1 / size))
    return where(x > 0, 1, x if x.kind == "u" else where(x < 0, -1, where(x == 0, 0, x)))


def _fold_high_product(x: Any, y: Any) -> Any:
    return (x.astype(object) * y.astype(object)) >> (8 * x.dtype.itemsize)


def _high_product(x: Array, y: Array) -> Array:
    """Gives the upper half of a product.

    It is built from half words, since IREE cannot lower `arith.mului_extended` on vectors of rank
    2.
    """
    half = 4 * x.dtype.itemsize
    mask = (1 << half) - 1
    first = (x >> half) * (y & mask) + ((x & mask) * (y & mask) >> half)
    second = (x & mask) * (y >> half) + (first & mask)
    return (x >> half) * (y >> half) + (first >> half) + (second >> half)


multiply_high = Primitive(_fold_high_product, {"u": _high_product})
"""The upper half of the product, which `multiply` drops."""


def _signed_quotient(x: Array, y: Array) -> Array:
    """The processor traps on a division by 0, and on one of the lowest integer by -1."""
    quotient = scalar_op("arith.divsi", x, where((y == 0) | (y == -1), 1, y))
    return where(y == -1, -x, quotient)


def _fold_quotient(x: Any, y: Any) -> Any:
    return (x - np.fmod(x, y)) // y


def _unsigned_quotient(x: Array, y: Array) -> Array:
    return scalar_op("arith.divui", x, maximum(y, 1))


def _integer_fmod(x: Array, y: Array) -> Array:
    return x - truncate_divide(x, y) * y


def _float_fmod(x: Array, y: Array) -> Array:
    """Gives the remainder of floats, by exact long division.

    IREE's own is inexact on Vulkan, and missing for `float64` on CPUs.
    """
    info, divisor = np.finfo(x.dtype), abs(y)
    is_valid = (abs(x) < np.inf) & (divisor >= info.smallest_normal)
    mantissa = bits(divisor) & (2**info.nmant - 1)

    def subtract_multiple(rest: Array) -> list[Array]:
        aligned = bitcast(bits(rest) & -(2**info.nmant) | mantissa, x.dtype)
        return [rest - where(aligned > rest, aligned * 0.5, aligned)]

    start = [where(is_valid, abs(x), np.nan)]
    (rest,) = while_loop(lambda rest: rest >= divisor, subtract_multiple, start)
    return copysign(rest, x)


def _rounds_up(rest: Array, y: Array) -> Array:
    return (rest != 0) & ((rest < 0) != (y < 0))


def _floor_quotient(x: Array, y: Array) -> Array:
    quotient = truncate_divide(x, y)
    return where(_rounds_up(x - quotient * y, y), quotient - 1, quotient)


def _fold_floor_quotient(x: Any, y: Any) -> Any:
    return x // y if x.dtype.kind in "iu" else np.floor(x / y)


def _floor_remainder(x: Array, y: Array) -> Array:
    rest = fmod(x, y)
    return where(_rounds_up(rest, y), rest + y, rest)


truncate_divide = Primitive(_fold_quotient, {"i": _signed_quotient, "u": _unsigned_quotient})
"""Of integers; it rounds toward zero."""
fmod = Primitive(np.fmod, {"iu": _integer_fmod, "f": _float_fmod})
floor_divide = Primitive(
    _fold_floor_quotient,
    {"i": _floor_quotient, "u": _unsigned_quotient, "f": lambda x, y: floor(x / y)},
    operator.floordiv,
)
remainder = Primitive(np.remainder, {"if": _floor_remainder, "u": _integer_fmod}, operator.mod)
