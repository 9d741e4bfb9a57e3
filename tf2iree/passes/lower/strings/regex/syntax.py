"""Parses RE2's syntax, which is not Python's."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import NoReturn, TypeAlias

from tf2iree import arrays as xp
from tf2iree.passes.lower.strings.regex import classes
from tf2iree.passes.lower.strings.regex.classes import Ranges

_MOST_REPEATS = 1000
_DEEPEST = 100
_CONTROLS = dict(zip("afnrtv", b"\a\f\n\r\t\v", strict=True))
_COUNT = "(0|[1-9][0-9]{0,7})"


class Anchor(IntEnum):
    TEXT_START = 0
    TEXT_END = 1
    LINE_START = 2
    LINE_END = 3
    WORD_EDGE = 4
    NO_WORD_EDGE = 5


@dataclass(frozen=True)
class Character:
    ranges: Ranges


@dataclass(frozen=True)
class Sequence:
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Choice:
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Repeat:
    item: Node
    least: int
    most: int | None
    is_greedy: bool


@dataclass(frozen=True)
class Group:
    item: Node
    number: int


Node: TypeAlias = Anchor | Character | Sequence | Choice | Repeat | Group

_ESCAPED_ANCHORS = {
    "A": Anchor.TEXT_START,
    "z": Anchor.TEXT_END,
    "b": Anchor.WORD_EDGE,
    "B": Anchor.NO_WORD_EDGE,
}


def can_be_empty(node: Node) -> bool:
    match node:
        case Sequence(items):
            return all(map(can_be_empty, items))
        case Choice(items):
            return any(map(can_be_empty, items))
        case Repeat(item, least):
            return least == 0 or can_be_empty(item)
        case Group(item):
            return can_be_empty(item)
    return isinstance(node, Anchor)


class Parser:
    def __init__(self, pattern: bytes) -> None:
        self.groups = 0
        self._pattern, self._at = pattern.decode(errors="surrogateescape"), 0
        self._flags: set[str] = set()

    def parse(self) -> Node:
        if re.search("[\udc80-\udcff]", self._pattern):
            self._refuse("it is not UTF-8")
        node = self._choice(0)
        return node if self._at == len(self._pattern) else self._refuse("it lacks a '('")

    def _refuse(self, reason: str) -> NoReturn:
        xp.refuse(f"the regular expression {self._pattern!r:.200} cannot be compiled: {reason}")

    def _take(self, token: str) -> re.Match[str] | None:
        if found := re.compile(token, re.DOTALL).match(self._pattern, self._at):
            self._at = found.end()
        return found

    def _choice(self, depth: int) -> Node:
        if depth > _DEEPEST:
            self._refuse(f"its groups are nested more than {_DEEPEST} deep")
        options: list[list[Node]] = [[]]
        while not self._take(r"(?=\)|\Z)"):
            if self._take(r"\|"):
                options.append([])
            elif found := self._take(r"\(\?(?=[^)])([imsU]*)(?:-([imsU]+))?\)"):
                self._set_flags(found)
            elif found := self._take(r"\\Q(.+?)(?:\\E|\Z)"):
                *others, last = (self._character(((ord(c), ord(c)),)) for c in found[1])
                options[-1] += [*others, self._repeated(last)]
            else:
                options[-1].append(self._repeated(self._atom(depth)))
        return Choice(tuple(Sequence(tuple(each)) for each in options))

    def _set_flags(self, found: re.Match[str]) -> None:
        self._flags = (self._flags | set(found[1])) - set(found[2] or "")

    def _repeated(self, item: Node) -> Node:
        if found := self._take(r"[*+?]"):
            least, most = int(found[0] == "+"), 1 if found[0] == "?" else None
        elif found := self._take(rf"\{{{_COUNT}(,{_COUNT}?)?\}}"):
            least = int(found[1])
            most = int(found[3]) if found[3] else None if found[2] else least
        else:
            return item
        if max(least, most or 0) > _MOST_REPEATS or (most is not None and most < least):
            self._refuse(f"a count must be at most {_MOST_REPEATS}, with the lower one first")
        if most is None and can_be_empty(item):
            self._refuse("it repeats, with no limit, what can match nothing, as `(a*)+` does")
        return Repeat(item, least, most, bool(self._take(r"\?")) == ("U" in self._flags))

    def _atom(self, depth: int) -> Node:
        if self._take(rf"[*+?]|\{{{_COUNT}(,{_COUNT}?)?\}}"):
            self._refuse("a repetition follows nothing that can be repeated")
        if self._take(r"\("):
            return self._group(depth)
        if self._take(r"\["):
            return self._bracketed()
        if self._take(r"\^"):
            return Anchor.LINE_START if "m" in self._flags else Anchor.TEXT_START
        if self._take(r"\$"):
            return Anchor.LINE_END if "m" in self._flags else Anchor.TEXT_END
        if self._take(r"\."):
            return Character(classes.complement(() if "s" in self._flags else ((10, 10),)))
        if found := self._take(r"\\([AzbB])"):
            return _ESCAPED_ANCHORS[found[1]]
        if (named := self._named_class()) is not None:
            return Character(named)
        point = self._point()
        return self._character(((point, point),))

    def _group(self, depth: int) -> Node:
        outer_flags, number = self._flags, 0
        if found := self._take(r"\?([imsU]*)(?:-([imsU]+))?:"):
            self._set_flags(found)
        elif self._take(r"\?P?<\w+>|(?!\?)"):
            number = self.groups = self.groups + 1
        else:
            self._refuse("RE2 has no such group, such as one that looks ahead or behind")
        item = self._choice(depth + 1)
        self._flags = outer_flags
        if not self._take(r"\)"):
            self._refuse("it lacks a ')'")
        return Group(item, number) if number else item

    def _bracketed(self) -> Node:
        is_negated, is_first = self._take(r"\^"), True
        ranges: list[tuple[int, int]] = []
        while is_first or not self._take(r"\]"):
            is_first = False
            if found := self._take(r"\[:(\^?)(.*?):\]"):
                ranges += self._class(found[0], classes.ascii_class(found[2]), bool(found[1]))
            elif (named := self._named_class()) is not None:
                ranges += named
            else:
                low = self._point()
                high = self._point() if self._take(r"-(?=[^\]])") else low
                if high < low:
                    self._refuse("a range ends before it starts")
                ranges += self._character(((low, high),)).ranges
        merged = classes.union(ranges)
        return Character(classes.complement(merged) if is_negated else merged)

    def _named_class(self) -> Ranges | None:
        if found := self._take(r"\\[dswDSW]"):
            return self._class(found[0], classes.ascii_class(found[0].lower()), found[0].isupper())
        if found := self._take(r"\\([pP])(?:\{(\^?)(\w*)\}|(\w))"):
            is_negated = (found[1] == "P") != bool(found[2])
            return self._class(found[0], classes.unicode_class(found[3] or found[4]), is_negated)
        return None

    def _class(self, spelling: str, ranges: Ranges | None, is_negated: bool) -> Ranges:
        if ranges is None:
            self._refuse(f"the class {spelling} is not supported")
        ranges = self._character(ranges).ranges
        return classes.complement(ranges) if is_negated else ranges

    def _character(self, ranges: Ranges) -> Character:
        return Character(classes.in_any_case(ranges) if "i" in self._flags else ranges)

    def _point(self) -> int:
        if found := self._take(r"[^\\]|\\[^\w\x80-\U0010ffff]|\\_"):
            return ord(found[0][-1])
        if found := self._take(r"\\([afnrtv])"):
            return _CONTROLS[found[1]]
        if found := self._take(r"\\(0[0-7]{0,2}|[1-7][0-7]{1,2})"):
            return int(found[1], 8)
        if found := self._take(
            r"\\x(?:([0-9a-fA-F]{2})|\{0*((?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4})\})"
        ):
            return int(found[1] or found[2], 16)
        rest = self._pattern[self._at : self._at + 2]
        return self._refuse(f"the escape {rest} is not supported" if rest else "it lacks a ']'")
