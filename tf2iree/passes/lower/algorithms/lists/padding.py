"""Items of different shapes share one array, in which each is padded."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, sizes
from tf2iree.arrays.values import assume_shape


def corner(x: Array, shape: Shape) -> Array:
    """The corner of this shape. An item that was never written may be larger than its row."""
    return padded(xp.take_slice(x, [0] * x.ndim, [*map(sizes.minimum, x.shape, shape)]), shape)


def padded(x: Array, shape: Shape, value: int = 0) -> Array:
    if x.shape == shape:
        return x
    return xp.update_slice(xp.full(shape, value, x.dtype), x, [0] * x.ndim)


def with_room(items: Array, shape: Shape) -> Array:
    """The stacked items, with rows that can hold an item of this shape."""
    larger = (items.shape[0], *map(sizes.maximum, items.shape[1:], shape))
    excess = sizes.total(new > old for new, old in zip(shape, items.shape[1:], strict=True))
    (items,) = xp.cond(excess > 0, lambda: [padded(items, larger)], lambda: [items])
    return assume_shape(items, larger)
