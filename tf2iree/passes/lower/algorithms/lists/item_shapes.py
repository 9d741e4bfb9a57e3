"""What is known of the shapes of a list's items."""

from __future__ import annotations

import functools
from typing import TypeAlias

from tf2iree import arrays as xp
from tf2iree.arrays import Shape, Size, sizes, symbolic
from tf2iree.arrays.checks import require_if_reached
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.symbolic import is_natural

Hint: TypeAlias = Shape | None
"""TensorFlow's `element_shape`: -1 for a size that it leaves open, and `None` for any rank."""

Common: TypeAlias = tuple[Size | None, ...]
"""The sizes that all items are known to share, and `None` for each axis where they may differ."""

_MISMATCH = "an item does not have the shape that its list asks for"
UNKNOWN_SHAPE = "a list is read before it is written; give it an `element_shape`"


def shared(first: Common, second: Common) -> Common:
    if len(first) != len(second):
        xp.refuse("the items of a list must have one rank")
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def fitted(shape: Shape, hint: Hint) -> Shape:
    """Requires that the shape agrees with the hint, and gives the sizes that are best known."""
    if hint is None:
        return shape
    if len(hint) != len(shape):
        xp.refuse(_MISMATCH)
    for size, wanted in zip(shape, hint, strict=True):
        require_if_reached((wanted < 0) | sizes.equal(size, wanted), _MISMATCH)
    pairs = zip(shape, hint, strict=True)
    return tuple(h if is_natural(h) and not isinstance(n, int) else n for n, h in pairs)


def resolved(*hints: Hint) -> Shape:
    """For each axis, the first size that a hint gives."""
    given = [hint for hint in hints if hint is not None]
    if len(set(map(len, given))) > 1:
        xp.refuse(_MISMATCH)
    axes = zip(*given, strict=True)
    return tuple(_settled(functools.reduce(_first_given, axis)) for axis in axes)


def _first_given(size: Size, fallback: Size) -> Size:
    return sizes.where(size < 0, fallback, size)


def _settled(size: Size) -> Size:
    """A size that is still open fails the call. What follows sees it as unknown, not as 0."""
    require_if_reached(size >= 0, UNKNOWN_SHAPE)
    return symbolic.of_value(index_value(0), low=0) if size == -1 else sizes.maximum(size, 0)
