"""How a tensor list travels through loops and branches."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from iree.compiler import ir

from tf2iree.arrays import Shape, Size, dtypes, sizes, symbolic
from tf2iree.arrays.carried_types import CarriedTensor, CarriedType, carried_type_of
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.symbolic import is_natural
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.lists.item_shapes import Common, Hint, shared
from tf2iree.passes.lower.algorithms.lists.tensor_list import TensorList

_MOST_ROWS_RESERVED = 4096


@dataclass(frozen=True)
class CarriedList(CarriedType):
    """A list of fixed length and even items is one tensor, allocated ahead of the loop."""

    length: Size | None
    """`None` if it changes."""
    item_dtype: DType | None
    hint: Hint
    longest: Size
    common: Common | None
    """`None` if nothing is written on any path."""
    repeated: Shape | None

    def widened(self, value: Any) -> CarriedType:
        other = carried_type_of(value)
        if not isinstance(other, CarriedList):  # A blank list may have become one of variants.
            return other.widened(TensorList(0 if self.length is None else self.length))
        written = [each for each in (self, other) if each.common is not None]
        filled = {each.repeated for each in (self, other) if each.length != 0}
        hint = None
        if self.hint is not None and other.hint is not None:
            hint = tuple(-1 if size is None else size for size in shared(self.hint, other.hint))
        commons = [each.common for each in written if each.common is not None]
        return CarriedList(
            self.length if self.length == other.length else None,
            (*written, self)[0].item_dtype,
            hint,
            self.longest if self.longest == other.longest else -1,
            functools.reduce(shared, commons) if commons else None,
            filled.pop() if len(filled) == 1 else None,
        )

    def types(self) -> list[ir.Type]:
        counter = [ir.IndexType.get()] if self.length is None else []
        return [*counter, *(type_ for part in self._parts() for type_ in part.types())]

    def pack(self, value: TensorList) -> list[ir.Value]:
        counter = [index_value(value.length)] if self.length is None else []
        if self.common is None:
            return counter
        value = replace(value, item_dtype=self.item_dtype)
        if self._rows is not None and (value.items is None or value.items.shape[0] != self._rows):
            value = value.resized(self._rows)
        storage = value.storage(self.common, sizes.maximum(value.length, int(self._rows is None)))
        pairs = zip(self._parts(), storage, strict=True)
        return [*counter, *(packed for part, x in pairs for packed in part.pack(x))]

    def unpack(self, values: Iterator[ir.Value]) -> TensorList:
        length = symbolic.of_value(next(values), low=0) if self.length is None else self.length
        blank = TensorList(length, self.item_dtype, self.hint, self.longest)
        if self.common is None:
            return blank
        storage = [part.unpack(values) for part in self._parts()]
        return replace(blank.with_storage(*storage), common=self.common, repeated=self.repeated)

    @property
    def _rows(self) -> Size | None:
        """Gives the rows that a carried list has room for.

        A list with a limit gets all its rows at once, since growing it costs a branch.
        """
        is_modest = not isinstance(self.longest, int) or self.longest <= _MOST_ROWS_RESERVED
        if self.length is None and is_natural(self.longest) and is_modest:
            return self.longest
        return self.length

    def _parts(self) -> list[CarriedTensor]:
        if self.common is None or self.item_dtype is None:
            return []
        items = CarriedTensor(self.item_dtype, (self._rows, *self.common))
        extents = CarriedTensor(dtypes.INT32, (self._rows, len(self.common)))
        return [items, extents] if None in self.common else [items]


@carried_type_of.register(TensorList)
def _list_carried_type(value: TensorList) -> CarriedList:
    hint = value.hint and tuple(size if symbolic.is_visible(size) else -1 for size in value.hint)
    return CarriedList(
        value.length if symbolic.is_visible(value.length) else None,
        value.item_dtype,
        hint,
        value.longest if symbolic.is_visible(value.longest) else -1,
        None if value.items is None else tuple(map(_allocatable, value.common)),
        value.repeated if all(map(symbolic.is_visible, value.repeated or ())) else None,
    )


def _allocatable(size: Size | None) -> Size | None:
    """The size, if it is valid outside the block that has checked it."""
    return size if size is not None and symbolic.is_visible(size) and is_natural(size) else None
