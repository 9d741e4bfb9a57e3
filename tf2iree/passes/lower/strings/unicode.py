"""UTF-8 and Unicode's properties, inside a kernel."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.algorithms.bisection import bisect
from tf2iree.passes.lower.strings.collector import Writer
from tf2iree.passes.lower.strings.tensor import Text

INVALID = -1
REPLACEMENT = 0xFFFD
LAST_POINT = 0x10FFFF


@functools.cache
def tables() -> dict[str, Any]:
    """What `tf_bridge/unicode_tables.py` wrote."""
    return json.loads(Path(__file__).with_name("unicode_tables.json").read_bytes())


def decode(text: Text, at: Array) -> list[Array]:
    """Gives the code point at a position, and the position after it.

    As in ICU, a sequence that breaks off is one `INVALID`, up to the byte that does not fit.
    """
    lead = text[at]

    def longer() -> list[Array]:
        stop = at + xp.where(lead < 0xE0, 2, xp.where(lead < 0xF0, xp.constant(3), 4))
        # These limits on the second byte exclude surrogates and forms that are too long.
        low = xp.where(lead == 0xE0, 0xA0, xp.where(lead == 0xF0, xp.constant(0x90), 0x80))
        high = xp.where(lead == 0xED, 0x9F, xp.where(lead == 0xF4, xp.constant(0x8F), 0xBF))
        is_lead = (lead >= 0xC2) & (lead <= 0xF4)

        def fits(end: Array, _: Array) -> Array:
            byte, is_second = text.peek(end), end == at + 1
            is_in_range = xp.where(is_second, (byte >= low) & (byte <= high), is_trailing(byte))
            return is_lead & (end < stop) & is_in_range

        first = [at + 1, lead & 0x7F >> (stop - at)]
        end, point = xp.while_loop(fits, lambda n, bits: [n + 1, bits << 6 | text[n] & 0x3F], first)
        return [xp.where(end == stop, point, INVALID), end]

    return xp.cond(lead < 0x80, lambda: [lead, at + 1], longer)


def for_each_point(text: Text, visit: Callable[[Array, Array], object]) -> None:
    """Calls `visit(point, at)` for each code point in turn."""

    def step(at: Array) -> list[Array]:
        point, end = decode(text, at)
        visit(point, at)
        return [end]

    xp.while_loop(lambda at: at < text.length, step, [0])


def encode(out: Writer, point: Array) -> None:
    more = sum((point >= limit).astype(np.int64) for limit in (0x80, 0x800, 0x10000))

    def byte(n: Array) -> Array:
        bits = point >> 6 * (more - n)
        lead = xp.where(more == 0, bits, bits | 0xFF80 >> more & 0xFF)
        return xp.where(n == 0, lead, bits & 0x3F | 0x80)

    out.bytes.extend(more + 1, byte)


def is_trailing(byte: Array) -> Array:
    return byte & 0xC0 == 0x80


def count_at_most(point: Array, ordered: Sequence[int]) -> Array:
    """Counts the numbers that are at most `point`."""
    table = xp.constant(ordered, np.int32)
    return bisect(table.size, lambda n: table[n].astype(np.int64) <= point)


def has_property(point: Array, name: str) -> Array:
    return count_at_most(point, tables()[name]) & 1 == 1
