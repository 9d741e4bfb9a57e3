"""The gradients of a convolution, with the channels last. That of the input is its transpose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.slicing import replaced
from tf2iree.dialects import nn
from tf2iree.dialects.nn.contraction import contract
from tf2iree.dialects.nn.convolution import Depthwise
from tf2iree.dialects.nn.windows import padded
from tf2iree.ir.definitions import emit
from tf2iree.passes.lower.algorithms.positions import flat_index
from tf2iree.passes.lower.algorithms.sliding import patches

_Reader: TypeAlias = Callable[[Array, list[Array], list[Array], Array], Array]
"""Takes the image, the block and the phase along each axis, and the channel."""


def input_gradient(gradient: Array, weights: Array, shape: Shape, window: nn.Window) -> Array:
    """Convolutions of stride 1 give the phases of the strides, which are then interleaved."""
    groups, gradient = _checked(gradient, shape, weights.shape, window)
    rank = len(window.strides)
    axes = [_Axis.of(window, n, shape[1 + n], gradient.shape[1 + n]) for n in range(rank)]
    for n in reversed(range(rank)):
        weights = _by_phase(weights, n, window.strides[n], window.dilations[n])
    if {*window.strides} == {1}:
        whole = _equal_phases(gradient, weights, groups, axes)
        return xp.take_slice(whole, [0, *(a.start for a in axes), 0], (whole.shape[0], *shape[1:]))
    read = _phases(gradient, weights, groups, axes)

    def element(image: Array, *rest: Array) -> Array:
        *place, channel = rest
        shifted = [(at + a.start, s) for at, a, s in zip(place, axes, window.strides, strict=True)]
        return read(image, [at // s for at, s in shifted], [at % s for at, s in shifted], channel)

    return xp.tabulate((gradient.shape[0], *shape[1:]), element)


def _phases(gradient: Array, weights: Array, groups: int, axes: Sequence[_Axis]) -> _Reader:
    """Emits the convolutions, and gives what reads an element of theirs in a loop nest.

    Phases that lack a tap get a convolution of their own. A weight of 0 in its place would spread
    an infinity or a NaN beyond the window.
    """
    n = next((n for n, axis in enumerate(axes) if axis.short_phases), None)
    if n is None:
        return _reader(_equal_phases(gradient, weights, groups, axes), weights, groups)
    axis, (taps, count) = axes[n], weights.shape[2 * n : 2 * n + 2]
    long_count = count - axis.short_phases

    def convolve(weights: Array, padding: tuple[Size, Size]) -> _Reader:
        even = axis._replace(padding=padding, short_phases=0)
        return _phases(gradient, weights, groups, [*axes[:n], even, *axes[n + 1 :]])

    long = convolve(xp.slice_axis(weights, 2 * n + 1, 0, long_count), axis.padding)
    weights = xp.slice_axis(weights, 2 * n + 1, long_count, axis.short_phases)
    weights = xp.slice_axis(weights, 2 * n, 1, taps - 1)
    before, after = axis.padding
    skipped = int(before == 0)
    short = None if taps == 1 else convolve(weights, (before - 1 + skipped, after))

    def read(image: Array, blocks: list[Array], phases: list[Array], channel: Array) -> Array:
        def along(indices: list[Array], index: Array) -> list[Array]:
            return [*indices[:n], index, *indices[n + 1 :]]

        phase = phases[n]
        first = long(image, blocks, along(phases, xp.minimum(phase, long_count - 1)), channel)
        later = along(blocks, blocks[n] + skipped), along(phases, xp.maximum(phase - long_count, 0))
        return xp.where(phase < long_count, first, short(image, *later, channel) if short else 0)

    return read


def _reader(results: Array, weights: Array, groups: int) -> _Reader:
    """Reads what `_equal_phases` gave for these weights."""
    counts, depth = weights.shape[1:-2:2], weights.shape[-2]
    rows = results.reshape(*results.shape[:-1], groups * sizes.product(counts), depth)

    def read(image: Array, blocks: list[Array], phases: list[Array], channel: Array) -> Array:
        group, member = (0, channel) if groups == 1 else (channel // depth, channel % depth)
        return rows[(image, *blocks, flat_index([group, *phases], (groups, *counts)), member)]

    return read


def _equal_phases(gradient: Array, weights: Array, groups: int, axes: Sequence[_Axis]) -> Array:
    """One convolution, whose channels are `[groups, *phases, depth]`."""
    rank = len(axes)
    *taps_and_phases, depth, filters = weights.shape
    taps, counts = tuple(taps_and_phases[::2]), taps_and_phases[1::2]
    weights = weights.reshape(*taps_and_phases, depth, groups, filters // groups)
    tap_axes, phase_axes = range(0, 2 * rank, 2), range(1, 2 * rank, 2)
    weights = weights.transpose(*tap_axes, -1, -2, *phase_axes, -3)
    weights = weights.reshape(*taps, filters // groups, groups * sizes.product(counts) * depth)
    dilations, padding = tuple(a.dilation for a in axes), tuple(a.padding for a in axes)
    return nn.convolve(gradient, weights, nn.Window(taps, (1,) * rank, dilations, padding))


def weights_gradient(gradient: Array, x: Array, shape: Shape, window: nn.Window) -> Array:
    """One matrix product of the patches and the gradient, unless it is depthwise."""
    groups, gradient = _checked(gradient, x.shape, shape, window)
    *taps, depth, filters = shape
    if depth == 1 and filters == groups > 1:
        return _depthwise_gradient(gradient, x, window).reshape(*shape)
    rows, count = sizes.product(gradient.shape[:-1]), sizes.product(taps)
    seen = patches(x, window)
    if groups == 1:
        seen, gradient = seen.reshape(rows, count * depth), gradient.reshape(rows, filters)
        return contract("pk,pf->kf", seen, gradient).reshape(*shape)
    seen = seen.reshape(rows, count, groups, depth)
    gradient = gradient.reshape(rows, groups, filters // groups)
    return contract("pkgc,pgf->kcgf", seen, gradient).reshape(*shape)


def _depthwise_gradient(gradient: Array, x: Array, window: nn.Window) -> Array:
    """The gradient slides over the input as one window, to which the batch is one more axis."""
    extents, strides, dilations = gradient.shape[:-1], (1, *window.dilations), (1, *window.strides)
    # Strides may leave pixels over, which must give no further position.
    axes = zip(window.extents, window.dilations, extents[1:], window.strides, strict=True)
    reaches = [(taps - 1) * step + (count - 1) * stride + 1 for taps, step, count, stride in axes]
    x = padded(x, window.padding, 0)

    def slide() -> list[Array]:
        used = xp.take_slice(x, [0] * x.ndim, [x.shape[0], *reaches, x.shape[-1]])
        op = Depthwise(strides=strides, dilations=dilations, padding=((0, 0),) * len(strides))
        return [emit(op, [used[None], gradient], shape, x.dtype)]

    shape = [1, 1, *window.extents, x.shape[-1]]
    return xp.cond(gradient.size > 0, slide, lambda: [xp.zeros(shape, x.dtype)])[0]


def _checked(gradient: Array, x: Shape, weights: Shape, window: nn.Window) -> tuple[int, Array]:
    """The number of groups, and the gradient in the shape of the convolution's result."""
    *_, depth, filters = weights
    groups = x[-1] // depth if isinstance(x[-1], int) and isinstance(depth, int) and depth else 1
    fits = sizes.equal(groups * depth, x[-1]) & sizes.equal(filters % max(groups, 1), 0)
    xp.require(fits, "the input has the wrong depth")
    expected = [x[0], *window.positions(x[1:-1]), filters]
    return groups, xp.with_shape(gradient, expected, "the gradient has the wrong shape")


