"""Finds and decodes the features of `tf.Example`s.

A kernel takes all the features of one dtype, so that a model with hundreds stays small.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.strings.collector import Collector, for_each, when
from tf2iree.passes.lower.strings.index import Index
from tf2iree.passes.lower.strings.pools import move
from tf2iree.passes.lower.strings.tensor import SPAN, Strings, Tensor, Text
from tf2iree.passes.lower.strings.wire import DELIMITED, FIXED_32, VARINT, Message, Wire, tag

FEATURES, FEATURE_LISTS = 1, 2
"""The fields of an `Example` or a `SequenceExample` that hold maps."""
_MALFORMED = "a string is no valid tf.Example"
_KINDS = {"O": 1, "f": 2, "i": 3}
"""The field of a `Feature` that holds each kind of dtype."""


@dataclass(frozen=True)
class Wanted:
    key: bytes
    dtype: DType
    """`object` for strings."""
    count: int | None = None
    """How many values it has, if it is there and of fixed length."""
    multiple_of: int = 1
    is_required: bool = False

    @property
    def name(self) -> str:
        return repr(self.key.decode(errors="replace"))


@dataclass(frozen=True)
class Decoded:
    """One feature, in each of some examples."""

    pool: Tensor
    """Its values, and those of the other features of its dtype."""
    _ends: Array
    _row: int
    _summary: Array

    @property
    def height(self) -> Size:
        return self._ends.shape[1] - 1

    def start(self, example: Array | int) -> Array:
        """In a kernel, where an example's values start in the pool."""
        return self._ends[self._row, example]

    @property
    def splits(self) -> Array:
        return self._ends[self._row] - self._sizes()[0]

    @property
    def values(self) -> Tensor:
        start, count, _ = self._sizes()
        return move(lambda flat: xp.slice_axis(flat, 0, start, count), self.pool)

    @property
    def longest(self) -> Size:
        return self._sizes()[2]

    def _sizes(self) -> list[Size]:
        own = self._summary.as_sizes()[3 * self._row : 3 * self._row + 3]
        return [xp.sizes.maximum(each, 0) for each in own]


class Entries:
    """The serialised value of each key in each example: the last one, or else an empty one.

    A span of 0 tells a key that is missing from one whose value is empty.
    """

    def __init__(self, examples: Strings, keys: Sequence[bytes], field: int) -> None:
        self.keys = list(dict.fromkeys(keys))
        index, collector = Index(Strings.constant(self.keys)), Collector("find_features")
        wire, found = (
            Wire(collector, _MALFORMED),
            collector.column(SPAN, len(self.keys) * examples.size),
        )
        key, value, total = (collector.variable() for _ in range(3))

        def read_part(entry: Message) -> None:
            kind = entry.varint()
            is_key, span = kind == tag(1, DELIMITED), entry.string().span.astype(np.int64)
            entry.require(is_key | (kind == tag(2, DELIMITED)))
            key.set(xp.where(is_key, span, key.get()))
            value.set(xp.where(is_key, value.get(), span))

        def read_parts(entry: Message) -> None:
            key.set(0)
            value.set(0)
            read_part(entry)
            read_part(entry)
            entry.require(entry.left == 0)

        def read_entry(entries: Message, n: Array) -> None:
            entry = entries.inner()
            is_usual, usual_key, usual_value = _usual_entry(entry.text)
            key.set(usual_key.span)
            value.set(usual_value.span)
            when(~is_usual, lambda: read_parts(entry))
            position = index.find(Text.of_span(examples.pool, key.get())).astype(np.int64)
            when(position >= 0, lambda: found.replace(n * len(self.keys) + position, value.get()))

        def read_example(n: Array) -> None:
            found.extend(len(self.keys), lambda _: 0)
            total.add(examples[n].length)
            maps = {
                field: lambda entries: entries.repeated(DELIMITED, lambda: read_entry(entries, n))
            }
            wire.message(examples[n]).fields(messages=maps)

        collector.run_each(examples.size, read_example)
        self.values = Strings(found.result.reshape(examples.size, len(self.keys)), examples.pool)
        self.total_length = total.result


def _usual_entry(entry: Text) -> tuple[Array, Text, Text]:
    """Whether a map's entry is a key and then a value, each under 128 bytes; and those two."""
    key = entry.part(2, 2 + entry.peek(1))
    rest = entry.part(2 + key.length)
    has_tags = (entry.peek(0) == tag(1, DELIMITED)) & (rest.peek(0) == tag(2, DELIMITED))
    length = rest.peek(1)
    are_short = (key.length | length) >> 7 == 0
    return has_tags & are_short & (length == rest.length - 2), key, rest.part(2)


