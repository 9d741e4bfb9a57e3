"""An op's matrices, which have any batch axes, to and from the one that the algorithms take."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, sizes
from tf2iree.arrays.casts import widen
from tf2iree.passes.lower.algorithms.linalg import matrices


def flat(x: Array) -> Array:
    """Reshapes to one batch axis."""
    if x.ndim < 2:
        xp.refuse(f"{x} is not a matrix")
    return widen(x).reshape(sizes.product(x.shape[:-2]), *x.shape[-2:])


def square(x: Array, is_adjoint: bool = False) -> Array:
    a = flat(x)
    size = xp.same_size(*a.shape[1:], message="the matrix must be square")
    a = xp.with_shape(a, [a.shape[0], size, size])
    return matrices.adjoint(a) if is_adjoint else a


def right_side(rhs: Array, batch: Shape, rows: xp.Size) -> Array:
    shape = [*batch, rows, *rhs.shape[-1:]]
    return flat(xp.with_shape(rhs, shape, "the right-hand side does not fit the matrix"))


def batched(batch: Shape, result: Array) -> Array:
    return result.reshape(*batch, *result.shape[1:])


def like(x: Array, result: Array) -> Array:
    """Gives an array the batch axes and the dtype of `x`."""
    return batched(x.shape[:-2], result).astype(x.dtype)
