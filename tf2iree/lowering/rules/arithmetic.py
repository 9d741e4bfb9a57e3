"""Element-wise arithmetic."""

from __future__ import annotations

import functools

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise
from tf2iree.lowering.registry import rule

rule("Add", "AddV2")(xp.add)
rule("Sub")(xp.subtract)
rule("Mul")(xp.multiply)
rule("RealDiv")(xp.divide)
rule("Neg")(xp.negative)
rule("Abs", "ComplexAbs")(xp.absolute)
rule("Maximum")(xp.maximum)
rule("Minimum")(xp.minimum)
rule("Floor")(xp.floor)
rule("Ceil")(xp.ceil)
rule("Rint")(xp.rint)
rule("Sqrt")(xp.sqrt)
rule("Exp")(xp.exp)
rule("Log")(xp.log)
rule("Sin")(xp.sin)
rule("Cos")(xp.cos)
rule("Tanh")(xp.tanh)
rule("Erf")(xp.erf)


@rule("AddN")
def add_n(*terms: Array) -> Array:
    if not isinstance(terms[0], Array):  # The gradients of tensor lists.
        return sum(terms[1:], terms[0])
    shape = xp.same_shape(*(term.shape for term in terms))
    return functools.reduce(xp.add, (xp.with_shape(term, shape) for term in terms))


@rule("FloorDiv")
def floor_div(x: Array, y: Array) -> Array:
    return x // _divisor(y)


@rule("FloorMod")
def floor_mod(x: Array, y: Array) -> Array:
    return x % _divisor(y)


@rule("Square")
def square(x: Array) -> Array:
    return x * x


@rule("SquaredDifference")
@elementwise
def squared_difference(x: Array, y: Array) -> Array:
    difference = x - y
    return difference * xp.conj(difference)


@rule("Reciprocal", "Inv")
def reciprocal(x: Array) -> Array:
    return 1 / x


@rule("Rsqrt")
@elementwise
def rsqrt(x: Array) -> Array:
    return 1 / xp.sqrt(x)


@rule("Erfc")
@elementwise
def erfc(x: Array) -> Array:
    return 1 - xp.erf(x)


@rule("Cast")
def cast(x: Array, *, result_dtype: str) -> Array:
    return x.astype(result_dtype)


def _divisor(y: Array) -> Array:
    if y.kind in "iu":
        xp.require(y != 0, "integer division by zero")
    return y
