"""Axes that are computed at run time, for ops whose result has a known rank all the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, scopes, sizes
from tf2iree.arrays.slicing import replaced
from tf2iree.errors import InvalidValueError


def normalized(axes: Array, rank: int) -> Shape:
    """The axes, counted from the front. Requires that each is in range."""
    given = axes.as_sizes()
    for axis in given:
        xp.require((axis >= -rank) & (axis < rank), f"an axis is out of range for rank {rank}")
    return tuple(sizes.where(axis < 0, axis + rank, axis) for axis in given)


def pick(items: Sequence[Size], position: Size) -> Size:
    """`items[position]`, for a position that is in range."""
    picked = items[-1]
    for number, item in enumerate(items[:-1]):
        picked = sizes.where(sizes.equal(position, number), item, picked)
    return picked


def occurrences(axes: Iterable[Size], rank: int) -> Shape:
    """How often each axis is listed."""
    listed = list(axes)
    return tuple(sizes.total(sizes.equal(axis, n) for axis in listed) for n in range(rank))


def for_each_axis(axis: Array, rank: int, lower: Callable[[int], Sequence[Array]]) -> list[Array]:
    """`lower(axis)`. An axis that is not a constant chooses among those that the shapes allow."""
    (chosen,) = normalized(axis, rank)
    if isinstance(chosen, int):
        return list(lower(chosen))
    possible = [n for n in range(rank) if _is_possible(lower, n)] or [0]
    xp.require(sizes.total(sizes.equal(chosen, n) for n in possible), "an axis does not fit")

    def among(first: int, *others: int) -> list[Array]:
        if not others:
            return list(lower(first))
        return xp.cond(sizes.equal(chosen, first), lambda: lower(first), lambda: among(*others))

    return among(*possible)


def along_axis(x: Array, axis: int, *vectors: Array) -> tuple[Array, list[Array]]:
    """Makes vectors with an entry for each slice of `x` broadcast with it. They must fit it."""
    axis = xp.normalize_axis(axis, x.ndim)
    (size,) = xp.same_shape([x.shape[axis]], *(vector.shape for vector in vectors))
    x = xp.with_shape(x, replaced(x.shape, axis, size))
    return x, [vector.reshape(size, *[1] * (x.ndim - axis - 1)) for vector in vectors]


def _is_possible(lower: Callable[[int], Sequence[Array]], axis: int) -> bool:
    draft = scopes.Draft()
    try:
        with draft.scope.entered():
            lower(axis)
    except InvalidValueError:
        return False
    finally:
        draft.discard()
    return True
