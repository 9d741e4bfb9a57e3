"""Tensor lists, which are behind `tf.TensorArray`, recurrent layers and the gradients of loops."""

from __future__ import annotations

from dataclasses import replace

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.lowering import list_carriers  # noqa: F401  Lets loops and branches carry lists.
from tf2iree.lowering.lists import Hint, TensorList, check
from tf2iree.lowering.registry import rule
from tf2iree.lowering.scatters import rows_needed, scatter_rows
from tf2iree.mlir.types import DType


@rule("EmptyTensorList")
def empty(element_shape: Array, longest: Array, *, element_dtype: DType) -> TensorList:
    return TensorList(element_dtype, 0, _hint(element_shape), longest.as_size())


@rule("TensorListReserve")
def reserve(element_shape: Array, length: Array, *, element_dtype: DType) -> TensorList:
    return TensorList(element_dtype, _length(length), _hint(element_shape))


@rule("TensorListFromTensor")
def from_tensor(x: Array, element_shape: Array) -> TensorList:
    return TensorList.of(x, _hint(element_shape))


@rule("TensorListLength")
def length(items: TensorList) -> Array:
    return xp.from_sizes(items.length, "int32")


@rule("TensorListElementShape")
def element_shape(items: TensorList, *, result_dtype: DType) -> Array:
    return xp.from_sizes(-1 if items.hint is None else items.hint, result_dtype)


@rule("TensorListGetItem")
def get_item(items: TensorList, index: Array, element_shape: Array) -> Array:
    return items.get(index.as_size(), _hint(element_shape))


@rule("TensorListSetItem")
def set_item(
    items: TensorList, index: Array, item: Array, *, resize_if_index_out_of_bounds: bool = False
) -> TensorList:
    write = items.set_or_append if resize_if_index_out_of_bounds else items.set
    return write(index.as_size(), item)


@rule("TensorListPushBack")
def push_back(items: TensorList, item: Array) -> TensorList:
    check((items.longest < 0) | (items.length < items.longest), "a list is full")
    return items.set_or_append(items.length, item)


@rule("TensorListPopBack")
def pop_back(items: TensorList, element_shape: Array) -> tuple[TensorList, Array]:
    last = items.get(items.length - 1, _hint(element_shape))
    return replace(items, length=sizes.maximum(items.length - 1, 0)), last


@rule("TensorListResize")
def resize(items: TensorList, length: Array) -> TensorList:
    return items.resized(_length(length))


@rule("TensorListStack")
def stack(items: TensorList, element_shape: Array, *, num_elements: int = -1) -> Array:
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
    blank = TensorList(x.dtype, sizes.maximum(wanted, 0), _hint(element_shape))
    items = scatter_into(blank, x, indices)
    check(sizes.equal(wanted, -1) | sizes.equal(items.length, wanted), "an index is out of range")
    return items


@rule("TensorListScatterIntoExistingList")
def scatter_into(items: TensorList, x: Array, indices: Array) -> TensorList:
    xp.same_size(indices.size, x.shape[0])
    needed = rows_needed(indices, "an index into a list is negative")
    old = items.resized(sizes.maximum(items.length, needed))
    return old.combined(
        TensorList.of(x, items.hint), lambda target, new: scatter_rows(target, indices, new)
    )


def _hint(element_shape: Array) -> Hint:
    return element_shape.as_sizes() if element_shape.ndim else None


def _length(length: Array) -> Size:
    check(length.as_size() >= 0, "the length of a list is negative")
    return sizes.maximum(length.as_size(), 0)