class _Axis(NamedTuple):
    """How the convolution of the phases runs along one axis."""

    dilation: int
    padding: tuple[Size, Size]
    start: Size
    """Where the wanted elements begin, once the phases are interleaved."""
    short_phases: int
    """How many of the last phases have one tap fewer than the others."""

    @classmethod
    def of(cls, window: nn.Window, axis: int, size: Size, positions: Size) -> _Axis:
        stride, dilation = window.strides[axis], window.dilations[axis]
        before, after = window.padding[axis]
        reach = (window.extents[axis] - 1) * dilation + 1
        overlap = sizes.ceil_divide(reach, stride) - 1
        # Widths that depend on the image's size would cost a copy, so these take their bounds.
        skipped = sizes.minimum(_known_or(before, 0) // stride, overlap)
        most = (reach - _known_or(after, 0) + stride - 2) // stride
        extra = _known_or(sizes.ceil_divide(size + before, stride) - positions, most)
        padding = overlap - skipped, sizes.maximum(extra, 0)
        short = -reach % stride if isinstance(reach, int) else 0
        return cls(dilation if stride == 1 else 1, padding, before - skipped * stride, short)


def _known_or(size: Size, otherwise: Size) -> Size:
    return size if isinstance(size, int) else otherwise


def _by_phase(weights: Array, axis: int, stride: int, dilation: int) -> Array:
    """Splits an axis of taps into the reversed taps of each phase, and the phases."""
    count = weights.shape[axis]
    if stride > 1 and dilation > 1:
        apart = _grown(xp.expand_dims(weights, axis + 1), axis + 1, dilation)
        apart = apart.reshape(*replaced(weights.shape, axis, count * dilation))
        count = (count - 1) * dilation + 1
        weights = xp.slice_axis(apart, axis, 0, count)
    taps = sizes.ceil_divide(count, stride)
    whole = _grown(weights, axis, taps * stride)
    split = whole.reshape(*replaced(weights.shape, axis, taps, stride))
    return split[(*[slice(None)] * axis, slice(None, None, -1))]


def _grown(x: Array, axis: int, size: Size) -> Array:
    widths = [(0, size - old if n == axis else 0) for n, old in enumerate(x.shape)]
    if x.is_constant:  # However large, so that the kernels can pack the weights.
        return xp.constant(np.pad(x.as_numpy(), np.array(widths, int)))
    return xp.pad(x, widths)
