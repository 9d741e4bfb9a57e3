"""Compiled code for the packed form of strings, which `support/packed_strings.py` defines."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Size, sizes
from tf2iree.passes.lower.strings.collector import Collector
from tf2iree.passes.lower.strings.tensor import SPAN, Strings, Text, make_span
from tf2iree.support.packed_strings import MALFORMED, MOST_BYTES, WORD


class ArgumentPool(Array):
    """The bytes of an argument. The caller can decode the images among them."""

    needs_pixels = False


class Base64Pool(Array):
    """The bytes that `decoded` points to, which came from `source`."""

    source: Strings
    decoded: Strings


def pack(x: Strings) -> Array:
    collector, flat = Collector("pack_strings"), x.flat()
    out = collector.column(np.uint8)

    def put_word(word: Operand) -> None:
        out.extend(WORD.itemsize, lambda n: xp.asarray(word, np.int64) >> 8 * n)

    def put_end(n: Array, end: Array) -> list[Array]:
        put_word(end := end + flat[n].length)
        return [end]

    def put_text(n: Array) -> None:
        out.copy(flat[n])

    def body() -> None:
        for word in (x.ndim, *x.shape):
            put_word(word)
        xp.for_loop(0, x.size, put_end, [0])
        xp.for_loop(0, x.size, put_text)

    collector.run(body)
    return out.result


def unpack(packed: Array, declared: Sequence[int | None]) -> Strings:
    """The packed bytes become the pool. Whatever they hold, no span leaves it."""
    first = 1 + len(declared)
    xp.require(packed.size >= WORD.itemsize * first, MALFORMED)

    def word(n: Array) -> Array:
        return Text.whole(packed).little_endian(WORD.itemsize * n, WORD.itemsize).astype(np.int64)

    def read_size(axis: int) -> Size:
        return sizes.maximum(header.result[1 + axis].as_size(), 0)

    if None in declared:
        collector = Collector("read_shape")
        header = collector.column(np.int64, first)
        collector.run_each(first, lambda n: header.append(xp.minimum(word(n), 2**31 - 1)))
    shape = [read_size(axis) if size is None else size for axis, size in enumerate(declared)]
    for axis in range(2, len(shape) + 1):  # Step by step, so that no product overflows.
        xp.require(sizes.product(shape[:axis]) <= MOST_BYTES, MALFORMED)
    count = sizes.product(shape)
    base = WORD.itemsize * (first + count)
    xp.require(base <= packed.size, MALFORMED)

    def add_span(n: Array, start: Array) -> list[Array]:
        stop = xp.clip(word(first + n) + base, start, packed.size)
        spans.append(make_span(start, stop - start))
        return [stop]

    collector = Collector("unpack_strings")
    spans = collector.column(SPAN, count)
    collector.run(lambda: xp.for_loop(0, count, add_span, [base]))
    return Strings(spans.result.reshape(*shape), packed)
