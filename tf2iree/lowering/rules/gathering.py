"""Reading at indices."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree import helpers
from tf2iree.arrays import Array
from tf2iree.lowering.registry import rule


@rule("GatherV2")
def gather(x: Array, indices: Array, axis: Array, *, batch_dims: int = 0) -> Array:
    batch_dims += indices.ndim if batch_dims < 0 else 0
    return xp.take(x, indices, axis.as_int() or batch_dims, batch_dims)


@rule("OneHot")
def one_hot(indices: Array, depth: Array, on: Array, off: Array, *, axis: int = -1) -> Array:
    return helpers.one_hot(indices, depth.as_size(), axis, on, off)
