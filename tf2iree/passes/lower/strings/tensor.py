"""A tensor of strings: a pool of bytes, and for each element the span of the pool that it covers.

Gathering, reshaping, slicing and splitting work on the spans, and copy no text.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Shape, Size
from tf2iree.arrays.copies import opaque_size
from tf2iree.support import packed_strings

SPAN = np.dtype(np.uint64)
"""The start is in the upper half and the length in the lower, so zero is the empty string."""
_LOWER_HALF = 2**32 - 1
ONES = 0x0101010101010101
"""Times a byte, this gives eight of it."""
_MASKS = np.array([2 ** (8 * count) - 1 for count in range(9)], SPAN)


@dataclass(frozen=True, eq=False)
class Text:
    """One string, inside a kernel."""

    pool: Array
    start: Array
    length: Array

    @classmethod
    def literal(cls, text: bytes) -> Text:
        return cls.whole(xp.constant(np.frombuffer(text, np.uint8)))

    @classmethod
    def whole(cls, pool: Array) -> Text:
        return cls(pool, xp.constant(0), xp.asarray(pool.size))

    @classmethod
    def of_span(cls, pool: Array, span: Array) -> Text:
        one = Strings(span.astype(SPAN), pool)
        return cls(pool, one.starts, one.lengths)

    def __getitem__(self, at: Operand) -> Array:
        """Reads a byte, as an `int64`. Nothing checks the position."""
        return self.pool[self.start + at].astype(np.int64)

    def peek(self, at: Operand) -> Array:
        """Reads a byte, or gives -1 past either end."""
        is_inside = (self.length > at) & (xp.asarray(at) >= 0)
        return xp.cond(is_inside, lambda: [self[at]], lambda: [xp.constant(-1)])[0]

    def part(self, start: Operand, stop: Operand | None = None) -> Text:
        end = self.length if stop is None else xp.asarray(stop)
        return Text(self.pool, self.start + start, end - start)

    def skip(self, at: Operand, is_skipped: Callable[[Array], Array]) -> Array:
        """Gives the first position from `at` on whose byte is not skipped, or the length."""

        def goes_on(at: Array) -> Array:
            return xp.cond(at < self.length, lambda: [is_skipped(self[at])], lambda: [False])[0]

        return xp.while_loop(goes_on, lambda at: [at + 1], [at])[0]

    def stripped(self) -> Text:
        """The text without white space at its ends."""
        start = self.skip(0, is_space)
        (stop,) = xp.while_loop(
            lambda stop: (stop > start) & is_space(self.peek(stop - 1)),
            lambda stop: [stop - 1],
            [self.length],
        )
        return self.part(start, stop)

    def starts_with(self, other: Text) -> Array:
        def step(at: Array, _: Array) -> list[Array]:
            count = xp.minimum(other.length - at, 8)
            return [at + 8, self.little_endian(at, count) == other.little_endian(at, count)]

        initial = [0, self.length >= other.length]
        return xp.while_loop(lambda at, same: same & (at < other.length), step, initial)[1]

    def equals(self, other: Text) -> Array:
        is_as_long = self.length == other.length
        return xp.cond(is_as_long, lambda: [self.starts_with(other)], lambda: [False])[0]

    def little_endian(self, at: Operand, count: Operand) -> Array:
        """Reads up to eight bytes, as a `uint64`. Nothing checks the position."""

        first = self.start + at

        def shifted(n: Array | int) -> Array:
            return self.pool[first + n].astype(SPAN) << xp.asarray(8 * n).astype(SPAN)

        def one_by_one() -> list[Array]:
            return xp.for_loop(
                0, count, lambda n, word: [word | shifted(n)], [xp.constant(0, SPAN)]
            )

        if isinstance(count, int):  # LLVM makes one load of this.
            return functools.reduce(xp.bitwise_or, map(shifted, range(count)))
        # A loop of varying length costs a mispredicted branch.
        return xp.cond(
            first + 8 <= self.pool.size,
            lambda: [self.little_endian(at, 8) & xp.constant(_MASKS)[count]],
            one_by_one,
        )[0]

    def skip_word(self, at: Array) -> Array:
        """Gives the position of the next white space, or the length."""

        def jump() -> list[Array]:
            word = self.little_endian(at, 8)
            marks = (word - ord("!") * ONES) & ~word & 0x80 * ONES  # The lowest is exact.
            before = (((marks & -marks) - 1) >> 7 & ONES) * ONES >> 56
            return [at + before.astype(np.int64)]

        (start,) = xp.cond(at + 8 <= self.length, jump, lambda: [at])
        return self.skip(start, lambda byte: ~is_space(byte))

    @property
    def span(self) -> Array:
        return make_span(self.start, self.length)


@dataclass(frozen=True, eq=False)
class Strings:
    spans: Array
    pool: Array

    @classmethod
    def constant(cls, values: bytes | Sequence[bytes] | NDArray[Any]) -> Strings:
        return cls.of_packed(packed_strings.pack(np.array(values, object)))

    @classmethod
    def of_packed(cls, packed: NDArray[np.uint8]) -> Strings:
        shape, offsets, text = packed_strings.split(packed)
        spans = offsets[:-1].astype(SPAN) << np.uint64(32) | np.diff(offsets).astype(SPAN)
        return cls(xp.constant(spans.reshape(shape)), xp.constant(text))

    @property
    def shape(self) -> Shape:
        return self.spans.shape

    @property
    def ndim(self) -> int:
        return self.spans.ndim

    @property
    def size(self) -> Size:
        return self.spans.size

    @property
    def is_constant(self) -> bool:
        return self.spans.is_constant and self.pool.is_constant

    @property
    def starts(self) -> Array:
        return (self.spans >> 32).astype(np.int64)

    @property
    def lengths(self) -> Array:
        return self.spans.astype(np.uint32).astype(np.int64)

    def total_length(self) -> Size:
        """The host waits for it."""
        total = opaque_size(xp.sizes.maximum(xp.sum(self.lengths).as_size(), 0))
        xp.require(total <= packed_strings.MOST_BYTES, packed_strings.TOO_LARGE)
        return total

    def as_list(self) -> list[bytes]:
        """Gives the elements of a constant, flat."""
        pool, spans = self.pool.as_numpy().tobytes(), self.spans.as_numpy().ravel().tolist()
        return [pool[span >> 32 : (span >> 32) + (span & _LOWER_HALF)] for span in spans]

    def moved(self, move: Callable[[Array], Array]) -> Strings:
        """Applies a function that only moves elements."""
        return Strings(move(self.spans), self.pool)

    def reshape(self, *shape: Size) -> Strings:
        return Strings(self.spans.reshape(*shape), self.pool)

    def flat(self) -> Strings:
        return self.reshape(self.size)

    def __getitem__(self, key: Any) -> Text:
        """Reads one string, inside a kernel."""
        return Text.of_span(self.pool, self.spans[key])

    def __repr__(self) -> str:
        return f"string{list(self.shape)}"


Tensor: TypeAlias = Array | Strings


def make_span(start: Array, length: Array) -> Array:
    return start.astype(SPAN) << 32 | length.astype(SPAN)


def is_space(byte: Array) -> Array:
    return (byte == ord(" ")) | is_between(byte, "\t", "\r")


def is_between(byte: Array, low: str, high: str) -> Array:
    return (byte >= ord(low)) & (byte <= ord(high))
