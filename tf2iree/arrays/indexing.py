"""`x[...]`, and gathering by an array of indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree.arrays import scopes, sizes
from tf2iree.arrays.arithmetic import clip
from tf2iree.arrays.array import (
    Array,
    asarray,
    constant,
    from_sizes,
    is_known,
    normalize_axis,
    rearranged,
    refuse,
)
from tf2iree.arrays.broadcasting import LARGEST_GROWN_CONSTANT
from tf2iree.arrays.checks import require, require_eventually, same_shape
from tf2iree.arrays.formulas import elementwise
from tf2iree.arrays.logic import where
from tf2iree.arrays.loop_nests import Access, generate, loop_index, tabulate
from tf2iree.arrays.slicing import replaced, slice_axis, take_slice
from tf2iree.arrays.symbolic import Shape, Size, bounds
from tf2iree.arrays.values import as_indices, is_static, to_value

_LONGEST_PLAIN_STEP = 2**30
_MOST_REPEATS = 256
_OUT_OF_RANGE = "an index is out of range"


class Selection(NamedTuple):
    """What a subscript picks: a start, a count and a step for each axis, and the result's shape."""

    starts: Shape
    counts: Shape
    steps: Shape
    shape: Shape


def subscript(x: Array, key: tuple[Any, ...]) -> Array:
    """On the host, NumPy's basic indexing, checked. In a kernel, one element, unchecked."""
    if not scopes.in_kernel():
        starts, counts, steps, shape = select(x.shape, key)
        return take_slice(x, starts, counts, steps).reshape(*shape)
    if len(key) != x.ndim:
        refuse(f"a kernel reads {x} with {x.ndim} indices, not {len(key)}")
    indices = [asarray(index) for index in key]
    if 0 in x.shape:
        return constant(0, x.dtype)
    if all(index.is_constant for index in indices):
        position = tuple(index.as_int() for index in indices)
        if (folded := rearranged(lambda known: known[position], x)) is not None:
            return folded
    kernel = scopes.current().kernel
    assert kernel is not None
    return kernel.element(x, indices)


def select(shape: Shape, key: Sequence[Any]) -> Selection:
    """Resolves sizes, slices, `None` and `...` against a shape, and checks the indices."""
    missing = len(shape) - sum(item is not None and item is not Ellipsis for item in key)
    if missing < 0:
        refuse(f"too many indices for shape {list(shape)}")
    gap = next((n for n, item in enumerate(key) if item is Ellipsis), len(key))
    items = [*key[:gap], *[slice(None)] * missing, *key[gap + 1 :]]
    axes: list[tuple[Size, Size, Size]] = []
    result: list[Size] = []
    for item in items:
        if item is None:
            result.append(1)
        elif isinstance(item, slice):
            axes.append(_resolve_slice(item, shape[len(axes)]))
            result.append(axes[-1][1])
        else:
            size = shape[len(axes)]
            index = item.as_size() if isinstance(item, Array) else item
            index = sizes.where(index < 0, index + size, index)
            require((index >= 0) & (index < size), "a slice's index is out of range")
            axes.append((index, 1, 1))
    starts, counts, steps = (tuple(axis[part] for axis in axes) for part in range(3))
    return Selection(starts, counts, steps, tuple(result))


def take(x: Array, indices: Array, axis: int = 0, batch_dims: int = 0) -> Array:
    """Gathers along an axis, by default the first, as `tf.gather`. A bad index fails the call."""
    axis = normalize_axis(axis, x.ndim)
    require_eventually(_are_inside(indices, x.shape[axis]), _OUT_OF_RANGE)
    return take_unchecked(x, indices, axis, batch_dims)


