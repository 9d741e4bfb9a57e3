"""Matching and replacing by constant regular expressions, as RE2 does."""

from __future__ import annotations

import re

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings import unicode
from tf2iree.passes.lower.strings.collector import (
    Collector,
    Writer,
)
from tf2iree.passes.lower.strings.mapping import (
    compute,
    constant_text,
    write_each,
)
from tf2iree.passes.lower.strings.regex.matching import Matcher
from tf2iree.passes.lower.strings.regex.program import Program
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Text,
)


@string_rule("StaticRegexFullMatch")
def full_match(x: Strings, *, pattern: bytes) -> Array:
    collector = Collector("regex_match")
    matcher = Matcher(collector, Program(pattern, is_whole=True), x)
    return compute(collector, x, bool, lambda text: matcher.search(text, 0, 0))


@string_rule("RegexFullMatch")
def full_match_operand(x: Strings, pattern: Strings) -> Array:
    return full_match(x, pattern=constant_text(pattern, "the regular expression"))


@string_rule("StaticRegexReplace")
def replace(x: Strings, *, pattern: bytes, rewrite: bytes, replace_global: bool = True) -> Strings:
    pieces, collector = _pieces(rewrite), Collector("regex_replace")
    groups = max((each for each in pieces if isinstance(each, int)), default=0)
    matcher, flat = Matcher(collector, Program(pattern, groups=groups), x), x.flat()

    def write(out: Writer, n: Array) -> None:
        text = flat[n]

        def step(at: Array, copied: Array, last_stop: Array) -> list[Array]:
            def replace_match() -> list[Array]:
                out.write(text.part(copied, start))
                for each in pieces:
                    out.write(text.part(*matcher.group(each)) if isinstance(each, int) else each)
                return [stop if replace_global else text.length + 1, stop, stop]

            def move_on() -> list[Array]:
                return [
                    xp.where(is_found, _after_character(text, at), text.length + 1),
                    copied,
                    last_stop,
                ]

            is_found = matcher.search(text, at, text.length)
            start, stop = matcher.group(0)
            # RE2 takes no empty match right after another.
            return xp.cond(is_found & (stop != last_stop), replace_match, move_on)

        _, copied, _ = xp.while_loop(lambda at, *_: at <= text.length, step, [0, 0, -1])
        out.write(text.part(copied))

    return write_each(collector, x.shape, write, None if rewrite else x.total_length())


@string_rule("RegexReplace")
def replace_operands(
    x: Strings, pattern: Strings, rewrite: Strings, *, replace_global: bool = True
) -> Strings:
    return replace(
        x,
        pattern=constant_text(pattern, "the regular expression"),
        rewrite=constant_text(rewrite, "the replacement"),
        replace_global=replace_global,
    )


def _pieces(replacement: bytes) -> list[bytes | int]:
    """Gives the literal text, and the numbers of the groups, in order."""
    pieces: list[bytes | int] = []
    for piece in re.findall(rb"\\.?|[^\\]+", replacement, re.DOTALL):
        if not piece.startswith(b"\\") or piece == b"\\\\":
            pieces.append(piece.removeprefix(b"\\"))
        elif piece[1:].isdigit():
            pieces.append(int(piece[1:]))
        else:
            xp.refuse("in a replacement, a backslash must come before a digit or another backslash")
    return pieces


def _after_character(text: Text, at: Array) -> Array:
    def skip() -> list[Array]:
        point, end = unicode.decode(text, at)
        # To RE2, a surrogate is a character.
        is_surrogate = (
            (text[at] == 0xED)
            & unicode.is_trailing(text.peek(at + 1))
            & unicode.is_trailing(text.peek(at + 2))
        )
        return [xp.where(is_surrogate, at + 3, xp.where(point == unicode.INVALID, at + 1, end))]

    return xp.cond(at < text.length, skip, lambda: [at + 1])[0]
