"""Sizes that are known only at run time, as polynomials that simplify at compile time."""

from __future__ import annotations

import functools
import itertools
import math
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from iree.compiler import ir

from tf2iree.arrays import forward, scopes
from tf2iree.errors import InvalidValueError


@dataclass(frozen=True, eq=False)
class Atom:
    """What polynomials cannot take apart: an SSA value, or an operation such as `min`."""

    operation: str
    operands: tuple[Size, ...]
    low: float
    high: float
    defined_in: frozenset[scopes.Scope]
    value: ir.Value | None = None
    ceilings: tuple[Size, ...] = ()
    """Sizes that it stays below, as a loop's index does its count."""
    serial: int = field(default_factory=itertools.count().__next__)

    @functools.cached_property
    def age(self) -> tuple[int, int]:
        """Sorts atoms by the newest value that they need, so that outer loops' terms come first."""
        atoms = (atom for size in self.operands for monomial in terms(size) for atom in monomial)
        return max((atom.age[0] for atom in atoms), default=self.serial), self.serial


Monomial: TypeAlias = tuple[Atom, ...]

_ATOMS: weakref.WeakValueDictionary[Any, Atom] = weakref.WeakValueDictionary()


class Symbolic:
    """A size that is not a plain integer."""

    __array_ufunc__ = None  # NumPy's integers then leave their operators to ours.

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = dict(sorted(terms.items(), key=_ages) if len(terms) > 1 else terms.items())
        self._hash = hash(tuple(self.terms.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbolic) and self.terms == other.terms

    def __repr__(self) -> str:
        return "?"

    def __bool__(self) -> bool:
        return bool(self.__index__())

    def __index__(self) -> int:
        raise InvalidValueError("needs a size that is unknown until run time; fix it with `shapes`")

    def __add__(self, other: Size) -> Size:
        if not _is_size(other):
            return NotImplemented
        return self if other == 0 else polynomial([*self.terms.items(), *terms(other).items()])

    def __mul__(self, other: Size) -> Size:
        if not _is_size(other):
            return NotImplemented
        if other == 1:
            return self
        if not isinstance(other, Symbolic):
            factor = int(other)
            return Symbolic({m: n * factor for m, n in self.terms.items()}) if factor else 0
        pairs = itertools.product(self.terms.items(), terms(other).items())
        return polynomial((monomial_of(a + b), m * n) for (a, m), (b, n) in pairs)

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other if _is_size(other) else NotImplemented

    def __rsub__(self, other: int) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return forward.call("size_quotient", self, other) if _is_size(other) else NotImplemented

    def __rfloordiv__(self, other: int) -> Size:
        return forward.call("size_quotient", other, self)

    def __mod__(self, other: Size) -> Size:
        return forward.call("size_modulo", self, other) if _is_size(other) else NotImplemented

    def __rmod__(self, other: int) -> Size:
        return forward.call("size_modulo", other, self)

    def __lt__(self, other: Size) -> Size:
        return _is_positive(other - self) if _is_size(other) else NotImplemented

    def __gt__(self, other: Size) -> Size:
        return _is_positive(self - other) if _is_size(other) else NotImplemented

    def __le__(self, other: Size) -> Size:
        return self < other + 1 if _is_size(other) else NotImplemented

    def __ge__(self, other: Size) -> Size:
        return self > other - 1 if _is_size(other) else NotImplemented

    def __and__(self, other: Size) -> Size:
        return forward.call("size_minimum", self, other) if _is_size(other) else NotImplemented

    def __or__(self, other: Size) -> Size:
        return forward.call("size_maximum", self, other) if _is_size(other) else NotImplemented

    __radd__ = __add__
    __rmul__ = __mul__
    __rand__ = __and__
    __ror__ = __or__


Size: TypeAlias = int | Symbolic
Shape: TypeAlias = tuple[Size, ...]


def of_value(
    value: ir.Value, low: float = -math.inf, high: float = math.inf, below: Iterable[Size] = ()
) -> Symbolic:
    """The size that an `index` value of the current scope holds."""
    atom = Atom("value", (), low, high, frozenset([scopes.current()]), value, tuple(below))
    return Symbolic({(atom,): 1})


def opaque() -> Symbolic:
    """An unknown size that no value holds. It can be compared, and never be computed."""
    return Symbolic({(Atom("opaque", (), 0, math.inf, frozenset()),): 1})


def polynomial(summands: Iterable[tuple[Monomial, int]]) -> Size:
    sums: dict[Monomial, int] = {}
    for monomial, coefficient in summands:
        sums[monomial] = sums.get(monomial, 0) + coefficient
    sums = {monomial: coefficient for monomial, coefficient in sums.items() if coefficient}
    return Symbolic(sums) if any(sums) else sums.get((), 0)


def monomial_of(atoms: Iterable[Atom]) -> Monomial:
    return tuple(sorted(atoms, key=lambda atom: atom.age))


def apply(operation: str, operands: tuple[Size, ...], low: float, high: float) -> Size:
    """An operation whose result has these bounds. The same operands give the same atom."""
    if low == high:
        return int(low)
    new = Atom(operation, operands, low, high, _scopes_of(operands))
    return Symbolic({(_ATOMS.setdefault((operation, *map(_fingerprint, operands)), new),): 1})


def operands_of(operation: str, size: Size) -> tuple[Size, ...]:
    """Gives the operands of a size that is just that operation, and nothing for any other."""
    match list(terms(size).items()):
        case [((atom,), 1)] if atom.operation == operation:
            return atom.operands
    return ()


def terms(size: Size) -> Mapping[Monomial, int]:
    return size.terms if isinstance(size, Symbolic) else {(): int(size)}


def bounds(size: Size) -> tuple[float, float]:
    """The least and the greatest value that the size can have."""
    if not isinstance(size, Symbolic):
        return size, size
    low: float = 0  # Integers stay exact.
    high: float = 0
    for monomial, coefficient in size.terms.items():
        ends: list[float] = [coefficient]
        for atom in monomial:
            ends = [end * b if end and b else 0 for end in ends for b in (atom.low, atom.high)]
            ends = [min(ends), max(ends)]
        low, high = low + ends[0], high + ends[-1]
    for monomial, coefficient in size.terms.items():
        if len(monomial) != 1:
            continue
        for ceiling in monomial[0].ceilings:
            at_last = bounds(size + (ceiling - 1 - Symbolic({monomial: 1})) * coefficient)
            low = max(low, at_last[0]) if coefficient < 0 else low
            high = min(high, at_last[1]) if coefficient > 0 else high
    return low, high


def is_known_true(condition: Size) -> bool:
    """Whether a condition on sizes holds whatever they turn out to be."""
    return not isinstance(condition, Symbolic) and bool(condition)


def is_natural(size: Size) -> bool:
    """Whether the size is known not to be negative."""
    return bounds(size)[0] >= 0


def is_visible(size: Size) -> bool:
    """Whether the current scope can compute the size; it cannot look into a loop or a branch."""
    return _scopes_of([size]) <= set(scopes.current().outwards())


def _is_size(value: object) -> bool:
    return hasattr(value, "__index__")


def _ages(term: tuple[Monomial, int]) -> list[tuple[int, int]]:
    return [atom.age for atom in term[0]]


def _scopes_of(operands: Iterable[Size]) -> frozenset[scopes.Scope]:
    atoms = (atom for size in operands for monomial in terms(size) for atom in monomial)
    return frozenset().union(*(atom.defined_in for atom in atoms))


def _fingerprint(size: Size) -> frozenset[tuple[int, ...]]:
    """A key that holds no atom, since that would keep its module and all its weights alive."""
    return frozenset(
        (coefficient, *(atom.serial for atom in monomial))
        for monomial, coefficient in terms(size).items()
    )


def _is_positive(size: Size) -> Size:
    low, high = bounds(size)
    return low > 0 if low > 0 or high <= 0 else apply("positive", (size,), 0, 1)