def take_unchecked(x: Array, indices: Array, axis: int = 0, batch_dims: int = 0) -> Array:
    """`take`, without waiting for the device. An index out of range reads the nearest entry."""
    batch = same_shape(x.shape[:batch_dims], indices.shape[:batch_dims])
    size = x.shape[axis]
    require((size > 0) | sizes.equal(indices.size, 0), _OUT_OF_RANGE)
    shape = replaced((*batch, *x.shape[batch_dims:]), axis, *indices.shape[batch_dims:])
    if not batch_dims and is_known(indices) and indices.size == 1:
        return slice_axis(x, axis, sizes.clamp(indices.as_size(), 0, size - 1), 1).reshape(*shape)
    can_fold = not batch_dims and indices.is_constant and is_known(x)
    growth = _MOST_REPEATS if can_fold and _spreads_groups(x, indices) else 1
    if can_fold and sizes.product(shape) <= max(int(x.size) * growth, LARGEST_GROWN_CONSTANT):
        folded = rearranged(lambda known: known.take(indices.as_numpy(), axis, mode="clip"), x)
        if folded is not None:
            return folded
    stop = axis + indices.ndim - batch_dims

    def element(index: Array) -> Array:
        before, after = range(axis), range(stop, len(shape))
        return x[(*map(loop_index, before), clamp_index(index, size), *map(loop_index, after))]

    return generate(shape, [Access(indices, [*range(batch_dims), *range(axis, stop)])], element)


def _spreads_groups(x: Array, indices: Array) -> bool:
    """Whether a gather repeats each line of a matrix, as for the scales of quantized weights."""
    return (x.ndim, indices.ndim) == (2, 1) and bool((np.diff(indices.as_numpy()) >= 0).all())


def require_indices(indices: Array, size: Size) -> None:
    """Fails the call unless every index is in `[0, size)`."""
    require(_are_inside(indices, size), _OUT_OF_RANGE)


def _are_inside(indices: Array, size: Size) -> Array:
    def is_inside(index: Array) -> Array:
        index = as_indices(index)
        return (index >= 0) & (index < size)

    return elementwise(is_inside)(indices)


def clamp_index(index: Array, size: Size) -> Array:
    """Gives the nearest index in `[0, size)`, so that a read is safe on any data."""
    return clip(as_indices(index), 0, size - 1)


def arange(count: Size, dtype: DTypeLike = np.int64) -> Array:
    """Gives 0, 1, ... up to `count`. Unlike NumPy's, it takes no start and no step."""
    if is_static([count]) and int(count) <= LARGEST_GROWN_CONSTANT:
        return constant(np.arange(int(count)).astype(dtype))
    return tabulate([count], lambda index: index.astype(dtype))


def _resolve_slice(item: slice, size: Size) -> tuple[Size, Size, Size]:
    step = 1 if item.step is None else item.step
    require(1 - sizes.equal(step, 0), "a slice's step is 0")
    if max(map(abs, bounds(step))) > _LONGEST_PLAIN_STEP:  # Any longer one also picks one element.
        step = sizes.clamp(step, -size - 1, size + 1)
    is_backward = step < 0
    low, high = sizes.where(is_backward, -1, 0), sizes.where(is_backward, size - 1, size)

    def end(given: Size | None, forward: Size, backward: Size) -> Size:
        if given is None:
            return sizes.where(is_backward, backward, forward)
        return sizes.where(given < 0, sizes.maximum(given + size, low), sizes.minimum(given, high))

    start, stop = end(item.start, low, high), end(item.stop, high, low)
    span = sizes.maximum(sizes.where(is_backward, start - stop, stop - start), 0)
    return start, sizes.ceil_divide(span, sizes.maximum(step, -step)), step


def tensor_of_sizes(x: Array) -> ir.Value:
    """Makes a tensor of sizes in one dispatch. `tensor.from_elements` would upload each alone."""
    first, *others = (from_sizes(size, x.dtype) for size in x.as_sizes())

    def pick(position: Array) -> Array:
        picked = first
        for number, item in enumerate(others, 1):
            picked = where(position == number, item, picked)
        return picked

    return to_value(tabulate([x.size], pick).reshape(*x.shape))
