"""Between an element's indices and its position in row-major order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Shape, Size, sizes
from tf2iree.arrays.array import is_known
from tf2iree.arrays.values import as_indices


def flat_positions(indices: Array, shape: Sequence[Size]) -> Array:
    """The position in `shape` of each index vector along the last axis; -1 if it lies outside."""
    *batch, _ = indices.shape
    indices = xp.with_shape(as_indices(indices), [*batch, len(shape)], "indices have another rank")

    def position(coordinates: Iterable[Array]) -> Array:
        flat, is_inside = xp.constant(0, indices.dtype), xp.constant(True)
        for coordinate, size in zip(coordinates, shape, strict=True):
            flat = flat * size + coordinate
            is_inside &= (coordinate >= 0) & (coordinate < size)
        return xp.where(is_inside, flat, -1)

    if is_known(indices) or not shape:
        return xp.broadcast_to(position(indices[..., n] for n in range(len(shape))), batch)
    return xp.tabulate(batch, lambda *at: position(indices[(*at, n)] for n in range(len(shape))))


def coordinates(positions: Array, shape: Sequence[Size]) -> Array:
    """The inverse of `flat_positions`."""
    extents, steps = (xp.from_sizes(each, positions.dtype) for each in (shape, strides(shape)))
    unravel = xp.elementwise(lambda flat, step, extent: flat // step % extent)
    return unravel(xp.expand_dims(positions, -1), steps, extents)


def strides(shape: Sequence[Size]) -> list[Size]:
    return [sizes.product(shape[axis + 1 :]) for axis in range(len(shape))]


def flat_index(indices: Sequence[Operand], shape: Shape) -> Array:
    flat = xp.asarray(indices[0])
    for index, size in zip(indices[1:], shape[1:], strict=True):
        flat = flat * size + index
    return flat
