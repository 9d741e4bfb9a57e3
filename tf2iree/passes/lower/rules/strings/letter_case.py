"""Lower and upper case, of ASCII or of all Unicode."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings import unicode
from tf2iree.passes.lower.strings.collector import (
    Collector,
    Writer,
    for_each,
    when,
)
from tf2iree.passes.lower.strings.mapping import (
    rewrite,
)
from tf2iree.passes.lower.strings.tensor import (
    ONES,
    Strings,
    Text,
)

_SIGMA, _FINAL_SIGMA = 0x3A3, 0x3C2


@string_rule("StringLower")
def lower(x: Strings, *, encoding: str = "") -> Strings:
    return _convert(x, "lower", "AZ", encoding)


@string_rule("StringUpper")
def upper(x: Strings, *, encoding: str = "") -> Strings:
    return _convert(x, "upper", "az", encoding)


def _convert(x: Strings, case: str, letters: str, encoding: str) -> Strings:
    def flipped(word: Array) -> Array:
        """Flips the case of eight bytes. A sum sets a byte's top bit if that reaches a limit."""
        low, (first, last) = word & 0x7F * ONES, letters.encode()
        is_letter = (low + (0x80 - first) * ONES) & ~(low + (0x7F - last) * ONES) & ~word
        return word ^ (is_letter & 0x80 * ONES) >> 2

    def write_unicode(out: Writer, text: Text) -> None:
        text = text.part(0, text.skip(0, lambda byte: byte != 0))  # TensorFlow stops at a NUL.

        def write(point: Array, at: Array) -> None:
            when(
                (point >= 0) & (point < 0x80),
                lambda: out.put(flipped(point.astype(np.uint64))),
                lambda: _write_mapped(out, case, _in_context(point, text, at, case)),
            )

        unicode.for_each_point(text, write)

    if encoding not in ("", "utf-8"):
        xp.refuse(f"the encoding must be '' or 'utf-8', not {encoding!r}")
    if encoding:
        return rewrite(Collector(f"{case}_case"), x, write_unicode)
    collector = Collector(f"{case}_case")
    pool = collector.column(np.uint8, x.pool.size)
    collector.run(lambda: pool.copy(Text.whole(x.pool), flipped))
    return Strings(x.spans, pool.result)


def _write_mapped(out: Writer, case: str, point: Array) -> None:
    rows = sorted(unicode.tables()[case])
    table = xp.constant([[*row, 0, 0][:4] for row in rows], np.int32)
    row = xp.maximum(unicode.count_at_most(point, [row[0] for row in rows]) - 1, 0)
    is_mapped = table[row, 0].astype(np.int64) == point

    def write(column: Array) -> None:
        result = xp.where(is_mapped, table[row, column].astype(np.int64), point)
        when(result > 0, lambda: unicode.encode(out, result))

    for_each(1, xp.where(is_mapped, xp.constant(4), 2), write)


def _in_context(point: Array, text: Text, at: Array, case: str) -> Array:
    """Replaces what is invalid, and a capital sigma that ends a word."""
    point = xp.where(point == unicode.INVALID, unicode.REPLACEMENT, point)
    if case == "upper":
        return point

    def sigma() -> list[Array]:
        is_final = _meets_letter(text, at, -1) & ~_meets_letter(text, at, 1)
        return [xp.where(is_final, _FINAL_SIGMA, point)]

    return xp.cond(point == _SIGMA, sigma, lambda: [point])[0]


def _meets_letter(text: Text, start: Array, step: int) -> Array:
    """Whether the nearest character that counts for case, on one side, has a case."""

    def neighbour(at: Array, _: Array) -> list[Array]:
        if step > 0:
            other = unicode.decode(text, at)[1]
        else:
            (other,) = xp.while_loop(
                lambda n: unicode.is_trailing(text.peek(n)), lambda n: [n - 1], [at - 1]
            )

        def read() -> list[Array]:
            point, end = unicode.decode(text, other)
            return [point if step > 0 else xp.where(end == at, point, unicode.INVALID)]

        is_inside = (other >= 0) & (other < text.length)
        return [other, *xp.cond(is_inside, read, lambda: [xp.constant(unicode.INVALID)])]

    def is_skipped(at: Array, point: Array) -> Array:
        return (at == start) | unicode.has_property(point, "case_ignorable")

    _, point = xp.while_loop(is_skipped, neighbour, [start, xp.constant(_SIGMA)])
    return unicode.has_property(point, "cased")
