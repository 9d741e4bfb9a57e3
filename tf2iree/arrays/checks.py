"""Conditions that must hold, or the call fails as it would in TensorFlow."""

from __future__ import annotations

from collections.abc import Sequence

from iree.compiler import ir

from tf2iree.arrays import forward, scopes, sizes
from tf2iree.arrays.array import Array, from_sizes, refuse
from tf2iree.arrays.size_values import condition_value
from tf2iree.arrays.symbolic import Shape, Size, Symbolic
from tf2iree.arrays.values import assume_shape
from tf2iree.mlir import ops
from tf2iree.mlir.checks import fail_unless


def require(condition: Array | Size, message: str) -> None:
    """Fails the call unless the condition, or every element of it, holds.

    One that is known to hold costs nothing, and one that is known to fail refuses the op. One on
    sizes is checked by the host. One on data makes the host wait for the device.
    """
    _require(condition, message, may_wait=False)


def require_eventually(condition: Array, message: str) -> None:
    """Like `require`, where what follows is safe either way. The host need not wait for it yet."""
    _require(condition, message, may_wait=True)


def _require(condition: Array | Size, message: str, *, may_wait: bool) -> None:
    holds = forward.call("all", condition).as_size() if isinstance(condition, Array) else condition
    if not isinstance(holds, Symbolic):
        if holds:
            return
        may_be_skipped = isinstance(condition, Array) and scopes.current().parent is not None
        if not may_be_skipped:
            refuse(message)
    scopes.current().once(("check", holds, may_wait), lambda: _emit_check(holds, message, may_wait))


def require_if_reached(condition: Size, message: str) -> None:
    """Like `require`, but one that is known to fail may stand in a branch that is never taken."""
    require(from_sizes(condition, bool), message)


def same_size(*candidates: Size, message: str = "sizes do not match") -> Size:
    """Requires that the sizes are equal, and gives the one that is best known."""
    best = min(candidates, key=lambda size: isinstance(size, Symbolic))
    for size in candidates:
        detail = f": {best} and {size}" if isinstance(size, int) else ""
        require(sizes.equal(size, best), message + detail)
    return best


def same_shape(*shapes: Sequence[Size], message: str = "shapes do not match") -> Shape:
    """Requires that the shapes are equal, and gives the sizes that are best known."""
    if len({len(shape) for shape in shapes}) > 1:
        refuse(f"{message}: {' and '.join(str(list(shape)) for shape in shapes)}")
    return tuple(same_size(*axis, message=message) for axis in zip(*shapes, strict=True))


def with_shape(x: Array, shape: Sequence[Size], message: str = "shapes do not match") -> Array:
    """Requires that `x` has this shape, and gives it with the sizes that are best known."""
    return assume_shape(x, same_shape(shape, x.shape, message=message))


def checked_shape(shape: Sequence[Size]) -> Shape:
    """Requires that no size is negative, as is due for every shape that a model computes."""
    for size in shape:
        require(size >= 0, "a size is negative")
    return tuple(shape)


def _emit_check(holds: Size, message: str, may_wait: bool) -> None:
    node = ops.diagnose_at(ir.Location.current, "", message).node
    fail_unless(
        condition_value(holds), message + (f" (at {node})" if node else ""), may_wait=may_wait
    )
