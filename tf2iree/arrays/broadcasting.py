"""NumPy's broadcasting, where an unknown size may turn out to be 1."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import forward, scopes, sizes, symbolic
from tf2iree.arrays.array import Array, is_known, rearranged, refuse
from tf2iree.arrays.checks import require
from tf2iree.arrays.loop_nests import Access, full, generate, tabulate
from tf2iree.arrays.symbolic import Shape, Size
from tf2iree.arrays.values import is_static, to_value

DYNAMIC_BROADCAST = "tf2iree.dynamic_broadcast"
"""Marks the op that repeats the axes that are 1 at run time. Kernels read through it."""

LARGEST_GROWN_CONSTANT = 2**16
"""Folding may make a constant this large out of smaller ones; more would swell the artifact."""


def broadcast_shapes(*shapes: Sequence[Size]) -> Shape:
    """Gives the shape that these broadcast to, and requires that they do."""
    result = []
    for axis in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        size = functools.reduce(_broadcast_size, axis)
        for member in axis:
            _require_fit(member, size, shapes)
        result.append(size)
    return tuple(reversed(result))


def broadcast_to(x: Array, shape: Sequence[Size]) -> Array:
    """Repeats the array along new leading axes, and along those of size 1."""
    shape = tuple(shape)
    if x.shape == shape:
        return x
    if x.ndim > len(shape):
        refuse(f"{x} cannot be broadcast to {list(shape)}")
    for size, wanted in zip(reversed(x.shape), reversed(shape), strict=False):
        _require_fit(size, wanted, (x.shape, shape))
    if x.size == 1 and x.is_constant:
        return full(shape, x.reshape())
    if x.size == sizes.product(shape) and is_static(shape):
        return x.reshape(*shape)
    if is_static(shape) and int(sizes.product(shape)) <= LARGEST_GROWN_CONSTANT:
        static = tuple(map(int, shape))
        if (folded := rearranged(lambda known: np.broadcast_to(known, static), x)) is not None:
            return folded
    return generate(shape, [broadcast_access(x, shape)], lambda element: element)


def broadcast_arrays(*operands: Array) -> list[Array]:
    """Broadcasts the arrays to one shape."""
    shape = broadcast_shapes(*(x.shape for x in operands))
    return [broadcast_to(x, shape) for x in operands]


def broadcast_access(x: Array, shape: Shape) -> Access:
    """How loops over `shape` read `x`, which is known to broadcast to it."""
    first = len(shape) - x.ndim
    kept = [n for n in range(first, len(shape)) if x.shape[n - first] != 1 or shape[n] == 1]
    x = x.reshape(*(x.shape[n - first] for n in kept))
    return Access(dynamic_broadcast(x, [shape[n] for n in kept]), kept)


def dynamic_broadcast(x: Array, shape: Sequence[Size]) -> Array:
    """Repeats the axes that are 1 at run time; each of the others has its size in `shape`."""
    if x.shape == tuple(shape):
        return x

    def element(*indices: Array) -> Array:
        axes = zip(indices, x.shape, shape, strict=True)
        return x[tuple(i if n == m else forward.call("minimum", i, n - 1) for i, n, m in axes)]

    def emit() -> Array:
        result = tabulate(shape, element)
        if not is_known(result) and not is_known(x):
            to_value(result).owner.attributes[DYNAMIC_BROADCAST] = ir.UnitAttr.get()
        return result

    return scopes.current().once((DYNAMIC_BROADCAST, x, tuple(shape)), emit)


def _require_fit(size: Size, wanted: Size, shapes: Sequence[Sequence[Size]]) -> None:
    if size == wanted:
        return
    described = " and ".join(str(list(shape)) for shape in shapes)
    for member in _members(size):
        fits = sizes.equal(member, wanted) | sizes.equal(member, 1)
        require(fits, f"shapes do not broadcast: {described}")


def _broadcast_size(a: Size, b: Size) -> Size:
    """The size of two axes that broadcast. Doing it again with either changes nothing."""
    if a == 1 or b == 1 or a == b:
        return b if a == 1 else a
    if isinstance(a, int) or isinstance(b, int):
        return a if isinstance(a, int) else b
    members = {*_members(a), *_members(b)}
    ordered = sorted(members, key=lambda size: [[x.age for x in m] for m in symbolic.terms(size)])
    return symbolic.apply("broadcast", tuple(ordered), 0, math.inf)


def _members(size: Size) -> tuple[Size, ...]:
    """The sizes that are each known to be `size` or 1."""
    return symbolic.operands_of("broadcast", size) or (size,)
