"""Finds out how often a loop runs, from its counters and its condition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tf2iree.arrays import sizes, symbolic
from tf2iree.arrays.array import Array, asarray, from_sizes, is_known
from tf2iree.arrays.symbolic import Size


def steps(current: Sequence[Any], results: Sequence[Any]) -> dict[int, int]:
    """By position, what the body adds to each value that is a counter."""
    return {
        position: step
        for position, (old, new) in enumerate(zip(current, results, strict=True))
        if isinstance(old, Array) and old.kind == "i" and is_known(old) and not old.shape
        if isinstance(step := asarray(new).as_size() - old.as_size(), int)
    }


def limits(
    goes_on: Array, tested: Sequence[Any], initial: Sequence[Any], steps: Mapping[int, int]
) -> list[Size]:
    """The loop runs as often as the least of these says. Empty if that depends on anything else."""
    if not is_known(goes_on) or not steps:
        return []
    found = []
    for condition in _conjuncts(goes_on.as_size()):
        if not (operands := symbolic.operands_of("positive", condition)):
            return []
        room, shrinkage = operands[0], 0
        for position, step in steps.items():
            counter = tested[position].as_size()
            factor = symbolic.terms(room).get(next(iter(symbolic.terms(counter))), 0)
            room += (asarray(initial[position]).as_size() - counter) * factor
            shrinkage -= factor * step
        if shrinkage <= 0 or not symbolic.is_visible(room):
            return []
        found.append(sizes.ceil_divide(room, shrinkage))
    return found


def advanced(first: Any, distance: Size) -> Array:
    counter = asarray(first)
    return from_sizes(counter.as_size() + distance, counter.dtype)


def _conjuncts(condition: Size) -> list[Size]:
    parts = symbolic.operands_of("min", condition)
    return [each for part in parts for each in _conjuncts(part)] or [condition]
