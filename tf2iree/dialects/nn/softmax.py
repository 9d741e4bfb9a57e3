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
        powers = xp.exp(_shifted(wide))
        return (powers / xp.sum(powers, -1, keepdims=True)).astype(x.dtype)


def _shifted(x: Array) -> Array:
    """Subtracts each row's greatest element."""
    greatest = xp.max(x, -1, keepdims=True)
    # IREE knows a softmax by its subtraction, and its own fails on one row of unknown length.
    is_one_open_row = not isinstance(x.shape[-1], int) and set(x.shape[:-1]) == {1}
    return x + -greatest if is_one_open_row else x - greatest


def softmax(x: Array) -> Array:
    """Gives the softmax over the last axis."""
    return Softmax()(x)
