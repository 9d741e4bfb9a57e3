"""Parses MLIR's pipeline syntax, `builtin.module(a,b{option=1},func.func(cse))`, into a tree."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NoReturn

from tf2iree.errors import InvalidValueError

NAME = r"[\w.-]+"
QUOTED = r"""(?s:"(?:[^"\\]|\\.)*"|'[^']*')"""
_DEEPEST_NESTING = 32
_DEPTH_CHANGES = {"{": 1, "}": -1}


@dataclass(frozen=True)
class Element:
    """A pass with its options, or an op name with the passes that run on each such op."""

    name: str
    options: str = ""
    """The text between the braces."""
    children: tuple[Element, ...] | None = None

    def __str__(self) -> str:
        if self.children is not None:
            return f"{self.name}({','.join(map(str, self.children))})"
        return f"{self.name}{{{self.options}}}" if self.options else self.name


def parse(text: str) -> tuple[Element, ...]:
    """The elements of a comma-separated list."""
    parser = _Parser(text)
    elements = parser.elements(depth=0)
    if parser.take(r"\Z") is None:
        parser.fail("expected ','")
    return elements


def split(text: str, separators: str) -> list[str]:
    """Splits options or list items, but not inside quotes or braces."""
    parts, depth = [""], 0
    for token in re.findall(rf"{QUOTED}|[\s\S]", text):
        depth += _DEPTH_CHANGES.get(token, 0)
        if depth == 0 and len(token) == 1 and token in separators:
            parts.append("")
        else:
            parts[-1] += token
    return parts


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def elements(self, depth: int) -> tuple[Element, ...]:
        if depth > _DEEPEST_NESTING:
            self.fail(f"nested more than {_DEEPEST_NESTING} deep")
        if self.take(r"(?=\)|\Z)") is not None:
            return ()
        elements = [self.element(depth)]
        while self.take(","):
            elements.append(self.element(depth))
        return tuple(elements)

    def element(self, depth: int) -> Element:
        name = self.take(NAME) or self.fail("expected the name of a pass")
        if self.take(r"\{"):
            return Element(name, self.options())
        if not self.take(r"\("):
            return Element(name)
        children = self.elements(depth + 1)
        if not self.take(r"\)"):
            self.fail("expected ',' or ')'")
        return Element(name, children=children)

    def options(self) -> str:
        start, depth = self.position, 1
        while depth:
            token = self.take(rf"""{QUOTED}|[{{}}]|[^{{}}"'\s]+""")
            if token is None:
                self.fail("a quote or '{' is never closed")
            depth += _DEPTH_CHANGES.get(token, 0)
        return self.text[start : self.position - 1].strip()

    def take(self, pattern: str) -> str | None:
        """Moves past white space and the pattern, if that comes next."""
        match = re.compile(rf"\s*({pattern})").match(self.text, self.position)
        if match is None:
            return None
        self.position = match.end()
        return match[1]

    def fail(self, why: str) -> NoReturn:
        before = re.sub(r"\s", " ", self.text[: self.position][-60:])
        after = re.sub(r"\s", " ", self.text[self.position :][:30])
        raise InvalidValueError(
            f"malformed pipeline: {why}\n  {before}{after}\n  {' ' * len(before)}^"
        )
