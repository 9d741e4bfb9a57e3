"""Structured index paths (SIP): where each flat argument and result sits in a nested structure.

    signature = "I" sized(value) "R" sized(value)
    value     = "_" flat-index
              | "S" sized({"k" integer value})
              | "D" sized({"K" sized(key bytes) value})
    sized(p)  = (number of bytes in p, plus 1) "!" p

So `(a, b) -> {"x": ...}` is `I12!S9!k0_0k1_1R10!D7!K2!x_0`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tf2iree.errors import InvalidValueError

IndexPath: TypeAlias = tuple[int | str, ...]

MAX_DEPTH = 64

_NUMBER = re.compile(rb"0|[1-9][0-9]{0,18}")


class Signature(NamedTuple):
    """The index path of each flat argument and result."""

    inputs: tuple[IndexPath, ...]
    results: tuple[IndexPath, ...]


def mangle(inputs: Sequence[IndexPath], results: Sequence[IndexPath]) -> str:
    sides = [_mangle_side(inputs, "argument"), _mangle_side(results, "result")]
    return (b"I%bR%b" % tuple(map(_sized, sides))).decode()


def parse(text: str) -> Signature:
    """The inverse of `mangle`. It takes only what `mangle` could have written."""
    try:
        reader = _Reader(text.encode())
        signature = Signature(_parse_side(reader, b"I"), _parse_side(reader, b"R"))
        if mangle(*signature) != text:
            raise ValueError("it has keys out of order, empty containers or bytes left over")
    except ValueError as error:
        raise InvalidValueError(f"{text[:60]!r} is not a SIP signature: {error}") from error
    return signature


def _sized(payload: bytes) -> bytes:
    return b"%d!%b" % (len(payload) + 1, payload)


def _mangle_side(paths: Sequence[IndexPath], noun: str) -> bytes:
    def value(indices: list[int], depth: int) -> bytes:
        """The value that holds these flat indices, whose paths agree up to `depth`."""

        def refuse(index: int, why: str) -> InvalidValueError:
            return InvalidValueError(f"the index path {list(paths[index])} of {noun} {index} {why}")

        first = min(indices, key=lambda index: len(paths[index]))
        if len(paths[first]) == depth:
            for other in indices:
                if other != first:
                    verb = "repeats" if paths[other] == paths[first] else "extends"
                    raise refuse(other, f"{verb} that of {noun} {first}")
            return b"_%d" % first
        if depth == MAX_DEPTH:
            raise refuse(first, f"is nested more than {MAX_DEPTH} deep")

        positions: dict[int, list[int]] = defaultdict(list)
        keys: dict[bytes, list[int]] = defaultdict(list)
        for index in indices:
            step = paths[index][depth]
            if isinstance(step, str):
                keys[step.encode()].append(index)
            elif step < 0:
                raise refuse(index, "has a negative index")
            else:
                positions[step].append(index)
            if positions and keys:
                raise refuse(index, "mixes integer and string keys at one level")
        items = [b"k%d" % at + value(positions[at], depth + 1) for at in sorted(positions)]
        items += [b"K" + _sized(key) + value(keys[key], depth + 1) for key in sorted(keys)]
        return (b"D" if keys else b"S") + _sized(b"".join(items))

    return value(list(range(len(paths))), 0) if paths else b""


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._position = 0

    @property
    def is_done(self) -> bool:
        return self._position == len(self.data)

    def accept(self, marker: bytes) -> bool:
        found = self.data.startswith(marker, self._position)
        self._position += found
        return found

    def expect(self, marker: bytes) -> None:
        if not self.accept(marker):
            raise ValueError(f"a '{marker.decode()}' is missing")

    def number(self) -> int:
        digits = _NUMBER.match(self.data, self._position)
        if digits is None:
            raise ValueError("a number is missing")
        self._position = digits.end()
        return int(digits[0])

    def sized(self) -> _Reader:
        size = self.number() - 1
        self.expect(b"!")
        if not 0 <= size <= len(self.data) - self._position:
            raise ValueError("a size does not fit")
        self._position += size
        return _Reader(self.data[self._position - size : self._position])


def _parse_side(reader: _Reader, marker: bytes) -> tuple[IndexPath, ...]:
    reader.expect(marker)
    payload = reader.sized()
    paths = {} if payload.is_done else dict(_parse_value(payload, ()))
    if sorted(paths) != list(range(len(paths))):
        raise ValueError("its flat indices have a gap")
    return tuple(paths[index] for index in range(len(paths)))


def _parse_value(reader: _Reader, path: IndexPath) -> Iterator[tuple[int, IndexPath]]:
    if reader.accept(b"_"):
        yield reader.number(), path
        return
    if len(path) == MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    is_dict = reader.accept(b"D")
    if not is_dict:
        reader.expect(b"S")
    items = reader.sized()
    while not items.is_done:
        items.expect(b"K" if is_dict else b"k")
        step = items.sized().data.decode() if is_dict else items.number()
        yield from _parse_value(items, (*path, step))
