"""Ragged tensors inside variants, which is how `tf.map_fn` reads and gathers their rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.carried_types import CarriedType, carried_type_of
from tf2iree.arrays.checks import require_if_reached
from tf2iree.passes.lower.algorithms.lists.joining import concatenated
from tf2iree.passes.lower.algorithms.lists.tensor_list import TensorList
from tf2iree.passes.lower.algorithms.row_splits import lengths_of, splits_of


@dataclass(frozen=True, eq=False)
class Ragged:
    """One variant, which holds a whole ragged tensor."""

    levels: tuple[Array, ...]
    """The splits of each ragged axis, the outermost first. A dense tensor has none."""
    values: Array

    def __repr__(self) -> str:
        return "a ragged tensor in a variant"


@dataclass(frozen=True, eq=False)
class RaggedRows:
    """A vector or a list of variants, one for each row of a ragged tensor."""

    whole: Ragged

    def __repr__(self) -> str:
        return "the rows of a ragged tensor"

    @property
    def length(self) -> Size:
        return self.whole.levels[0].size - 1

    @property
    def shape(self) -> Shape:
        return (self.length,)

    def row(self, index: Size) -> Ragged:
        require_if_reached((index >= 0) & (index < self.length), "an index is outside its list")
        start, levels = index, []
        count: Size = 1
        for splits in self.whole.levels:
            own = xp.slice_axis(splits, 0, start, count + 1)
            levels.append(own - own[0])
            start = sizes.maximum(own[0].as_size(), 0)
            count = sizes.maximum(own[-1].as_size() - start, 0)
        return Ragged(tuple(levels[1:]), xp.slice_axis(self.whole.values, 0, start, count))


@dataclass(frozen=True, eq=False)
class RaggedList:
    """A list that ragged tensors are written to."""

    columns: tuple[TensorList, ...]
    """The lengths of the rows at each level, and last the values. Blank ones may be missing."""

    @classmethod
    def of(cls, items: TensorList | RaggedList) -> RaggedList:
        return items if isinstance(items, RaggedList) else cls((TensorList(items.length),))

    def __repr__(self) -> str:
        return "a list of ragged tensors"

    @property
    def length(self) -> Size:
        return self.columns[0].length

    def set(self, index: Size, item: Ragged) -> RaggedList:
        if item.values.ndim == 0:
            xp.refuse("a row of a ragged tensor cannot be a scalar")
        parts = [*map(lengths_of, item.levels), item.values]
        pairs = zip(self.with_columns(len(parts)), parts, strict=True)
        return RaggedList(tuple(column.set(index, part) for column, part in pairs))

    def with_columns(self, count: int) -> tuple[TensorList, ...]:
        if self.columns[0].items is None:
            return self.columns[:1] * count
        if len(self.columns) != count:
            xp.refuse("the items of a list must have one ragged rank")
        return self.columns

    def stack(self) -> RaggedRows:
        unwritten = xp.constant([], np.int64)
        joined = [concatenated(column, None, unwritten) for column in self.columns]
        *lengths, values = [joined[0][1], *(items for items, _ in joined)]
        return RaggedRows(Ragged(tuple(map(splits_of, lengths)), values))


@dataclass(frozen=True)
class CarriedRaggedList(CarriedType):
    columns: tuple[CarriedType, ...]

    def widened(self, value: Any) -> CarriedType:
        return CarriedRaggedList(tuple(c.widened(column) for c, column in self._pairs(value)))

    def types(self) -> list[ir.Type]:
        return [type_ for column in self.columns for type_ in column.types()]

    def pack(self, value: Any) -> list[ir.Value]:
        return [part for carried, column in self._pairs(value) for part in carried.pack(column)]

    def unpack(self, values: Iterator[ir.Value]) -> RaggedList:
        return RaggedList(tuple(column.unpack(values) for column in self.columns))

    def _pairs(self, value: Any) -> Iterator[tuple[CarriedType, TensorList]]:
        return zip(self.columns, RaggedList.of(value).with_columns(len(self.columns)), strict=True)


@carried_type_of.register(RaggedList)
def _ragged_carried_type(value: RaggedList) -> CarriedType:
    return CarriedRaggedList(tuple(map(carried_type_of, value.columns)))
