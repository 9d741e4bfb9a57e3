"""Distributions that are drawn by rejection; gamma and Poisson in `float64`, as in TensorFlow."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Shape, sizes
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.philox import WORD, Philox
from tf2iree.passes.lower.rules.gamma import lgamma
from tf2iree.passes.lower.rules.random import RESERVED_BLOCKS, distribution, each_element

_DOUBLE = np.dtype(np.float64)
_MOST_ATTEMPTS = 1000
"""Only a parameter such as NaN gets this far."""


@distribution("StatelessRandomGammaV2", "StatelessRandomGammaV3")
def gamma(stream: Philox, shape: Shape, dtype: DType, alpha: Array) -> Array:
    return _for_each_parameter(stream, shape, alpha, _draw_gamma).astype(dtype)


@distribution("StatelessRandomPoisson")
def poisson(stream: Philox, shape: Shape, dtype: DType, rate: Array) -> Array:
    def draw(own: Philox, rate: Array) -> Array:
        (count,) = xp.cond(
            rate < 10, lambda: [_count_events(own, rate)], lambda: [_hormann(own, rate)]
        )
        return count

    return _for_each_parameter(stream, shape, rate, draw).astype(dtype)


@distribution("StatelessParameterizedTruncatedNormal")
def parameterized_truncated_normal(
    stream: Philox, shape: Shape, dtype: DType, *parameters: Array
) -> Array:
    """All draws share a stream. TensorFlow splits it among threads; this is its order on one."""
    broadcast = xp.broadcast_arrays(*parameters)
    leading = len(shape) - broadcast[0].ndim
    samples, count = sizes.product(shape[:leading]), sizes.product(shape[leading:])
    mean, deviation, low, high = (
        xp.with_shape(x, shape[leading:]).reshape(count) for x in broadcast
    )
    is_bounded = xp.isfinite(low) | xp.isfinite(high)
    xp.require((deviation > 0) & (low < high) & is_bounded, "the parameters are not valid")
    is_mirrored = (low == -np.inf) | (high < mean)
    deviation = xp.where(is_mirrored, -deviation, deviation)
    ends = [
        (xp.where(is_mirrored, *pair) - mean) / deviation for pair in ((high, low), (low, high))
    ]

    def fill(_: Array, result: Buffer) -> None:
        def fill_column(column: Array, blocks: Array) -> list[Array]:
            own = stream.skipped(blocks)

            def attempt(tried: Array, found: Array, _: Array) -> list[Array]:
                value, is_accepted, used = _propose(own, tried, ends[0][column], ends[1][column])
                result[found, column] = value * deviation[column] + mean[column]
                return [tried + 1, found + is_accepted.astype(WORD), used]

            *_, used = xp.while_loop(
                lambda tried, found, _: (found < samples) & (tried // _MOST_ATTEMPTS <= found),
                attempt,
                [xp.constant(0, WORD)] * 3,
            )
            return [blocks + used]

        xp.for_loop(0, count, fill_column, [xp.constant(0, WORD)])

    (result,) = xp.procedure("truncated_normal", fill, xp.full([samples, count], np.nan, dtype))
    return result.reshape(*shape)


def _propose(stream: Philox, tried: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """A standard candidate, whether it is accepted, and how many blocks are used up to here.

    It is normal for a wide range, uniform for a narrow one, and else exponential.
    """
    dtype, group = low.dtype, 2 if low.dtype.itemsize == 8 else 4
    root = xp.sqrt(low * low + 4)
    is_wide = ((low < -1.3) & (high >= 0)) | ((high > 1.3) & (low <= 0))
    is_narrow = high - low < 2 * xp.exp(0.5 + low * (low - root) / 4) / (low + root)
    first = xp.where(is_narrow, tried + tried // group * group, 2 * tried)
    second = xp.where(is_narrow, first + group, first + 1)
    u, v, rate = stream.uniform(first, dtype), stream.uniform(second, dtype), (low + root) / 2
    z = xp.where(is_narrow, u * (high - low) + low, low - xp.log(u) / rate)
    nearest = xp.maximum(low, 0)
    exponent = xp.where(is_narrow, nearest * nearest - z * z, -(rate - z) * (rate - z))
    z = xp.where(is_wide, stream.normal(tried, dtype).astype(dtype), z)
    is_accepted = (z >= low) & (z <= high) & (is_wide | (v <= xp.exp(exponent / 2)))
    return z, is_accepted, xp.where(is_wide, tried, second) // group + 1


def _for_each_parameter(
    stream: Philox, shape: Shape, parameters: Array, draw: Callable[[Philox, Array], Array]
) -> Array:
    """The parameters go with the last axes, but the streams are dealt out by parameter first."""
    leading = len(shape) - parameters.ndim
    parameters = xp.with_shape(parameters, shape[leading:], "the shape must end in the parameter's")
    flat, samples = parameters.reshape(parameters.size), sizes.product(shape[:leading])

    def element(position: Array) -> Array:
        which = position % flat.size
        own = stream.skipped(which * samples + position // flat.size, RESERVED_BLOCKS)
        return draw(own, flat[which].astype(_DOUBLE))

    return each_element(shape, element)


def _next_position(blocks: Array, last: Array) -> tuple[Array, Array]:
    """Moves on in a stream of uniform numbers.

    A block holds two numbers, and the second is used first. Gives the blocks used, too.
    """
    has_spare = last & 1 == 1
    return xp.where(has_spare, blocks, blocks + 1), xp.where(has_spare, last - 1, 2 * blocks + 1)


def _draw_gamma(stream: Philox, alpha: Array) -> Array:
    """Marsaglia and Tsang's method. Normal and uniform numbers take blocks as they need them."""
    d = alpha + xp.where(alpha < 1, xp.constant(2 / 3, _DOUBLE), -1 / 3)

    def attempt(blocks: Array, normal_at: Array, uniform_at: Array, _: Array) -> list[Array]:
        blocks, normal_at = _next_position(blocks, normal_at)
        x = stream.normal(normal_at, _DOUBLE)
        root = 1 + x / (3 * xp.sqrt(d))
        moved = zip(_next_position(blocks, uniform_at), (blocks, uniform_at), strict=True)
        blocks, uniform_at = (xp.where(root > 0, new, old) for new, old in moved)
        cube, u = root * root * root, stream.uniform(uniform_at, _DOUBLE)
        is_accepted = xp.log(u) < 0.5 * x * x + d * (1 - cube + xp.log(cube))
        return [blocks, normal_at, uniform_at, xp.where(is_accepted, d * cube, np.nan)]

    zero = xp.constant(0, WORD)
    blocks, _, uniform_at, value = xp.while_loop(
        lambda blocks, _, __, value: xp.isnan(value) & (blocks < _MOST_ATTEMPTS),
        attempt,
        [zero, zero, zero, xp.constant(np.nan, _DOUBLE)],
    )
    u = stream.uniform(xp.where(alpha == 1, 1, _next_position(blocks, uniform_at)[1]), _DOUBLE)
    value = xp.where(alpha < 1, value * xp.exp(xp.log(u) / alpha), value)
    return xp.where(alpha == 1, -xp.log1p(-u), value)


