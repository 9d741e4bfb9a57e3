"""Compiles a regular expression to instructions that each read one byte, or none."""

from __future__ import annotations

import bisect
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.passes.lower.strings.regex import syntax
from tf2iree.passes.lower.strings.regex.classes import Ranges
from tf2iree.passes.lower.strings.regex.syntax import Anchor, Node
from tf2iree.passes.lower.strings.unicode import LAST_POINT

FAIL, MATCH = -1, -2
"""Where an instruction leads if not to another."""
_MOST_INSTRUCTIONS = 10_000
_LEADS = ((0xC2, 0xDF, 1, 0x80), (0xE0, 0xEF, 2, 0x800), (0xF0, 0xF4, 3, 0x10000))
"""The first and last lead byte, how many bytes follow it, and the least code point."""


class Kind(IntEnum):
    BYTE = 0
    """Reads a byte. Its argument is a row of `transitions`, which says where each byte leads."""
    SPLIT = 1
    """Goes on, and if that fails goes to its argument."""
    SAVE = 2
    """Notes the position, in the slot that its argument names."""
    ANCHOR = 3


class Program:
    """Group `n` is saved in the slots `2n` and `2n + 1`, if it is among the first `groups`."""

    def __init__(self, pattern: bytes, *, groups: int = 0, is_whole: bool = False) -> None:
        self.instructions: list[tuple[Kind, int, int]] = []
        """Each has a kind, the next instruction and an argument."""
        self.transitions: list[tuple[int, ...]] = []
        self.groups = groups
        self._readers: dict[tuple[int, ...], int] = {}
        parser = syntax.Parser(pattern)
        node = parser.parse()
        if groups > parser.groups:
            xp.refuse(f"the replacement names group {groups}, which the expression lacks")
        self.start = self._compile(
            syntax.Sequence((node, Anchor.TEXT_END)) if is_whole else node, MATCH
        )

    def first_bytes(self) -> NDArray[Any]:
        """Whether a match can start at each byte. The last entry is for the end of the text."""
        possible, unvisited, seen = np.zeros(257, bool), [self.start], {FAIL}
        while unvisited:
            if (at := unvisited.pop()) == MATCH:
                return np.ones(257, bool)
            if at not in seen:
                seen.add(at)
                kind, following, argument = self.instructions[at]
                if kind == Kind.BYTE:
                    possible[:256] |= np.array(self.transitions[argument]) != FAIL
                unvisited += [following, argument] if kind == Kind.SPLIT else [following]
        return possible

    def _add(self, kind: Kind, following: int, argument: int) -> int:
        if len(self.instructions) == _MOST_INSTRUCTIONS:
            xp.refuse(f"the regular expression needs more than {_MOST_INSTRUCTIONS} instructions")
        self.instructions.append((kind, following, argument))
        return len(self.instructions) - 1

    def _compile(self, node: Node, then: int) -> int:
        """Gives the first instruction of code that matches the node, and goes on to `then`."""
        match node:
            case syntax.Character(ranges):
                return self._character(ranges, then)
            case syntax.Sequence(items):
                for item in reversed(items):
                    then = self._compile(item, then)
                return then
            case syntax.Choice(items):
                *firsts, start = (self._compile(item, then) for item in items)
                for first in reversed(firsts):
                    start = self._add(Kind.SPLIT, first, start)
                return start
            case syntax.Group(item, number) if number <= self.groups:
                body = self._compile(item, self._add(Kind.SAVE, then, 2 * number + 1))
                return self._add(Kind.SAVE, body, 2 * number)
            case syntax.Group(item):
                return self._compile(item, then)
            case syntax.Repeat():
                return self._repeat(node, then)
        return self._add(Kind.ANCHOR, then, node)

    def _repeat(self, node: syntax.Repeat, then: int) -> int:
        def choose(split: int, again: int) -> int:
            ways = (again, then) if node.is_greedy else (then, again)
            self.instructions[split] = (Kind.SPLIT, *ways)
            return split

        start = then
        if node.most is None:
            start = self._add(Kind.SPLIT, FAIL, FAIL)
            choose(start, self._compile(node.item, start))
        for _ in range(node.least, node.most or 0):
            start = choose(self._add(Kind.SPLIT, FAIL, FAIL), self._compile(node.item, start))
        for _ in range(node.least):
            start = self._compile(node.item, start)
        return start

    def _character(self, ranges: Ranges, then: int) -> int:
        edges = [edge for low, high in ranges for edge in (low, high + 1)]
        # RE2 then takes any lead byte with the right number of others, valid or not.
        takes_all = bool(ranges) and ranges[-1][0] <= 0x80 and ranges[-1][1] == LAST_POINT

        def anything(count: int) -> int:
            return self._reader([FAIL] * 128 + [anything(count - 1)] * 64) if count else then

        def rest(first: int, count: int, least: int) -> int:
            """Reads the last `count` bytes of a code point that is in `64**count` from `first`."""
            last, passed = first + 64**count - 1, bisect.bisect_right(edges, first)
            if passed == bisect.bisect_right(edges, last) and (first >= least or not passed % 2):
                return anything(count) if passed % 2 else FAIL
            if last < least:
                return FAIL
            step = 64 ** (count - 1)
            following = [rest(first + n * step, count - 1, least) for n in range(64)]
            return self._reader([FAIL] * 128 + following)

        row = [rest(byte, 0, 0) for byte in range(128)] + [FAIL] * 128
        for low, high, count, least in _LEADS:
            for lead in range(low, high + 1):
                first = (lead & 0x3F >> count) << 6 * count
                row[lead] = anything(count) if takes_all else rest(first, count, least)
        return self._reader(row)

    def _reader(self, targets: list[int]) -> int:
        row = (*targets, *[FAIL] * (256 - len(targets)))
        if row not in self._readers:
            self._readers[row] = self._add(Kind.BYTE, FAIL, len(self.transitions))
            self.transitions.append(row)
        return self._readers[row]
