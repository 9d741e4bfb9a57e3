"""Comparing, measuring and cutting strings. No text is copied."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings import unicode
from tf2iree.passes.lower.strings.collector import (
    Collector,
)
from tf2iree.passes.lower.strings.mapping import (
    broadcast,
    compute,
)
from tf2iree.passes.lower.strings.tensor import (
    SPAN,
    Strings,
    Text,
)


@string_rule("Equal")
def equal(a: Strings, b: Strings) -> Array:
    shape, collector = xp.broadcast_shapes(a.shape, b.shape), Collector("equal_strings")
    a, b = broadcast(a, shape).flat(), broadcast(b, shape).flat()
    if a.is_constant and b.is_constant:
        return xp.constant([*map(bytes.__eq__, a.as_list(), b.as_list())], bool).reshape(*shape)
    results = collector.column(bool, a.size)
    collector.run_each(a.size, lambda n: results.append(a[n].equals(b[n])))
    return results.result.reshape(*shape)


@string_rule("NotEqual")
def not_equal(a: Strings, b: Strings) -> Array:
    return ~equal(a, b)


@string_rule("StringLength")
def length(x: Strings, *, unit: str = "BYTE") -> Array:
    def characters(text: Text) -> Array:
        def add(at: Array, count: Array) -> list[Array]:
            return [count + (~unicode.is_trailing(text[at])).astype(np.int64)]

        return xp.for_loop(0, text.length, add, [0])[0]

    if unit == "BYTE":
        return x.lengths.astype(np.int32)
    return compute(Collector("count_characters"), x, np.int32, characters)


@string_rule("StringStrip")
def strip(x: Strings) -> Strings:
    return Strings(compute(Collector("strip"), x, SPAN, lambda text: text.stripped().span), x.pool)


@string_rule("Substr")
def substring(x: Strings, starts: Array, counts: Array, *, unit: str = "BYTE") -> Strings:
    shape = xp.broadcast_shapes(x.shape, xp.same_shape(starts.shape, counts.shape))
    flat, collector = broadcast(x, shape).flat(), Collector("substring")
    starts, counts = (xp.broadcast_to(each, shape).reshape(flat.size) for each in (starts, counts))
    spans = collector.column(SPAN, flat.size)

    def cut(n: Array) -> None:
        ends = _in_bytes if unit == "BYTE" else _in_characters
        start, stop, is_inside = ends(
            flat[n], starts[n].astype(np.int64), counts[n].astype(np.int64)
        )
        collector.require(is_inside, "a substring starts outside its string")
        spans.append(flat[n].part(start, stop).span)

    collector.run_each(flat.size, cut)
    return Strings(spans.result.reshape(*shape), x.pool)


def _in_bytes(text: Text, position: Array, count: Array) -> list[Array]:
    start = xp.where(position < 0, position + text.length, position)
    stop = xp.where((count < 0) | (count > text.length - start), text.length, start + count)
    return [start, stop, (start >= 0) & (start <= text.length)]


def _in_characters(text: Text, position: Array, count: Array) -> list[Array]:
    def walk(start: Array, characters: Array, step: int) -> tuple[Array, Array]:
        """Gives where it ends, and whether there were so many characters."""

        def goes_on(at: Array, left: Array) -> Array:
            return (left > 0) & (at < text.length if step > 0 else at > 0)

        def move_on(at: Array, left: Array) -> list[Array]:
            is_inside = unicode.is_trailing(text.peek(at + step)) & (at + step > 0)
            return [at + step, xp.where(is_inside, left, left - 1)]

        at, left = xp.while_loop(goes_on, move_on, [start, characters])
        return at, left == 0

    def forward() -> list[Array]:
        start, is_inside = walk(xp.constant(0), position, 1)
        return [start, walk(start, count, 1)[0], is_inside]

    def backward() -> list[Array]:
        skipped = xp.maximum(-position - count, 0)
        stop, has_end = walk(text.length, skipped, -1)
        start, has_start = walk(stop, -position - skipped, -1)
        return [start, stop, has_end & has_start]

    return xp.cond(position >= 0, forward, backward)
