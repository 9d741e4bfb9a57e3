"""Finds out how often a loop runs, from its counters and its condition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tf2iree.arrays import sizes
from tf2iree.arrays.array import Array, asarray, from_sizes
from tf2iree.arrays.sizes import Size


def steps(current: Sequence[Any], results: Sequence[Any]) -> dict[int, int]:
    """By position, what the body adds to each value that is a counter."""
    return {
        position: step
        for position, (old, new) in enumerate(zip(current, results, strict=True))
        if isinstance(old, Array) and old.kind == "i" and old.known is not None and not old.shape
        if isinstance(step := asarray(new).as_size() - old.as_size(), int)
    }


def limits(
    goes_on: Array, tested: Sequence[Any], initial: Sequence[Any], steps: Mapping[int, int]
) -> list[Size]:
    """The loop runs as often as the least of these says. Empty if that depends on anything else."""
    if goes_on.known is None or not steps:
        return []
    found = []
    for condition in _conjuncts(goes_on.as_size()):
        if not (operands := sizes.operands_of("positive", condition)):
            return []
        room, shrinkage = operands[0], 0
        for position, step in steps.items():
            counter = tested[position].as_size()
            factor = sizes.terms(room).get(next(iter(sizes.terms(counter))), 0)
            room += (asarray(initial[position]).as_size() - counter) * factor
            shrinkage -= factor * step
        if shrinkage <= 0 or not sizes.is_visible(room):
            return []
        found.append(sizes.ceil_divide(room, shrinkage))
    return found


def advanced(first: Any, distance: Size) -> Array:
    counter = asarray(first)
    return from_sizes(counter.as_size() + distance, counter.dtype)


def _conjuncts(condition: Size) -> list[Size]:
    parts = sizes.operands_of("min", condition)
    return [each for part in parts for each in _conjuncts(part)] or [condition]
