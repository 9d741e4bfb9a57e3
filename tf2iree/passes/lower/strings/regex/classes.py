"""Sets of code points, as sorted ranges that hold both their ends."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from tf2iree.passes.lower.strings.unicode import LAST_POINT, tables

Ranges: TypeAlias = tuple[tuple[int, int], ...]

EVERYTHING: Ranges = ((0, LAST_POINT),)
_ASCII = {
    "alnum": "09AZaz",
    "alpha": "AZaz",
    "ascii": "\x00\x7f",
    "blank": "\t\t  ",
    "cntrl": "\x00\x1f\x7f\x7f",
    "digit": "09",
    "graph": "!~",
    "lower": "az",
    "print": " ~",
    "punct": "!/:@[`{~",
    "space": "\t\r  ",
    "upper": "AZ",
    "word": "09AZ__az",
    "xdigit": "09AFaf",
    r"\d": "09",
    r"\s": "\t\n\f\r  ",
    r"\w": "09AZ__az",
}
"""Each pair of characters is a range."""


def ascii_class(name: str) -> Ranges | None:
    ends = _ASCII.get(name, "").encode()
    return tuple(zip(ends[::2], ends[1::2], strict=True)) or None


def unicode_class(name: str) -> Ranges | None:
    """A general category such as `Lu`, a group of them such as `L`, or a script."""
    if name == "Any":
        return EVERYTHING
    named = tables()["classes"].items()
    found = [edges for key, edges in named if name == key or (len(key) == 2 and name == key[0])]
    pairs = (pair for edges in found for pair in zip(edges[::2], edges[1::2], strict=True))
    return union((start, stop - 1) for start, stop in pairs) or None


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    starts = [0, *(high + 1 for _, high in ranges)]
    ends = [*(low - 1 for low, _ in ranges), LAST_POINT]
    return tuple((low, high) for low, high in zip(starts, ends, strict=True) if low <= high)


def in_any_case(ranges: Ranges) -> Ranges:
    def has(point: int) -> bool:
        return any(low <= point <= high for low, high in ranges)

    more = ((point, point) for orbit in _orbits() if any(map(has, orbit)) for point in orbit)
    return union([*ranges, *more])


@functools.cache
def _orbits() -> list[list[int]]:
    """The groups of code points that differ only in case."""
    groups = defaultdict(list)
    changing = {point for table in ("lower", "upper") for row in tables()[table] for point in row}
    for point in changing:
        groups[chr(point).casefold()].append(point)
    return [group for group in groups.values() if len(group) > 1]
