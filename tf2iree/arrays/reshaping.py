"""The same elements in another shape or order of axes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import scopes, sizes, symbolic
from tf2iree.arrays.array import Array, is_known, normalize_axis, rearranged, refuse
from tf2iree.arrays.checks import require
from tf2iree.arrays.copies import kept_in_branch
from tf2iree.arrays.loop_nests import Access, generate, zeros
from tf2iree.arrays.size_values import dynamic_values
from tf2iree.arrays.symbolic import Shape, Size
from tf2iree.arrays.values import assume_shape, emit, is_static, tensor_type, to_value


def reshape(x: Array, shape: Sequence[Size]) -> Array:
    """Gives the same elements in another shape. One size may be -1, and is inferred."""
    shape = _inferred(x.shape, tuple(shape))
    if shape == x.shape:
        return x
    matches = sizes.equal(x.size, sizes.product(shape))
    require(matches, f"{x} cannot be reshaped to {list(shape)}")
    if isinstance(matches, symbolic.Symbolic) and not is_known(x) and scopes.current().parent:
        x = kept_in_branch(x)
    return assume_reshape(x, shape)


def assume_reshape(x: Array, new_shape: Sequence[Size]) -> Array:
    """The caller knows that the shape has as many elements."""
    if (shape := tuple(new_shape)) == x.shape:
        return x
    if 0 in shape or 0 in x.shape:
        return zeros(shape, x.dtype)
    if is_static(shape) and (folded := rearranged(lambda k: k.reshape(shape), x)) is not None:
        return folded
    x = Array(x.dtype, x.shape, value=to_value(x))
    if not x.shape or not shape:
        x = assume_shape(x, [1] * x.ndim)
        ones = (1,) * len(shape)
        return assume_shape(_expand(x, ones, []) if shape else _collapse(x, []), shape)
    sources, targets = _groups(x.shape, shape)
    collapsed = _collapse(x, sources)
    middle = [sizes.product(shape[axis] for axis in group) for group in targets]
    return _expand(assume_shape(collapsed, middle), shape, targets)


def expand_dims(x: Array, axis: int) -> Array:
    """Adds an axis of size 1."""
    axis = normalize_axis(axis, x.ndim + 1)
    return x.reshape(*x.shape[:axis], 1, *x.shape[axis:])


def transpose(x: Array, axes: Sequence[int]) -> Array:
    """Puts the axes in this order. Unlike NumPy's, it has no default order."""
    order = [normalize_axis(axis, x.ndim) for axis in axes]
    if sorted(order) != list(range(x.ndim)):
        refuse(f"{list(axes)} is not a permutation of the axes of {x}")
    shape = [x.shape[axis] for axis in order]
    moved = [axis for axis in order if x.shape[axis] != 1]
    if moved == sorted(moved):
        return reshape(x, shape)
    if (folded := rearranged(lambda known: np.transpose(known, order), x)) is not None:
        return folded
    loops = [order.index(axis) for axis in range(x.ndim)]
    return generate(shape, [Access(x, loops)], lambda element: element)


def moveaxis(x: Array, source: int, destination: int) -> Array:
    """Moves one axis to another place."""
    order = list(range(x.ndim))
    order.insert(normalize_axis(destination, x.ndim), order.pop(normalize_axis(source, x.ndim)))
    return transpose(x, order)


def _inferred(old: Shape, new: Shape) -> Shape:
    if -1 not in new:
        return new
    if new.count(-1) > 1:
        refuse("only one size of a shape can be -1")
    dividends, divisors = list(old), []
    for size in new:
        if size in dividends:
            dividends.remove(size)
        elif size != -1:
            divisors.append(size)
    # Beside a 0, TensorFlow infers from the sizes that are not 0.
    if 0 in divisors:
        dividends, divisors = ([n for n in each if n != 0] for each in (dividends, divisors))
    inferred = sizes.product(dividends) // sizes.product(divisors)
    return tuple(inferred if size == -1 else size for size in new)


def _groups(old: Shape, new: Shape) -> tuple[list[range], list[range]]:
    """Cuts both shapes wherever the sizes so far are known to have the same product."""
    ends = {sizes.product(new[:stop]): stop for stop in range(len(new) - 1, 0, -1)}
    cuts = [(0, 0)]
    for stop in range(1, len(old)):
        if ends.get(sizes.product(old[:stop]), 0) > cuts[-1][1]:
            rest = ends[sizes.product(old[:stop])]
            if sizes.product(old[stop:]) == sizes.product(new[rest:]):
                cuts.append((stop, rest))
    cuts.append((len(old), len(new)))
    sources, targets = ([range(a[side], b[side]) for a, b in pairwise(cuts)] for side in (0, 1))
    return sources, targets


def _collapse(x: Array, groups: Sequence[range]) -> Array:
    if len(groups) == x.ndim:
        return x
    shape = tuple(sizes.product(x.shape[axis] for axis in group) for group in groups)
    return emit("tensor.collapse_shape", [to_value(x)], shape, x.dtype, reassociation=groups)


def _expand(x: Array, shape: Shape, groups: Sequence[range]) -> Array:
    if len(shape) == x.ndim:
        return x
    return emit(
        "tensor.expand_shape",
        [to_value(x), *dynamic_values(shape)],
        shape,
        x.dtype,
        reassociation=groups,
        static_output_shape=ir.DenseI64ArrayAttr.get(tensor_type(shape, x.dtype).shape),
    )
