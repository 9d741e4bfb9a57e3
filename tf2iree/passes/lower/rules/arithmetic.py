"""Element-wise arithmetic and rounding."""

from __future__ import annotations

import functools

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise, floats, sizes, symbolic
from tf2iree.arrays.array import is_known
from tf2iree.arrays.checks import require_if_reached
from tf2iree.passes.lower.registry import rule

rule("Add", "AddV2")(xp.add)
rule("Sub")(xp.subtract)
rule("Mul")(xp.multiply)
rule("Neg")(xp.negative)
rule("Abs")(xp.absolute)
rule("Sign")(xp.sign)
rule("Maximum")(xp.maximum)
rule("Minimum")(xp.minimum)
rule("Floor")(xp.floor)
rule("Ceil")(xp.ceil)
rule("Sqrt")(xp.sqrt)


@rule("AddN", "AccumulateNV2")
def add_n(*terms: Array) -> Array:
    if not isinstance(terms[0], Array):  # The gradients of tensor lists.
        return sum(terms[1:], terms[0])
    shape = xp.same_shape(*(term.shape for term in terms))
    return functools.reduce(xp.add, (xp.with_shape(term, shape) for term in terms))


@rule("Div", "RealDiv")
def div(x: Array, y: Array) -> Array:
    return truncate_div(x, y) if x.kind in "iu" else x / y


@rule("TruncateDiv")
def truncate_div(x: Array, y: Array) -> Array:
    if x.kind == "f":
        return _truncate(x / y)
    if _are_natural_sizes(x, y):
        return floor_div(x, y)
    return xp.truncate_divide(x, _divisor(x, y))


@rule("FloorDiv")
def floor_div(x: Array, y: Array) -> Array:
    return xp.floor(x / y) if x.kind == "f" else x // _divisor(x, y)


@rule("Mod", "TruncateMod")
def truncate_mod(x: Array, y: Array) -> Array:
    return floor_mod(x, y) if _are_natural_sizes(x, y) else xp.fmod(x, _divisor(x, y))


@rule("FloorMod")
def floor_mod(x: Array, y: Array) -> Array:
    return x % _divisor(x, y)


@rule("DivNoNan")
@elementwise
def div_no_nan(x: Array, y: Array) -> Array:
    return xp.where(y == 0, 0, x / y)


@rule("MulNoNan")
@elementwise
def mul_no_nan(x: Array, y: Array) -> Array:
    return xp.where(y == 0, 0, x * y)


@rule("Xdivy")
@elementwise
def xdivy(x: Array, y: Array) -> Array:
    return xp.where(x == 0, 0, x / y)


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


@rule("Round", "Rint")
def round_(x: Array) -> Array:
    return xp.rint(x) if x.kind == "f" else x


@rule("ClipByValue")
def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    low, high = (xp.with_shape(end, x.shape) if end.ndim else end for end in (low, high))
    return elementwise(xp.clip)(x, low, high)


@rule("NextAfter")
@elementwise
def next_after(x: Array, toward: Array) -> Array:
    one = xp.constant(1, floats.bits(x).dtype)
    # Signs are set on the bits, since the processor flushes the least floats to zero.
    least = xp.where(toward < 0, one | np.iinfo(one.dtype).min, one)
    stepped = floats.bits(x) + xp.where((x < toward) == (x > 0), one, -one)
    result = xp.bitcast(xp.where(x == 0, least, stepped), x.dtype)
    return xp.where(x == toward, toward, xp.where(xp.isnan(x) | xp.isnan(toward), np.nan, result))


@rule("Cross")
def cross(a: Array, b: Array) -> Array:
    shape = xp.same_shape((*a.shape[:-1], 3), a.shape, b.shape)
    a, b = xp.with_shape(a, shape), xp.with_shape(b, shape)

    def element(*indices: Array) -> Array:
        *batch, axis = indices
        following, last = ((*batch, (axis + step) % 3) for step in (1, 2))
        return a[following] * b[last] - a[last] * b[following]

    return xp.tabulate(shape, element)


def require_of_operand(condition: Array, other: Array, message: str) -> None:
    """A bad element fails the call only if it is used: the other operand may be empty."""
    holds = xp.all(condition).as_size() | sizes.equal(other.size, 0)
    require_if_reached(holds, message)


@elementwise
def _truncate(x: Array) -> Array:
    return xp.where(x < 0, xp.ceil(x), xp.floor(x))


def _are_natural_sizes(x: Array, y: Array) -> bool:
    """Whether both operands are sizes that are not negative.

    Then both ways of rounding agree, and the host tracks the one that rounds down.
    """
    if not is_known(x) or not is_known(y) or (x.is_constant and y.is_constant):
        return False
    return all(symbolic.is_natural(size) for size in (*x.as_sizes(), *y.as_sizes()))


def _divisor(x: Array, y: Array) -> Array:
    if y.kind in "iu":
        require_of_operand(y != 0, x, "integer division by zero")
    return y
