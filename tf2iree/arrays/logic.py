"""Comparisons, selection and bits."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from tf2iree.arrays import dtypes, scopes, sizes
from tf2iree.arrays.array import Array, Operand, asarray
from tf2iree.arrays.broadcasting import broadcast_shapes, broadcast_to
from tf2iree.arrays.complex_parts import imag, make_complex, real
from tf2iree.arrays.formulas import Primitive, evaluate, map_elements, scalar_op, unify
from tf2iree.mlir.predicates import CmpFPredicate, CmpIPredicate


def _compare(predicate: CmpIPredicate | CmpFPredicate) -> Callable[[Array, Array], Array]:
    name = "arith.cmpf" if isinstance(predicate, CmpFPredicate) else "arith.cmpi"
    return lambda x, y: scalar_op(name, x, y, dtype=dtypes.BOOL, predicate=predicate)


def _complex_equal(x: Array, y: Array) -> Array:
    return (real(x) == real(y)) & (imag(x) == imag(y))


equal = Primitive(
    np.equal,
    {"iub": _compare(CmpIPredicate.eq), "f": _compare(CmpFPredicate.OEQ), "c": _complex_equal},
    sizes.equal,
    gives_bool=True,
)
not_equal = Primitive(
    np.not_equal,
    {
        "iub": _compare(CmpIPredicate.ne),
        "f": _compare(CmpFPredicate.UNE),
        "c": lambda x, y: ~_complex_equal(x, y),
    },
    lambda a, b: 1 - sizes.equal(a, b),
    gives_bool=True,
)
less = Primitive(
    np.less,
    {
        "i": _compare(CmpIPredicate.slt),
        "ub": _compare(CmpIPredicate.ult),
        "f": _compare(CmpFPredicate.OLT),
    },
    operator.lt,
    gives_bool=True,
)
less_equal = Primitive(
    np.less_equal,
    {
        "i": _compare(CmpIPredicate.sle),
        "ub": _compare(CmpIPredicate.ule),
        "f": _compare(CmpFPredicate.OLE),
    },
    operator.le,
    gives_bool=True,
)

maximum = Primitive(
    np.maximum, {"i": "arith.maxsi", "ub": "arith.maxui", "f": "arith.maximumf"}, sizes.maximum
)


minimum = Primitive(
    np.minimum, {"i": "arith.minsi", "ub": "arith.minui", "f": "arith.minimumf"}, sizes.minimum
)

_and = Primitive(np.bitwise_and, {"iu": "arith.andi"})
_or = Primitive(np.bitwise_or, {"iu": "arith.ori"})
_logical_and = Primitive(np.logical_and, {"b": "arith.andi"}, operator.and_)
_logical_or = Primitive(np.logical_or, {"b": "arith.ori"}, operator.or_)
bitwise_xor = Primitive(np.bitwise_xor, {"iub": "arith.xori"})
left_shift = Primitive(np.left_shift, {"iu": "arith.shli"})
right_shift = Primitive(np.right_shift, {"i": "arith.shrsi", "u": "arith.shrui"})


def bitwise_and(x: Operand, y: Operand) -> Array:
    """Computes `x & y`, of integers or booleans."""
    x, y = unify(x, y)
    return _logical_and(x, y) if x.kind == "b" else _and(x, y)


def bitwise_or(x: Operand, y: Operand) -> Array:
    """Computes `x | y`, of integers or booleans."""
    x, y = unify(x, y)
    return _logical_or(x, y) if x.kind == "b" else _or(x, y)


def invert(x: Array) -> Array:
    """Computes `~x`, of integers or booleans."""
    return equal(x, False) if x.kind == "b" else x ^ ~x.dtype.type(0)


def where(condition: Operand, x: Operand, y: Operand) -> Array:
    """Picks `x` where the condition holds, and `y` elsewhere. Both are computed."""
    operands = [asarray(condition, dtypes.BOOL), *unify(x, y)]
    condition, x, y = operands
    if condition.is_constant and condition.size == 1:
        return broadcast_to(x if condition else y, broadcast_shapes(*(z.shape for z in operands)))
    if (known := evaluate(np.where, sizes.where, operands, x.dtype)) is not None:
        return known
    if not scopes.in_kernel():
        return map_elements(where, operands)
    if x.kind == "c":
        parts = (where(condition, part(x), part(y)) for part in (real, imag))
        return make_complex(*parts)
    return scalar_op("arith.select", *operands)


def isnan(x: Array) -> Array:
    """Whether each element is NaN."""
    return not_equal(x, x)
