"""Joining strings: element by element, along axes, by segment, and into n-grams."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.passes.lower.algorithms.ordering import sort_rows
from tf2iree.passes.lower.algorithms.row_splits import splits_from_ids
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings.collector import (
    Collector,
    Writer,
    for_each,
    when,
)
from tf2iree.passes.lower.strings.mapping import (
    broadcast,
    write_each,
)
from tf2iree.passes.lower.strings.tensor import (
    Strings,
)


@string_rule("Add", "AddV2", "StringJoin")
def join(*parts: Strings, separator: bytes = b"") -> Strings:
    shape = xp.broadcast_shapes(*(each.shape for each in parts))
    flat = [broadcast(each, shape).flat() if each.ndim else each for each in parts]

    def write(out: Writer, n: Array) -> None:
        for position, each in enumerate(flat):
            out.write(separator if position else b"")
            out.write(each[n if each.ndim else ()])

    return write_each(Collector("join"), shape, write)


@string_rule("ReduceJoin")
def join_along(
    x: Strings, axes: Array, *, keep_dims: bool = False, separator: bytes = b""
) -> Strings:
    reduced = [xp.normalize_axis(axis, x.ndim) for axis in axes.as_ints()]
    if len(set(reduced)) < len(reduced):
        xp.refuse("an axis is named twice")
    kept = [axis for axis in range(x.ndim) if axis not in reduced]
    flat = x.moved(lambda spans: spans.transpose(*kept, *reversed(reduced))).flat()
    count = sizes.product(x.shape[axis] for axis in reduced)
    shape = [
        size if axis in kept else 1
        for axis, size in enumerate(x.shape)
        if keep_dims or axis in kept
    ]

    def write(out: Writer, n: Array) -> None:
        def add(k: Array) -> None:
            when(k > 0, lambda: out.write(separator))
            out.write(flat[n * count + k])

        for_each(0, count, add)

    return write_each(Collector("reduce_join"), shape, write)


@string_rule("UnsortedSegmentJoin")
def join_segments(x: Strings, ids: Array, segments: Array, *, separator: bytes = b"") -> Strings:
    (count,), inner = xp.checked_shape(segments.as_sizes()), x.shape[ids.ndim :]
    xp.same_shape(ids.shape, x.shape[: ids.ndim])
    xp.require(ids < count, "a segment's number is out of range")
    width = sizes.product(inner)
    order, rows = sort_rows(ids.reshape(ids.size, 1)), x.reshape(ids.size, width)
    splits = splits_from_ids(take_unchecked(ids.reshape(ids.size), order), count).astype(np.int64)

    def write(out: Writer, n: Array) -> None:
        segment, column, first = n // width, n % width, out.bytes.count.get()

        def add(k: Array) -> None:
            when(out.bytes.count.get() > first, lambda: out.write(separator))
            out.write(rows[order[k], column])

        for_each(splits[segment], splits[segment + 1], add)

    return write_each(Collector("segment_join"), [count, *inner], write)


@string_rule("StringNGrams")
def ngrams(
    x: Strings,
    splits: Array,
    *,
    separator: bytes,
    ngram_widths: Sequence[int],
    left_pad: bytes,
    right_pad: bytes,
    pad_width: int,
    preserve_short_sequences: bool,
) -> tuple[Strings, Array]:
    if min(ngram_widths, default=1) <= 0 or (preserve_short_sequences and not ngram_widths):
        xp.refuse("the widths must be positive")
    collector = Collector("ngrams")
    out, new_splits = collector.writer(), collector.column(splits.dtype, splits.size)
    xp.require(splits.size > 0, "the splits of rows are empty")

    def write_grams(start: Array, stop: Array, width: Array) -> None:
        padding = width - 1 if pad_width < 0 else xp.minimum(pad_width, width - 1)

        def write_token(first: Array, at: Array) -> None:
            def inner() -> None:
                when(at < stop, lambda: out.write(x[at]), lambda: out.write(right_pad))

            when(at > first, lambda: out.write(separator))
            when(at < start, lambda: out.write(left_pad), inner)

        def write_gram(first: Array) -> None:
            for_each(first, first + width, functools.partial(write_token, first))
            out.end_string()

        for_each(start - padding, stop + padding - width + 1, write_gram)

    def write_row(row: Array) -> None:
        start, stop = (splits[n].astype(np.int64) for n in (xp.maximum(row - 1, 0), row))
        is_valid = (start >= 0) & (start <= stop) & (stop <= x.size) & ((row > 0) | (stop == 0))
        collector.require(
            is_valid & ((row < splits.size - 1) | (stop == x.size)),
            "the splits do not cover the tokens in order",
        )
        before = out.spans.count.get()

        def write_width(n: Array) -> None:
            """After the given widths comes that of the whole row, if none of them fitted."""
            is_whole = n == len(ngram_widths)
            width = xp.where(
                is_whole, stop - start + 2 * max(pad_width, 0), xp.constant([*ngram_widths, 0])[n]
            )
            is_due = ~is_whole | ((out.spans.count.get() == before) & (stop > start))
            when(is_due, lambda: write_grams(start, stop, width))

        count = len(ngram_widths) + preserve_short_sequences
        when(is_valid & (row > 0) & (x.size > 0), lambda: for_each(0, count, write_width))
        new_splits.append(out.spans.count.get())

    collector.run_each(splits.size, write_row)
    return out.result, new_splits.result
