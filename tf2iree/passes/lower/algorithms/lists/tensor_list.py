"""A tensor list: a length, and one array in which the items are stacked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.array import is_tracked
from tf2iree.arrays.checks import require_if_reached
from tf2iree.arrays.values import assume_shape
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.lists.item_shapes import (
    UNKNOWN_SHAPE,
    Common,
    Hint,
    fitted,
    resolved,
    shared,
)
from tf2iree.passes.lower.algorithms.lists.padding import corner, padded, with_room
from tf2iree.passes.lower.algorithms.scatters import Combine


@dataclass(frozen=True, eq=False)
class TensorList:
    """A list of tensors, stacked in one array. Items that were never written read as zeros."""

    length: Size
    item_dtype: DType | None = None
    """`None` in a list of variants, until the first write."""
    hint: Hint = None
    longest: Size = -1
    """The length at which the list is full, or -1."""
    items: Array | None = None
    """`None` until the first write. It may have spare rows, and pads uneven items with zeros."""
    common: Common = ()
    extents: Array | None = None
    """If the items are uneven, a row with the shape of each; -1 for one that was never written."""
    repeated: Shape | None = None
    """The sizes that every item holds, where a loop keeps the same shape for its gradient."""

    @classmethod
    def of(cls, items: Array, hint: Hint = None) -> TensorList:
        items = assume_shape(items, (items.shape[0], *fitted(items.shape[1:], hint)))
        return cls(items.shape[0], items.dtype, hint, items=items, common=items.shape[1:])

    def __repr__(self) -> str:
        return "a tensor list"

    def __add__(self, other: TensorList) -> TensorList:
        length = xp.same_size(self.length, other.length, message="lists differ in length")
        if self.items is None or other.items is None:
            return (other if self.items is None else self).renamed(length)
        return self.renamed(length).combined(other.renamed(length), xp.add, xp.maximum)

    def combined(
        self, other: TensorList, combine: Combine, combine_extents: Combine | None = None
    ) -> TensorList:
        """Applies a function to the stacked items of both lists, once they are padded alike."""
        common = other.common if self.items is None else shared(self.common, other.common)
        (ours, *extents), (theirs, *more) = self.storage(common), other.storage(common)
        shape = tuple(map(sizes.maximum, ours.shape[1:], theirs.shape[1:]))
        items = combine(*(padded(x, (x.shape[0], *shape)) for x in (ours, theirs)))
        extents = list(map(combine_extents or combine, extents, more))
        return replace(self, common=common).with_storage(items, *extents)

    def zeros_like(self) -> TensorList:
        if self.items is None:
            return self
        return self.with_storage(xp.zeros(self.items.shape, self.items.dtype), self.extents)

    def storage(self, common: Common, rows: Size | None = None) -> list[Array]:
        """The items, and if `common` is uneven their extents. It must cover the list's own."""
        if self.items is None:
            rows = self.length if rows is None else rows
            items = self._zeros([rows, *(1 if n is None else n for n in common)])
            extents = xp.full([rows, len(common)], -1, np.int32)
            return [items, extents] if None in common else [items]
        if self.extents is not None or None not in common:
            return [x for x in (self.items, self.extents) if x is not None]
        rows, *shape = self.items.shape
        return [self.items, xp.broadcast_to(xp.from_sizes(shape, np.int32), [rows, len(shape)])]

    def with_storage(self, items: Array, extents: Array | None = None) -> TensorList:
        if extents is not None:
            extents = assume_shape(extents, (items.shape[0], items.ndim - 1))
        return replace(self, item_dtype=items.dtype, items=items, extents=extents, repeated=None)

    def get(self, index: Size, hint: Hint = None) -> Array:
        index = self._checked(index)
        if self.item_dtype is not None and self._has_no_rank(hint):
            # A loop that writes the list later is traced again, with the rank of what it wrote.
            require_if_reached(False, UNKNOWN_SHAPE)
            return self._zeros([])
        if self.items is None or self.length == 0:
            return self._zeros(self.blank_shape(hint))
        if self.repeated is not None:
            return xp.from_sizes(self.repeated, self.items.dtype).reshape(*self.items.shape[1:])
        item = xp.slice_axis(self.items, 0, index, 1).reshape(*self.items.shape[1:])
        if self.extents is None:
            return item
        found = xp.slice_axis(self.extents, 0, index, 1).as_sizes()
        return corner(item, self._resolved(found, self.hint, hint, item.shape))

    def set(self, index: Size, item: Array) -> TensorList:
        index = self._checked(index)
        shape = fitted(item.shape, self.hint)
        item = assume_shape(item, shape)
        common = shape if self.items is None else shared(self.common, shape)
        items, *extents = replace(self, item_dtype=item.dtype).storage(common)
        if items.shape[0] == 0:
            return replace(self, common=common).with_storage(items, *extents)
        if extents:
            items = with_room(items, shape)
            item = padded(item, items.shape[1:])
            row = xp.from_sizes([*shape], np.int32).reshape(1, -1)
            extents = [xp.update_slice(extents[0], row, [index, 0])]
        items = xp.update_slice(items, xp.expand_dims(item, 0), [index, *[0] * item.ndim])
        return replace(self, common=common).with_storage(items, *extents)

    def set_or_append(self, index: Size, item: Array) -> TensorList:
        """Grows the list to hold the index. Doubling the rows keeps a run of appends linear."""
        grown = replace(self, length=sizes.maximum(self.length, index + 1))
        if self.items is not None:
            rows = self.items.shape[0]
            new_rows = sizes.where(index < rows, rows, sizes.maximum(index + 1, 2 * rows))
            storage = xp.cond(
                (index >= rows) | (index > self.length),  # Spare rows hold stale items.
                lambda: self.resized(new_rows).storage(self.common),
                lambda: self.storage(self.common),
            )
            grown = grown.with_storage(*storage)
        return grown.set(index, item)

    def push(self, item: Array) -> TensorList:
        numbers = item.as_sizes() if item.kind == "i" and is_tracked(item) else None
        is_repeated = self.length == 0 or numbers == self.repeated
        if self.items is not None and self.items.shape[0] == self.longest:
            longer = replace(self, length=self.length + 1).set(self.length, item)
        else:
            longer = self.set_or_append(self.length, item)
        return replace(longer, repeated=numbers if is_repeated and longer.extents is None else None)

    def pop(self, hint: Hint = None) -> tuple[TensorList, Array]:
        last = self.get(self.length - 1, hint)
        return replace(self, length=sizes.maximum(self.length - 1, 0)), last

    def resized(self, length: Size) -> TensorList:
        """Gives the list at another length, with no spare rows."""
        if self.items is None:
            return replace(self, length=length)
        kept = sizes.minimum(self.length, length)
        storage = [
            padded(xp.slice_axis(x, 0, 0, kept), (length, *x.shape[1:]), blank)
            for x, blank in zip(self.storage(self.common), (0, -1), strict=False)
        ]
        return replace(self, length=length).with_storage(*storage)

    def renamed(self, length: Size) -> TensorList:
        """Gives the list with no spare rows, and under another name for its length."""
        exact = replace(self.resized(self.length), length=length)
        if exact.items is None:
            return exact
        items = assume_shape(exact.items, (length, *exact.items.shape[1:]))
        return exact.with_storage(items, exact.extents)

    def stack(self, hint: Hint = None) -> Array:
        exact = self.resized(self.length)
        if exact.items is None:
            return self._zeros([self.length, *self.blank_shape(hint)])
        if exact.extents is None:
            return exact.items
        return corner(exact.items, (self.length, *self.even_shape(exact.extents, hint)))

    def even_shape(self, extents: Array, hint: Hint, first_axis: int = 0) -> Shape:
        """Requires that the written items agree from `first_axis` on; sizes before it are 0."""
        extents = extents[:, first_axis:]
        if None not in self.common[first_axis:]:
            return self._resolved((0,) * len(self.common))
        largest = xp.maximum(xp.max(extents, 0), -1)
        xp.require((extents < 0) | (extents == largest), "the items of a list differ in shape")
        return self._resolved((*[0] * first_axis, *largest.as_sizes()), self.hint, hint)

    def blank_shape(self, hint: Hint) -> Shape:
        if self.item_dtype is None or self._has_no_rank(hint):
            xp.refuse(UNKNOWN_SHAPE)
        return self._resolved(self.hint, hint)

    def _has_no_rank(self, hint: Hint) -> bool:
        return self.items is None and self.hint is None and hint is None

    def _checked(self, index: Size) -> Size:
        """Checks an index, and gives one that is safe to slice with.

        MLIR refuses a slice that is known to be out of range, even if it never runs.
        """
        is_inside = (index >= 0) & (index < self.length)
        require_if_reached(is_inside, "an index is outside its list")
        return 0 if is_inside == 0 else index

    def _zeros(self, shape: Sequence[Size]) -> Array:
        assert self.item_dtype is not None
        return xp.zeros(shape, self.item_dtype)

    def _resolved(self, *hints: Hint) -> Shape:
        """For each axis, the common size, or else the first that a hint gives."""
        if self.common or self.items is not None:
            return resolved(tuple(-1 if size is None else size for size in self.common), *hints)
        return resolved(*hints)
