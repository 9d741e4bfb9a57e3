"""`nn.softmax`, over the last axis."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.casts import widen
from tf2iree.ir import Op, define_op


@define_op
class Softmax(Op):
    """The softmax over the last axis. 16-bit floats are widened to compute it."""

    name = "nn.softmax"

    def verify(self, x: Array) -> None:
        if x.kind != "f" or not x.ndim:
            xp.refuse(f"{x} is not an array of floats with an axis")

    def lower(self, x: Array) -> Array:
        wide = widen(x)
        powers = xp.exp(wide - xp.max(wide, -1, keepdims=True))
        return (powers / xp.sum(powers, -1, keepdims=True)).astype(x.dtype)


def softmax(x: Array) -> Array:
    """Gives the softmax over the last axis."""
    return Softmax()(x)
