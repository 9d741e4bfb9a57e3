"""What the kernels assume of a size that is unknown until run time. It only steers their tuning."""

from __future__ import annotations

import math

from tf2iree.arrays import Size, symbolic

_USUAL_SEQUENCE = 128
_SMALLEST_IMAGE_SIDE = 7
_POSSIBLE_BATCH = 4


def known_factor(size: Size) -> int:
    """A number that divides the size, whatever it is at run time."""
    return math.gcd(*symbolic.terms(size).values())


def typical(size: Size) -> int:
    """The length of one loop. In `49 * n`, `n` is a batch of 1; a bare unknown is a sequence."""
    factor = known_factor(size)
    is_linear = all(len(monomial) == 1 for monomial in symbolic.terms(size))
    is_batch = factor >= _SMALLEST_IMAGE_SIDE and is_linear
    return factor if isinstance(size, int) or is_batch else _USUAL_SEQUENCE * factor


def typical_elements(count: Size) -> int:
    """The size of a whole tensor. One unknown factor is a batch of 1, and any other a sequence."""
    terms = symbolic.terms(count).items()
    return sum(factor * _USUAL_SEQUENCE ** max(len(atoms) - 1, 0) for atoms, factor in terms)


def cautious(size: Size) -> int:
    """The length of one axis that may be the batch, and is then no use as the rows of a tile."""
    return size if isinstance(size, int) else _POSSIBLE_BATCH
