"""Splitting strings into tokens. The tokens point into the text that they came from."""

from __future__ import annotations

from collections.abc import Callable

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings.collector import (
    Collector,
    for_each,
    when,
)
from tf2iree.passes.lower.strings.mapping import (
    SparseRows,
)
from tf2iree.passes.lower.strings.tensor import (
    SPAN,
    Strings,
    Tensor,
    Text,
    is_space,
)


class _Tokens:
    def __init__(self, x: Strings, separator: Strings) -> None:
        if x.ndim != 1 or separator.ndim != 0:
            xp.refuse("needs a vector of strings, and one separator")
        self._x, self._collector = x, Collector("split")
        most = x.total_length() + x.size
        self._spans = self._collector.column(SPAN, most=most)
        self.rows = SparseRows(self._collector, most)

    def add(self, token: Text) -> None:
        self._spans.append(token.span)
        self.rows.add()

    def of_each(self, split: Callable[[Text], object]) -> list[Tensor]:
        def add_row(n: Array) -> None:
            split(self._x[n])
            self.rows.end_row()

        self._collector.run_each(self._x.size, add_row)
        return self.rows.tensor(Strings(self._spans.result, self._x.pool), self._x.size)


@string_rule("StringSplit")
def split_at_bytes(x: Strings, delimiters: Strings, *, skip_empty: bool = True) -> list[Tensor]:
    """Splits at any of the delimiter's bytes, or into bytes if it has none."""
    tokens = _Tokens(x, delimiters)

    def is_plain(byte: Array) -> Array:
        return delimiters[()].skip(0, lambda other: other != byte) == delimiters[()].length

    def split(text: Text) -> None:
        def step(start: Array) -> list[Array]:
            stop = text.skip(start, is_plain)
            when((stop > start) | (not skip_empty), lambda: tokens.add(text.part(start, stop)))
            return [stop + 1]

        when(
            (delimiters[()].length == 0) | (text.length == 0),
            lambda: for_each(0, text.length, lambda at: tokens.add(text.part(at, at + 1))),
            lambda: xp.while_loop(lambda start: start <= text.length, step, [0]),
        )

    return tokens.of_each(split)


@string_rule("StringSplitV2")
def split_at_string(x: Strings, separator: Strings, *, maxsplit: int = -1) -> list[Tensor]:
    """Splits at the separator, or at runs of white space if it is empty."""
    tokens = _Tokens(x, separator)

    def is_last() -> Operand:
        return maxsplit > 0 and tokens.rows.column.get() == maxsplit

    def at_spaces(text: Text) -> None:
        def step(start: Array) -> list[Array]:
            ends = is_last()
            stop = xp.where(ends, text.length, text.skip_word(start))
            tokens.add(text.part(start, stop))
            return [text.skip(stop, is_space)]

        xp.while_loop(
            lambda start: (start < text.length) | is_last(), step, [text.skip(0, is_space)]
        )

    def at_separators(text: Text) -> None:
        def step(start: Array) -> list[Array]:
            def goes_on(at: Array) -> Array:
                return (at < text.length) & ~text.part(at).starts_with(separator[()])

            first = xp.where(is_last(), text.length, start)
            (stop,) = xp.while_loop(goes_on, lambda at: [at + 1], [first])
            tokens.add(text.part(start, stop))
            return [stop + separator[()].length]

        xp.while_loop(lambda start: start <= text.length, step, [0])

    def split(text: Text) -> None:
        when(separator[()].length == 0, lambda: at_spaces(text), lambda: at_separators(text))

    return tokens.of_each(split if maxsplit else tokens.add)
