"""Reads the wire format of protocol buffers, inside a kernel.

A read never leaves its message. What is malformed fails the call, and ends the message.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand
from tf2iree.passes.lower.strings.collector import Collector, repeat_while, when
from tf2iree.passes.lower.strings.tensor import Text

VARINT, FIXED_64, DELIMITED, FIXED_32 = 0, 1, 2, 5
_LONGEST_VARINT = 10


def tag(field: int, kind: int) -> int:
    return field << 3 | kind


class Wire:
    """Messages of one kernel. Their positions are variables, so it sets `depth` of them aside."""

    def __init__(self, collector: Collector, malformed: str, depth: int = 4) -> None:
        self.collector, self.malformed = collector, malformed
        self.positions = [collector.variable() for _ in range(depth)]

    def message(self, text: Text) -> Message:
        return Message(self, text, 0)


class Message:
    def __init__(self, wire: Wire, text: Text, depth: int) -> None:
        self.text, self._wire, self._depth, self._at = text, wire, depth, wire.positions[depth]
        self._at.set(0)

    @property
    def left(self) -> Array:
        return self.text.length - self._at.get()

    def peek(self) -> Array:
        return self.text.peek(self._at.get())

    def until_end(self, read: Callable[[], object]) -> None:
        repeat_while(lambda: self.left > 0, read)

    def repeated(self, kind: int, read: Callable[[], object]) -> None:
        """Reads a message that holds nothing but its first field, any number of times."""

        def read_next() -> None:
            self.expect(1, kind)
            read()

        self.until_end(read_next)

    def require(self, condition: Operand) -> None:
        when(~xp.asarray(condition, bool), self._give_up)

    def _give_up(self) -> None:
        self._wire.collector.fail(self._wire.malformed)
        self._at.set(self.text.length)

    def take(self, count: Operand) -> Text:
        """Gives the next bytes, or fewer if the message is cut short."""
        start, fits = self._at.get(), (self.left >= count) & (xp.asarray(count) >= 0)
        when(fits, lambda: self._at.add(count), self._give_up)
        return self.text.part(start, self._at.get())

    def varint(self) -> Array:
        def short() -> list[Array]:
            self._at.add(1)
            return [first]

        first = self.peek()
        return xp.cond(first >> 7 == 0, short, lambda: [self._long_varint()])[0]

    def _long_varint(self) -> Array:
        start = self._at.get()
        part = self.take(
            xp.minimum(
                self.text.skip(start, lambda byte: byte >= 0x80) - start + 1, _LONGEST_VARINT
            )
        )
        self.require(part.peek(part.length - 1) < 0x80)

        def add(n: Array, total: Array) -> list[Array]:
            return [total | (part[n] & 0x7F).astype(np.uint64) << (7 * n).astype(np.uint64)]

        return xp.for_loop(0, part.length, add, [xp.constant(0, np.uint64)])[0].astype(np.int64)

    def expect(self, field: int, kind: int) -> None:
        when(self.peek() == tag(field, kind), lambda: self._at.add(1), self._give_up)

    def string(self) -> Text:
        return self.take(self.varint())

    def inner(self, *, may_be_cut: bool = True) -> Message:
        """Gives the next message. TensorFlow mostly lets it end early, with this one."""
        length = self.varint()
        text = self.take(xp.minimum(length, self.left) if may_be_cut else length)
        return Message(self._wire, text, self._depth + 1)

    def fields(
        self,
        numbers: Mapping[int, Callable[[Array], object]] | None = None,
        messages: Mapping[int, Callable[[Message], object]] | None = None,
    ) -> None:
        """Hands each of these fields to its function, and skips the others."""

        def read() -> None:
            field, kind = (key := self.varint()) >> 3, key & 7

            def number() -> None:
                value = self.varint()
                for wanted, use in (numbers or {}).items():
                    when(field == wanted, functools.partial(use, value))

            def delimited(choices: list[int]) -> None:
                if choices and messages:
                    use = messages[choices[0]]
                    when(
                        field == choices[0],
                        lambda: use(self.inner()),
                        lambda: delimited(choices[1:]),
                    )
                else:  # TensorFlow lets an unknown field be cut short.
                    self.take(xp.minimum(self.varint(), self.left))

            def fixed() -> None:
                self.require((kind == FIXED_32) | (kind == FIXED_64))
                self.take(xp.where(kind == FIXED_32, xp.constant(4), 8))

            when(
                kind == DELIMITED,
                lambda: delimited([*(messages or {})]),
                lambda: when(kind == VARINT, number, fixed),
            )

        self.until_end(read)
