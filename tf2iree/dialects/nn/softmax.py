"""`nn.softmax`, over the last axis."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.casts import widen
from tf2iree.dialects.nn.whole import emit_whole, plain_form


def softmax(x: Array) -> Array:
    return emit_whole("nn.softmax", [x], x.shape)


@plain_form("nn.softmax")
def _plain(x: Array, result: Array) -> Array:
    wide = widen(x)
    powers = xp.exp(wide - xp.max(wide, -1, keepdims=True))
    return (powers / xp.sum(powers, -1, keepdims=True)).astype(result.dtype)