def split_lists(entries: Entries, wanted: Wanted) -> tuple[Strings, Array]:
    """Gives the serialised features of a `FeatureList` in all the examples, and their splits."""
    collector, (height, _) = Collector("split_feature_lists"), entries.values.shape
    wire, spans = Wire(collector, _MALFORMED), collector.column(SPAN)
    splits, column = collector.column(np.int64, height + 1), entries.keys.index(wanted.key)

    def read(example: Array) -> None:
        if wanted.is_required:
            is_there = entries.values.spans[example, column] != 0
            collector.require(is_there, f"the feature list {wanted.name} is required, and missing")
        steps = wire.message(entries.values[example, column])
        steps.repeated(DELIMITED, lambda: spans.append(steps.string().span))

    def add_row(n: Array) -> None:
        when(n > 0, lambda: read(n - 1))
        splits.append(spans.count.get())

    collector.run_each(height + 1, add_row)
    return Strings(spans.result.reshape(spans.result.size, 1), entries.values.pool), splits.result


def decode(
    serialised: Strings, keys: Sequence[bytes], features: Sequence[Wanted], total_length: Size
) -> dict[Wanted, Decoded]:
    """`serialised` has a row for each example, and a column for each key.

    No more values than `total_length` fit in it.
    """
    decoded: dict[Wanted, Decoded] = {}
    for dtype in dict.fromkeys(each.dtype for each in features):
        group = list(dict.fromkeys(each for each in features if each.dtype == dtype))
        decoded |= _Decoder(
            serialised,
            keys,
            group,
            total_length * max(Counter(each.key for each in group).values()),
        ).results()
    return decoded


class _Decoder:
    def __init__(
        self, serialised: Strings, keys: Sequence[bytes], features: Sequence[Wanted], most: Size
    ) -> None:
        self._serialised, self._features, self._dtype = serialised, features, features[0].dtype
        self._height = serialised.shape[0]
        self._collector = collector = Collector("decode_features")
        self._wire, self._longest = Wire(collector, _MALFORMED), collector.variable()
        self._values = collector.column(SPAN if self._dtype.kind == "O" else self._dtype, most=most)
        self._ends = collector.column(np.int64, len(features) * (self._height + 1))
        self._summary = collector.column(np.int64, 3 * len(features))
        self._table = xp.constant(
            [
                [
                    keys.index(each.key),
                    -1 if each.count is None else each.count,
                    each.multiple_of,
                    each.is_required,
                ]
                for each in features
            ],
            np.int64,
        )

    def results(self) -> dict[Wanted, Decoded]:
        self._collector.run_each(len(self._features), self._read_all)
        values = self._values.result
        pool = Strings(values, self._serialised.pool) if self._dtype.kind == "O" else values
        ends = self._ends.result.reshape(len(self._features), self._height + 1)
        return {
            each: Decoded(pool, ends, row, self._summary.result)
            for row, each in enumerate(self._features)
        }

    def _read_all(self, feature: Array) -> None:
        self._longest.set(0)
        self._ends.append(start := self._values.count.get())
        for_each(0, self._height, lambda example: self._read_one(feature, example))
        for each in (start, self._values.count.get() - start, self._longest.get()):
            self._summary.append(each)

    def _read_one(self, feature: Array, example: Array) -> None:
        column, due, multiple, is_required = (self._table[feature, n] for n in range(4))
        message, start = (
            self._wire.message(self._serialised[example, column]),
            self._values.count.get(),
        )

        def require(condition: Array, fault: str) -> None:
            messages = [f"the feature {each.name} {fault}" for each in self._features]
            self._collector.require_of(condition, messages, feature)

        def read() -> None:
            kind = _KINDS[self._dtype.kind]
            require(message.peek() == tag(kind, DELIMITED), "has another type")
            message.expect(kind, DELIMITED)
            self._read_values(message.inner())
            count = self._values.count.get() - start
            require(
                xp.where(due < 0, count % multiple == 0, count == due),
                "has the wrong number of values",
            )
            self._longest.raise_to(count)

        when(message.left > 0, read, lambda: require(is_required == 0, "is required, and missing"))
        self._ends.append(self._values.count.get())

    def _read_values(self, items: Message) -> None:
        def read(source: Message) -> None:
            if self._dtype.kind == "O":
                self._values.append(source.string().span)
            elif self._dtype.kind == "i":
                self._values.append(source.varint())
            else:
                bits = (part := source.take(4)).little_endian(0, part.length)
                self._values.append(xp.bitcast(bits.astype(np.uint32), np.float32))

        def one_by_one() -> None:
            kind = {"O": DELIMITED, "f": FIXED_32, "i": VARINT}[self._dtype.kind]
            items.repeated(kind, lambda: read(items))

        def packed() -> None:
            items.expect(1, DELIMITED)
            block = items.inner(may_be_cut=self._dtype.kind == "i")
            block.until_end(lambda: read(block))

        when(self._dtype.kind != "O" and items.peek() == tag(1, DELIMITED), packed, one_by_one)
