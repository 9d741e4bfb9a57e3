"""Emits the `index` arithmetic that computes a size, once for each scope."""

from __future__ import annotations

import functools
import math

from iree.compiler import ir

from tf2iree.arrays import scopes, symbolic
from tf2iree.arrays.symbolic import Atom, Size, Symbolic
from tf2iree.errors import InvalidValueError
from tf2iree.mlir import ops
from tf2iree.mlir.predicates import CmpIPredicate

_LEAST, _GREATEST = -(2**63), 2**63 - 1
_IREE_GREATEST_SIZE = 2**53 - 1


def index_value(size: Size) -> ir.Value:
    scope = scopes.current()
    if not isinstance(size, Symbolic):
        number = int(size)
        return scope.once(number, lambda: _constant(number))
    if scope.kernel is not None:
        return scope.kernel.size(size)
    return scope.once(size, lambda: _polynomial(size))


def condition_value(condition: Size) -> ir.Value:
    return _compare("ne", index_value(condition), 0)


def dynamic_values(shape: symbolic.Shape) -> list[ir.Value]:
    """The values of the unknown sizes, which is what MLIR's ops take beside a type."""
    return [index_value(size) for size in shape if isinstance(size, Symbolic)]


def _constant(number: int) -> ir.Value:
    """Emits a constant `index`.

    It wraps, as the host's sums do. They are right as long as their results fit.
    """
    return ops.integer((number - _LEAST) % 2**64 + _LEAST)


def _compare(predicate: str, a: ir.Value, b: Size) -> ir.Value:
    return ops.compare(CmpIPredicate[predicate], a, index_value(b))


def _polynomial(size: Symbolic) -> ir.Value:
    """Adds the constant last and the newest term before it, so that sums share their beginnings."""
    monomial = () if () in size.terms else max(size.terms, key=lambda atoms: atoms[-1].age)
    term = Symbolic({monomial: size.terms[monomial]}) if monomial else size.terms[()]
    if len(size.terms) > 1:
        rest = Symbolic({key: factor for key, factor in size.terms.items() if key != monomial})
        return ops.binary("addi", index_value(rest), index_value(term))
    factors = [scopes.current().once(atom, functools.partial(_atom, atom)) for atom in monomial]
    if size.terms[monomial] != 1:
        factors.insert(0, index_value(size.terms[monomial]))
    product = functools.reduce(functools.partial(ops.binary, "muli"), factors)
    if len(factors) > 1 and _has_misread_bound(size.terms[monomial], monomial):
        product.owner.attributes["overflowFlags"] = ir.Attribute.parse("#arith.overflow<nsw>")
    return product


def _has_misread_bound(factor: int, atoms: symbolic.Monomial) -> bool:
    """Whether IREE's bound for a product has its top bit set, unless it is known not to overflow.

    IREE reads such a bound as negative, and fails on a vector of that length.
    """
    bound = factor * math.prod(min(atom.high, _IREE_GREATEST_SIZE) for atom in atoms)
    return all(atom.low >= 0 for atom in atoms) and _GREATEST < bound < 2**64


def _leaf(atom: Atom) -> ir.Value:
    capture = scopes.root().capture
    (home,) = atom.defined_in
    if capture is None or any(scope.capture == capture for scope in home.outwards()):
        return atom.value
    return capture(atom.value)


def _is_positive(size: Size) -> ir.Value:
    """Emits the test that a size is positive.

    Two sizes are compared as they are, since their difference may overflow.
    """
    constant = symbolic.terms(size).get((), 0)
    parts = [(n, Symbolic({atoms: 1})) for atoms, n in symbolic.terms(size).items() if atoms]
    match sorted(parts, key=lambda part: part[0]):
        case [(1, a)] if -constant >= _LEAST:
            return _compare("sgt", index_value(a), min(-constant, _GREATEST))
        case [(-1, a)] if constant <= _GREATEST:
            return _compare("slt", index_value(a), max(constant, _LEAST))
        case [(1 | -1, _)]:
            return condition_value(1)
        case [(-1, b), (1, a)] if constant in (0, 1):
            return _compare("sge" if constant else "sgt", index_value(a), b)
    return _compare("sgt", index_value(size), 0)


def _atom(atom: Atom) -> ir.Value:
    if atom.operation == "positive":
        return ops.select(_is_positive(atom.operands[0]), index_value(1), index_value(0))
    values = [index_value(operand) for operand in atom.operands]
    match atom.operation:
        case "value":
            return _leaf(atom)
        case "opaque":
            raise InvalidValueError(
                "the unknown sizes of tf ops can only be compared; use tf.Shape"
            )
        case "same":
            return values[0]
        case "min" | "max":
            return ops.binary(f"{atom.operation}si", *values)
        case "zero":
            return ops.select(_compare("eq", values[0], 0), index_value(1), index_value(0))
        case "where":
            return ops.select(_compare("ne", values[0], 0), *values[1:])
        case "broadcast":
            return functools.reduce(lambda a, b: ops.select(_compare("eq", a, 1), b, a), values)
    return _floor_divide(*atom.operands)


def _floor_divide(dividend: Size, divisor: Size) -> ir.Value:
    a, b = index_value(dividend), index_value(divisor)
    if isinstance(divisor, Symbolic):  # A check reports a zero; the process must survive it.
        b = ops.select(_compare("eq", b, 0), index_value(1), b)
    quotient = ops.binary("divsi", a, b)
    if symbolic.is_natural(dividend) and symbolic.is_natural(divisor):
        return quotient
    sign = ops.select(_compare("slt", b, 0), index_value(-1), index_value(1))
    was_rounded_up = _compare("slt", ops.binary("muli", ops.binary("remsi", a, b), sign), 0)
    return ops.select(was_rounded_up, ops.binary("subi", quotient, index_value(1)), quotient)
