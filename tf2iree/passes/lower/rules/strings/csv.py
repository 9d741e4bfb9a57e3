"""Records of comma-separated values."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings.collector import (
    Collector,
    for_each,
    repeat_while,
    when,
)
from tf2iree.passes.lower.strings.pools import move
from tf2iree.passes.lower.strings.reading import NumberReader
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
    Text,
)

_QUOTE = ord('"')


@string_rule("DecodeCSV")
def decode_csv(
    records: Strings,
    *defaults: Tensor,
    field_delim: bytes = b",",
    use_quote_delim: bool = True,
    na_value: bytes = b"",
    select_cols: Sequence[int] = (),
) -> list[Tensor]:
    if len(field_delim) != 1:
        xp.refuse("the delimiter must be one byte")
    fields = _fields(records.flat(), len(defaults), field_delim[0], use_quote_delim, select_cols)
    lengths = [each.size for each in defaults]
    xp.require(functools.reduce(sizes.maximum, lengths) <= 1, "a field has more than one default")
    results: dict[int, Tensor] = {}
    for dtype in dict.fromkeys(getattr(each, "dtype", None) for each in defaults):
        columns = [n for n, each in enumerate(defaults) if getattr(each, "dtype", None) == dtype]
        converted = _convert(fields, columns, [defaults[n] for n in columns], na_value)
        for row, column in enumerate(columns):
            results[column] = move(operator.itemgetter(row), converted).reshape(*records.shape)
    return [results[n] for n in range(len(defaults))]


def _fields(
    records: Strings, count: int, delimiter: int, has_quotes: bool, selected: Sequence[int]
) -> Strings:
    """Gives a row of fields for each record, with their quotes undone."""
    collector = Collector("split_csv")
    out, at, number = collector.writer(), collector.variable(), collector.variable()
    is_selected = xp.constant([n in selected for n in range(max(selected, default=0) + 2)])

    def plain(text: Text, put: Callable[[Text], object]) -> None:
        def is_allowed(byte: Array) -> Array:
            return (byte != 10) & (byte != 13) & ((byte != _QUOTE) | (not has_quotes))

        stop = text.skip(at.get(), lambda byte: byte != delimiter)
        field = text.part(at.get(), stop)
        collector.require(
            field.skip(0, is_allowed) == field.length,
            "a field with no quotes around it holds one, or a line break",
        )
        put(field)
        at.set(stop + 1)

    def quoted(text: Text, put: Callable[[Text], object]) -> None:
        def step(start: Array, _: Array) -> list[Array]:
            stop = text.skip(start, lambda byte: byte != _QUOTE)
            is_doubled = text.peek(stop + 1) == _QUOTE
            put(text.part(start, stop + is_doubled.astype(np.int64)))
            return [stop + 2, is_doubled]

        end, _ = xp.while_loop(lambda _, goes_on: goes_on, step, [at.get() + 1, True])
        is_closed = (end - 1 == text.length) | (text.peek(end - 1) == delimiter)
        collector.require(is_closed, "a quoted field does not end with its quote")
        at.set(end)

    def read_record(n: Array) -> None:
        text = records[n]

        def read_field() -> None:
            is_kept = is_selected[number.get()] if selected else xp.constant(True)

            def put(part: Text) -> None:
                when(is_kept, lambda: out.write(part))

            when(
                (text.peek(at.get()) == _QUOTE) & has_quotes,
                lambda: quoted(text, put),
                lambda: plain(text, put),
            )
            when(is_kept, out.end_string)
            number.add(1)

        def has_more() -> Array:
            is_needed = number.get() <= max(selected) if selected else True
            return (at.get() <= text.length) & (text.length > 0) & is_needed

        at.set(0)
        number.set(0)
        repeat_while(has_more, read_field)
        collector.require(
            out.spans.count.get() == (n + 1) * count, f"a record does not have {count} fields"
        )

    collector.run_each(records.size, read_record)
    return out.result.reshape(records.size, count)


def _convert(
    fields: Strings, columns: Sequence[int], defaults: Sequence[Tensor], missing: bytes
) -> Tensor:
    """Gives a row for each of these columns, which have one dtype."""

    def join(*parts: Array) -> Array:
        return xp.concatenate(
            [xp.pad(each.reshape(each.size), [(0, 1 - each.size)]) for each in parts]
        )

    collector, height, others = Collector("convert_csv"), fields.shape[0], move(join, *defaults)
    has_default = xp.from_sizes([each.size for each in defaults])
    count = len(columns) * height
    out = (
        _Texts(collector, count)
        if isinstance(others, Strings)
        else _Numbers(collector, count, others.dtype)
    )

    def read(row: Array, record: Array) -> None:
        def use_default() -> None:
            collector.require_of(
                has_default[row] > 0, [f"field {n} is required, and missing" for n in columns], row
            )
            out.add(others[row])

        field = fields[record, xp.constant(columns)[row]]
        when(
            (field.length == 0) | field.equals(Text.literal(missing)),
            use_default,
            lambda: out.add(field),
        )

    collector.run_each(len(columns), lambda row: for_each(0, height, functools.partial(read, row)))
    return out.items.result.reshape(len(columns), height)


class _Texts:
    def __init__(self, collector: Collector, count: Size) -> None:
        self.items = collector.writer(count)

    def add(self, item: Any) -> None:
        self.items.write(item)
        self.items.end_string()


class _Numbers:
    def __init__(self, collector: Collector, count: Size, dtype: DType) -> None:
        self.items, self._reader = collector.column(dtype, count), NumberReader(collector, dtype)

    def add(self, item: Any) -> None:
        self.items.append(self._reader.read(item) if isinstance(item, Text) else item)
