"""The kernel that runs a regular expression's program.

It backtracks, and so prefers the matches that RE2 prefers. A search tries no choice twice at one
position, so its time is linear in the text's length.
"""

from __future__ import annotations

import itertools

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, sizes
from tf2iree.passes.lower.strings.collector import Collector, when
from tf2iree.passes.lower.strings.regex.program import FAIL, MATCH, Kind, Program
from tf2iree.passes.lower.strings.regex.syntax import Anchor
from tf2iree.passes.lower.strings.tensor import Strings, Text, is_between

_MOST_STATES = 2**28
_NOT_SAVED = -1


class Matcher:
    def __init__(self, collector: Collector, program: Program, texts: Strings) -> None:
        self._program = program
        pushes = [kind in (Kind.SPLIT, Kind.SAVE) for kind, _, _ in program.instructions]
        marks = itertools.accumulate(pushes, initial=0)
        rows = [(*each, mark) for each, mark in zip(program.instructions, marks, strict=False)]
        self._code = xp.constant(np.array(rows, np.int16).reshape(-1, 4))
        self._transitions = xp.constant(np.array(program.transitions, np.int16).reshape(-1, 256))
        self._first_bytes = xp.constant(program.first_bytes())
        self._marks = sum(pushes)
        longest = sizes.maximum(xp.max(texts.lengths).as_size(), 0) if self._marks else 0
        states = self._marks * (longest + 1)
        xp.require(states <= _MOST_STATES, "a string is too long for its regular expression")
        self._visited = collector.scratch(xp.zeros([states], np.int32))
        self._stack = collector.scratch(xp.empty([states, 2], np.int32))
        self._saved = collector.scratch(xp.empty([2 * program.groups + 2], np.int64))
        self._searches = collector.variable()

    def search(self, text: Text, start: Operand, last_start: Operand) -> Array:
        """Whether a match starts in this range. `group` then gives the first such match."""
        self._searches.set(self._searches.get() + 1)
        for slot in range(2 * self._program.groups + 2):
            self._saved[slot] = _NOT_SAVED

        def attempt(at: Array, _: Array) -> list[Array]:
            at = text.skip(at, lambda byte: ~self._first_bytes[byte])
            may_start = (at <= last_start) & ((at < text.length) | self._first_bytes[256])
            return [at + 1, *xp.cond(may_start, lambda: [self._match(text, at)], lambda: [False])]

        return xp.while_loop(
            lambda at, found: ~found & (at <= last_start), attempt, [start, False]
        )[1]

    def group(self, number: int) -> tuple[Array, Array]:
        """Where a group starts and stops. One that took no part is empty."""
        start, stop = self._saved[2 * number], self._saved[2 * number + 1]
        return xp.maximum(start, 0), xp.maximum(stop, 0)

    def _match(self, text: Text, start: Array) -> Array:
        def goes_on(instruction: Array, _: Array, depth: Array) -> Array:
            return (instruction >= 0) | ((instruction == FAIL) & (depth > 0))

        def step(instruction: Array, at: Array, depth: Array) -> list[Array]:
            return xp.cond(
                instruction >= 0,
                lambda: self._execute(text, instruction, at, depth),
                lambda: self._backtrack(depth - 1),
            )

        outcome, stop, _ = xp.while_loop(
            goes_on, step, [xp.constant(self._program.start), start, 0]
        )
        self._saved[0], self._saved[1] = start, stop
        return outcome == MATCH

    def _execute(self, text: Text, instruction: Array, at: Array, depth: Array) -> list[Array]:
        kind, following, argument, mark = (
            self._code[instruction, n].astype(np.int64) for n in range(4)
        )

        def read() -> list[Array]:
            byte = text.peek(at)
            target = self._transitions[argument, xp.maximum(byte, 0)].astype(np.int64)
            return [xp.where(byte < 0, FAIL, target), at + 1, depth]

        def check() -> list[Array]:
            return [xp.where(_holds(argument, text, at), following, FAIL), at, depth]

        def push() -> list[Array]:
            self._visited[state] = search
            self._stack[depth, 0], self._stack[depth, 1] = argument, at
            when(kind == int(Kind.SAVE), save)
            return [following, at, depth + 1]

        def save() -> None:
            self._stack[depth, 0], self._stack[depth, 1] = ~argument, self._saved[argument]
            self._saved[argument] = at

        def push_once() -> list[Array]:
            is_new = self._visited[state] != search
            return xp.cond(is_new, push, lambda: [xp.constant(FAIL), at, depth])

        state, search = at * self._marks + mark, self._searches.get().astype(np.int32)
        return xp.cond(
            kind == int(Kind.BYTE),
            read,
            lambda: xp.cond(kind == int(Kind.ANCHOR), check, push_once),
        )

    def _backtrack(self, depth: Array) -> list[Array]:
        """An entry is a way that is still to be tried, or else the complement of a slot to restore.

        No slot is 0 or 1, so a complement is below `MATCH`.
        """
        entry, at = (self._stack[depth, n].astype(np.int64) for n in range(2))

        def restore() -> None:
            self._saved[~entry] = at

        when(entry < MATCH, restore)
        return [xp.where(entry < MATCH, FAIL, entry), at, depth]


def _holds(anchor: Array, text: Text, at: Array) -> Array:
    before, after = text.peek(at - 1), text.peek(at)
    is_word_edge = _is_in_word(before) != _is_in_word(after)
    conditions = {
        Anchor.TEXT_START: before < 0,
        Anchor.TEXT_END: after < 0,
        Anchor.LINE_START: (before < 0) | (before == ord("\n")),
        Anchor.LINE_END: (after < 0) | (after == ord("\n")),
        Anchor.WORD_EDGE: is_word_edge,
    }
    holds = ~is_word_edge
    for each, condition in conditions.items():
        holds = xp.where(anchor == int(each), condition, holds)
    return holds


def _is_in_word(byte: Array) -> Array:
    return is_between(byte | 0x20, "a", "z") | is_between(byte, "0", "9") | (byte == ord("_"))
