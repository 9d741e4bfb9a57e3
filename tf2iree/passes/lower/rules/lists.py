"""Tensor lists, which are behind `tf.TensorArray`, recurrent layers and the gradients of loops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.checks import require_if_reached
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.lists.item_shapes import Hint
from tf2iree.passes.lower.algorithms.lists.joining import concatenated
from tf2iree.passes.lower.algorithms.lists.nested import NestedList
from tf2iree.passes.lower.algorithms.lists.ragged import Ragged, RaggedList, RaggedRows
from tf2iree.passes.lower.algorithms.lists.tensor_list import TensorList
from tf2iree.passes.lower.algorithms.row_splits import splits_of
from tf2iree.passes.lower.algorithms.scatters import rows_needed, scatter_rows
from tf2iree.passes.lower.registry import rule


@rule("EmptyTensorList")
def empty(element_shape: Array, longest: Array, *, element_dtype: object) -> TensorList:
    if not isinstance(element_dtype, np.dtype):  # Lists or optionals, kept for a gradient.
        return TensorList(0)
    return TensorList(0, element_dtype, _hint(element_shape), longest.as_size())


@rule("TensorListReserve")
def reserve(element_shape: Array, length: Array, *, element_dtype: DType) -> TensorList:
    return TensorList(_length(length), element_dtype, _hint(element_shape))


@rule("TensorListFromTensor")
def from_tensor(x: Array | RaggedRows, element_shape: Array) -> TensorList | RaggedRows:
    return x if isinstance(x, RaggedRows) else TensorList.of(x, _hint(element_shape))


@rule("TensorListLength")
def length(items: TensorList) -> Array:
    return xp.from_sizes(items.length, "int32")


@rule("TensorListElementShape")
def element_shape(items: TensorList, *, result_dtype: DType) -> Array:
    return xp.from_sizes(-1 if items.hint is None else items.hint, result_dtype)


@rule("TensorListGetItem")
def get_item(items: TensorList | RaggedRows, index: Array, element_shape: Array) -> Array | Ragged:
    if isinstance(items, RaggedRows):
        return items.row(index.as_size())
    return items.get(index.as_size(), _hint(element_shape))


@rule("TensorListSetItem")
def set_item(
    items: TensorList,
    index: Array,
    item: Array | Ragged,
    *,
    resize_if_index_out_of_bounds: bool = False,
) -> TensorList | RaggedList:
    if isinstance(item, Ragged):
        return RaggedList.of(items).set(index.as_size(), item)
    if not resize_if_index_out_of_bounds:
        return items.set(index.as_size(), item)
    return replace(items, longest=-1).set_or_append(index.as_size(), item)


@rule("TensorListPushBack")
def push_back(items: TensorList | NestedList, item: Any) -> TensorList | NestedList:
    if isinstance(items, NestedList) or not isinstance(item, Array):
        return NestedList.of(items).push(item)
    require_if_reached((items.longest < 0) | (items.length < items.longest), "a list is full")
    return items.push(item)


@rule("TensorListPopBack")
def pop_back(items: TensorList | NestedList, element_shape: Array) -> tuple[Any, Any]:
    if isinstance(items, NestedList):
        return items.pop()
    return items.pop(_hint(element_shape) if items.items is None else None)


@rule("OptionalFromValue", "OptionalGetValue")
def unwrap(value: Any) -> Any:
    """Unwraps an optional, which is just the value that it holds.

    Gradients read only those that hold one.
    """
    return value


@rule("OptionalNone")
def nothing() -> TensorList:
    """What a branch yields in place of a list that the other keeps for its gradient."""
    return TensorList(0)


@rule("TensorListResize")
def resize(items: TensorList, length: Array) -> TensorList:
    return replace(items, longest=-1).resized(_length(length))


@rule("TensorListStack")
def stack(
    items: TensorList | RaggedList, element_shape: Array, *, num_elements: int = -1
) -> Array | RaggedRows:
    if isinstance(items, RaggedList):
        return items.stack()
    stacked = items.stack(_hint(element_shape))
    if num_elements == -1:
        return stacked
    return xp.with_shape(stacked, [num_elements, *stacked.shape[1:]], "a list has another length")


@rule("TensorListGather")
def gather(items: TensorList, indices: Array, element_shape: Array) -> Array:
    indices = indices.reshape(indices.size)
    if items.extents is None:
        return xp.take(items.stack(_hint(element_shape)), indices)
    storage = [xp.take(x, indices) for x in items.resized(items.length).storage(items.common)]
    return replace(items, length=indices.size).with_storage(*storage).stack(_hint(element_shape))


@rule("TensorListScatter", "TensorListScatterV2")
def scatter(
    x: Array, indices: Array, element_shape: Array, length: Array | None = None
) -> TensorList:
    wanted = -1 if length is None else length.as_size()
    blank = TensorList(sizes.maximum(wanted, 0), x.dtype, _hint(element_shape))
    items = scatter_into(blank, x, indices)
    fits = sizes.equal(wanted, -1) | sizes.equal(items.length, wanted)
    require_if_reached(fits, "an index is out of range")
    return items


@rule("TensorListScatterIntoExistingList")
def scatter_into(items: TensorList, x: Array, indices: Array) -> TensorList:
    xp.same_size(indices.size, x.shape[0])
    needed = rows_needed(indices, "an index into a list is negative")
    require_if_reached((items.longest < 0) | (needed <= items.longest), "a list is full")
    old = items.resized(sizes.maximum(items.length, needed))
    return old.combined(
        TensorList.of(x, items.hint), lambda target, new: scatter_rows(target, indices, new)
    )


@rule("TensorListConcatLists")
def concat_lists(first: TensorList, second: TensorList) -> TensorList:
    longer = replace(first, longest=-1).resized(first.length + second.length)
    if second.items is None:
        return longer

    def append(target: Array, new: Array) -> Array:
        return xp.update_slice(target, new, [first.length, *[0] * (new.ndim - 1)])

    return longer.combined(second.resized(second.length), append)


@rule("TensorListConcat")
def concat(items: TensorList, *, element_shape: Sequence[int | None] | None = None) -> list[Array]:
    hint = element_shape and [-1 if size is None else size for size in element_shape]
    return concat_v2(items, xp.constant(hint or -1), xp.constant([], "int64"))


@rule("TensorListConcatV2")
def concat_v2(items: TensorList, element_shape: Array, leading_dims: Array) -> list[Array]:
    return concatenated(items, _hint(element_shape), leading_dims)


@rule("TensorListSplit")
def split(x: Array, element_shape: Array, lengths: Array) -> TensorList:
    lengths, (total, *rest) = lengths.astype("int32"), x.shape
    splits = splits_of(lengths)
    xp.require(xp.all(lengths >= 0) & (splits[-1] == total), "the lengths do not add up")
    if lengths.is_constant and len(set(lengths.as_ints())) == 1:
        return TensorList.of(x.reshape(lengths.size, lengths.as_ints()[0], *rest))
    longest = sizes.maximum(xp.max(lengths).as_size(), 0)

    def element(n: Array, column: Array, *at: Array) -> Array:
        found = x[(xp.clamp_index(splits[n] + column, total), *at)]
        return xp.where(column < lengths[n], found, 0)

    shape = xp.from_sizes([0, *rest], "int32")
    extents = xp.where(xp.arange(x.ndim, "int32") == 0, lengths[:, None], shape)
    blank = TensorList(lengths.size, x.dtype, _hint(element_shape), common=(None, *rest))
    return blank.with_storage(xp.tabulate([lengths.size, longest, *rest], element), extents)


def _hint(element_shape: Array) -> Hint:
    return element_shape.as_sizes() if element_shape.ndim else None


def _length(length: Array) -> Size:
    require_if_reached(length.as_size() >= 0, "the length of a list is negative")
    return sizes.maximum(length.as_size(), 0)