def _count_events(stream: Philox, rate: Array) -> Array:
    """Knuth's method: how many uniform numbers it takes to multiply down to `exp(-rate)`."""
    floor = xp.exp(-rate)
    count, _ = xp.while_loop(
        lambda count, product: (product > floor) | (count == 0),
        lambda count, product: [count + 1, product * stream.uniform(count ^ 1, _DOUBLE)],
        [xp.constant(0, WORD), xp.constant(1, _DOUBLE)],
    )
    return (count - 1).astype(_DOUBLE)


def _hormann(stream: Philox, rate: Array) -> Array:
    """Hörmann's transformed rejection, with the names and constants of his paper."""
    b = 0.931 + 2.53 * xp.sqrt(rate)
    a, inverse_alpha = 0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4)

    def attempt(tried: Array, _: Array) -> list[Array]:
        u, v = stream.uniform(2 * tried + 1, _DOUBLE) - 0.5, stream.uniform(2 * tried, _DOUBLE)
        margin = 0.5 - abs(u)
        k = xp.floor((2 * a / margin + b) * u + rate + 0.43)
        is_inside = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        is_outside = (k < 0) | ((margin < 0.013) & (v > margin))
        height = xp.log(v * inverse_alpha / (a / (margin * margin) + b))
        is_under = height <= k * xp.log(rate) - rate - lgamma(k + 1)
        return [tried + 1, xp.where(is_inside | (is_under & ~is_outside), k, np.nan)]

    return xp.while_loop(
        lambda tried, k: xp.isnan(k) & (tried < _MOST_ATTEMPTS),
        attempt,
        [xp.constant(0, WORD), xp.constant(np.nan, _DOUBLE)],
    )[1]
