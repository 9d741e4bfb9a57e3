"""What a window sees as it slides over `[batch, *space, channels]`, and the way back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Shape, dtypes, sizes
from tf2iree.dialects.nn.windows import Window, padded
from tf2iree.passes.lower.algorithms import nests
from tf2iree.passes.lower.algorithms.positions import flat_index


def windowed_shape(shape: Shape, window: Window) -> Shape:
    return (shape[0], *window.positions(shape[1:-1]), shape[-1])


def patches(x: Array, window: Window) -> Array:
    """`[batch, *positions, *taps, channels]`, with zeros for the padding."""
    *outer, channels = windowed_shape(x.shape, window)
    x, rank = padded(x, window.padding, 0), len(window.extents)

    def element(n: Array, *indices: Array) -> Array:
        position, taps, channel = indices[:rank], indices[rank:-1], indices[-1]
        axes = zip(position, taps, window.strides, window.dilations, strict=True)
        return x[(n, *(at * stride + tap * step for at, tap, stride, step in axes), channel)]

    return xp.tabulate([*outer, *window.extents, channels], element)


def greatest(x: Array, window: Window, heights: Array | None = None) -> tuple[Array, ...]:
    """For each window, its greatest element and that one's flat tap; the first among equals.

    `heights[*taps, channel]` is added first. Padding takes no part.
    """
    space = x.shape[1:-1]

    def element(n: Array, *rest: Array) -> tuple[Array, ...]:
        *position, c = rest

        def step(taps: Sequence[Operand], best: Array, winner: Array) -> list[Array]:
            place, is_inside = _clamped(reached(window, position, taps), space)
            value = x[(n, *place, c)] + (0 if heights is None else heights[(*taps, c)])
            wins = is_inside & ((value > best) | (winner < 0))
            tap = flat_index(taps, window.extents).astype("int32")
            return [xp.where(wins, value, best), xp.where(wins, tap, winner)]

        start = [xp.constant(dtypes.limits(x.dtype)[0], x.dtype), xp.constant(-1, "int32")]
        return tuple(nests.fold(window.extents, step, start))

    for size in space:
        xp.require(size > 0, "the image is empty")
    return xp.tabulate(windowed_shape(x.shape, window), element)


def reached(window: Window, position: Sequence[Array], taps: Sequence[Any]) -> list[Array]:
    """In a kernel, where a tap of the window at `position` lies in the unpadded input."""
    axes = zip(position, taps, window.strides, window.dilations, window.padding, strict=True)
    return [at * stride + tap * step - before for at, tap, stride, step, (before, _) in axes]


def spread(
    gradient: Array, shape: Shape, window: Window, is_due: Callable[..., Array] | None = None
) -> Array:
    """Gives each element of an input of `shape` the sum of `gradient` over the windows it is in.

    `is_due(own_index, window_index, flat_tap)` may leave some out.
    """
    expected = windowed_shape(shape, window)
    gradient = xp.with_shape(gradient, expected, "the gradient has the wrong shape")
    positions, wide = gradient.shape[1:-1], dtypes.widened(gradient.dtype)
    for count, size in zip(positions, shape[1:-1], strict=True):
        xp.require((count > 0) | sizes.equal(size, 0), "the window is larger than its input")
    axes = list(zip(window.extents, window.strides, window.dilations, window.padding, strict=True))
    # An undilated window skips the taps that are not a whole number of strides away.
    counts = [sizes.ceil_divide(k, s) if d == 1 else k for k, s, d, _ in axes]

    def element(n: Array, *rest: Array) -> Array:
        *place, c = rest

        def term(*steps: Array | int) -> Array:
            taps, position, hits = [], [], xp.constant(True)
            for at, step, (k, s, d, (before, _)) in zip(place, steps, axes, strict=True):
                tap = (at + before) % s + step * s if d == 1 else xp.asarray(step)
                offset = at + before - tap * d
                hits = hits & (tap < k) & (offset % s == 0)
                taps.append(tap)
                position.append(offset // s)
            position, is_inside = _clamped(position, positions)
            index = (n, *position, c)
            if is_due is not None:
                hits = hits & is_due((n, *rest), index, flat_index(taps, window.extents))
            return xp.where(hits & is_inside, gradient[index].astype(wide), 0)

        return nests.total(counts, term, wide).astype(gradient.dtype)

    return xp.tabulate(shape, element)


def to_winners(gradient: Array, winners: Array, shape: Shape, window: Window) -> Array:
    """Spreads the gradient to the taps that `greatest` found."""

    def has_won(_: object, index: tuple[Array, ...], tap: Array) -> Array:
        return winners[index] == tap.astype("int32")

    return spread(gradient, shape, window, has_won)


def _clamped(indices: Sequence[Array], shape: Shape) -> tuple[list[Array], Array]:
    clamped, is_inside = [], xp.constant(True)
    for index, size in zip(indices, shape, strict=True):
        clamped.append(xp.clip(index, 0, size - 1))
        is_inside = is_inside & (clamped[-1] == index)
    return clamped, is_inside
