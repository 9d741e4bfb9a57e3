"""Lists of lists, in which an outer loop keeps what the gradient of an inner one needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes, symbolic
from tf2iree.arrays.carried_types import CarriedType, carried_type_of
from tf2iree.arrays.size_values import index_value
from tf2iree.passes.lower.algorithms.lists.carried_types import CarriedList
from tf2iree.passes.lower.algorithms.lists.tensor_list import TensorList

_ONLY_STACKS = "a list of lists must start empty, and take items that are alike"


@dataclass(frozen=True, eq=False)
class NestedList:
    """A list whose items are lists.

    Each item is taken apart into tensors, which go to a plain list each.
    """

    length: Size = 0
    item: CarriedType | None = None
    columns: tuple[TensorList, ...] = ()
    newest: Any = None
    """The last item, from which a loop learns what stays known outside it."""
    is_whole: bool = True
    """False once the carried type has changed under earlier items. A loop is then traced again."""

    @classmethod
    def of(cls, items: TensorList | NestedList) -> NestedList:
        if isinstance(items, TensorList) and items.items is not None:
            xp.refuse(_ONLY_STACKS)
        return items if isinstance(items, NestedList) else cls()

    def __repr__(self) -> str:
        return "a list of lists"

    def push(self, value: Any) -> NestedList:
        item = carried_type_of(value) if self.item is None else self.item.widened(value)
        parts = [_as_array(part) for part in item.pack(value)]
        old = self.columns if item == self.item else [TensorList(self.length)] * len(parts)
        columns = tuple(column.push(part) for column, part in zip(old, parts, strict=True))
        is_whole = self.is_whole and (item == self.item or self.item is None)
        return NestedList(self.length + 1, item, columns, value, is_whole)

    def pop(self) -> tuple[NestedList, Any]:
        if self.item is None or not self.is_whole:
            xp.refuse(_ONLY_STACKS)
        popped = [column.pop() for column in self.columns]
        parts = map(_as_value, (last for _, last in popped), self.item.types())
        length, columns = sizes.maximum(self.length - 1, 0), tuple(rest for rest, _ in popped)
        return NestedList(length, self.item, columns), self.item.unpack(parts)


@dataclass(frozen=True)
class CarriedNested(CarriedType):
    item: CarriedType | None
    columns: tuple[CarriedType, ...]
    """Empty until a trace has pushed with this `item`."""

    def widened(self, value: Any) -> CarriedType:
        nested = NestedList.of(value)
        if nested.item is None:
            return replace(self, columns=tuple(c.widened(TensorList(0)) for c in self.columns))
        item = self.item
        if nested.newest is not None:
            item = (item or carried_type_of(nested.newest)).widened(nested.newest)
        item = item or nested.item
        if item != nested.item:
            return CarriedNested(item, ())
        old = self.columns if self.columns and item == self.item else [_EMPTY] * len(nested.columns)
        pairs = zip(old, nested.columns, strict=True)
        return CarriedNested(
            item, tuple(carried_type.widened(column) for carried_type, column in pairs)
        )

    def types(self) -> list[ir.Type]:
        return [ir.IndexType.get(), *(type_ for c in self.columns for type_ in c.types())]

    def pack(self, value: Any) -> list[ir.Value]:
        nested = NestedList.of(value)
        if nested.item is not None and (nested.item != self.item or not nested.is_whole):
            xp.refuse(_ONLY_STACKS)
        columns = nested.columns or [TensorList(0)] * len(self.columns)
        pairs = zip(self.columns, columns, strict=True)
        parts = (part for carried_type, column in pairs for part in carried_type.pack(column))
        return [index_value(nested.length), *parts]

    def unpack(self, values: Iterator[ir.Value]) -> NestedList:
        length = symbolic.of_value(next(values), low=0)
        columns = tuple(carried_type.unpack(values) for carried_type in self.columns)
        blanks = (TensorList(length),) * len(self.item.types() if self.item else ())
        return NestedList(length, self.item, columns or blanks)


_EMPTY = CarriedList(0, None, None, -1, None, None)


@carried_type_of.register(NestedList)
def _nested_carried_type(value: NestedList) -> CarriedType:
    return CarriedNested(None, ()).widened(value)


def _as_array(part: ir.Value) -> Array:
    if isinstance(part.type, ir.IndexType):
        return xp.from_sizes(symbolic.of_value(part), "int32")
    return xp.from_value(part)


def _as_value(x: Array, type_: ir.Type) -> ir.Value:
    return index_value(x.as_size()) if isinstance(type_, ir.IndexType) else xp.to_value(x, type_)
