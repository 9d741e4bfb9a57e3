"""Keeps a size from data, or a huge constant, from overflowing the size of a buffer."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tf2iree.arrays import sizes
from tf2iree.arrays.checks import require
from tf2iree.arrays.symbolic import Atom, Size, Symbolic, terms

_MOST_ELEMENTS = 2**48


def require_room(shape: Sequence[Size]) -> None:
    """Requires that a new tensor's bytes can be counted. Most shapes need no check."""
    if math.prod(max(_reach(size), 1) for size in shape) <= _MOST_ELEMENTS:
        return
    room: Size = _MOST_ELEMENTS
    fits: Size = True
    for size in sorted(shape, key=lambda size: isinstance(size, Symbolic)):
        fits &= (size >= 0) & (size <= room)
        room //= sizes.maximum(size, 1)
    require(fits, "a tensor would be too large")


def _reach(size: Size) -> float:
    """How far from 0 data can take the size, if the sizes of existing tensors count as 1."""
    return sum(abs(n) * math.prod(map(_atom_reach, atoms)) for atoms, n in terms(size).items())


def _atom_reach(atom: Atom) -> float:
    farthest = max(abs(atom.low), abs(atom.high))
    if math.isfinite(farthest):
        return farthest
    return max(map(_reach, atom.operands), default=1)
