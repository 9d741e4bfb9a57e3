"""Biases, normalisation and their gradients."""

from __future__ import annotations

import functools

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.casts import widen
from tf2iree.passes.lower.algorithms.axes import along_axis
from tf2iree.passes.lower.algorithms.layouts import Layout
from tf2iree.passes.lower.registry import rule

_LARGEST_RADIUS = 256


@rule("BiasAdd", "BiasAddV1")
def bias_add(x: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    x, (bias,) = _along_channels(x, [bias], data_format)
    return x + bias


@rule("BiasAddGrad")
def bias_add_gradient(gradient: Array, *, data_format: str = "NHWC") -> Array:
    return xp.sum(gradient, _other_axes(gradient, data_format))


@rule("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def fused_batch_norm(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    *,
    result_count: int,
    epsilon: float = 1e-4,
    exponential_avg_factor: float = 1.0,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Array]:
    wide = x.astype(scale.dtype)
    used = running = [mean, variance]
    if is_training:
        axes = _other_axes(x, data_format)
        centre = xp.mean(wide, axes, keepdims=True)
        deviation = wide - centre
        used = [centre.reshape(centre.size), xp.mean(deviation * deviation, axes)]
        count = xp.asarray(sizes.product(x.shape[axis] for axis in axes), scale.dtype)
        running = [used[0], used[1] * (count / xp.maximum(count - 1, 1))]
        if (factor := exponential_avg_factor) != 1:
            pairs = zip((mean, variance), running, strict=True)
            running = [old * (1 - factor) + new * factor for old, new in pairs]
    gain = scale / xp.sqrt(used[1] + epsilon)
    wide, (centre, gain, offset) = _along_channels(wide, [used[0], gain, offset], data_format)
    y = ((wide - centre) * gain + offset).astype(x.dtype)
    return [y, *running, *used, xp.zeros([], scale.dtype)][:result_count]


@rule("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def fused_batch_norm_gradient(
    gradient: Array,
    x: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    *_: Array,
    epsilon: float = 1e-4,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Array]:
    axes = _other_axes(x, data_format)
    wide, (scale, mean, variance) = _along_channels(
        x.astype(scale.dtype), [scale, mean, variance], data_format
    )
    gradient = xp.with_shape(gradient.astype(scale.dtype), wide.shape)
    inverse = 1 / xp.sqrt(variance + epsilon)
    normal = (wide - mean) * inverse
    of_scale, of_offset = xp.sum(gradient * normal, axes), xp.sum(gradient, axes)
    if is_training:
        count = sizes.product(x.shape[axis] for axis in axes)
        along, across = (each.reshape(*scale.shape) / count for each in (of_scale, of_offset))
        gradient = gradient - across - normal * along
    unused = xp.zeros([0], scale.dtype)
    return [(gradient * (scale * inverse)).astype(x.dtype), of_scale, of_offset, unused, unused]


@rule("LRN")
def local_response(
    x: Array, *, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5
) -> Array:
    wide = widen(x)
    norm = bias + alpha * _neighbourhood_sums(wide * wide, depth_radius)
    return (wide * xp.exp(xp.log(norm) * -beta)).astype(x.dtype)


@rule("LRNGrad")
def local_response_gradient(
    gradient: Array,
    x: Array,
    y: Array,
    *,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
) -> Array:
    dtype, shape = x.dtype, xp.same_shape(gradient.shape, x.shape, y.shape)
    gradient, x, y = (widen(xp.with_shape(each, shape)) for each in (gradient, x, y))
    norm = bias + alpha * _neighbourhood_sums(x * x, depth_radius)
    through_norm = _neighbourhood_sums(gradient * y / norm, depth_radius) * (2 * alpha * beta)
    return (gradient * xp.exp(xp.log(norm) * -beta) - x * through_norm).astype(dtype)


def _neighbourhood_sums(x: Array, radius: int) -> Array:
    """A sum of slices, which IREE vectorises, where it would not a loop."""
    if isinstance(x.shape[-1], int):
        radius = min(radius, x.shape[-1])
    if radius > _LARGEST_RADIUS:
        xp.refuse(f"a depth_radius above {_LARGEST_RADIUS} is not supported")
    padded = xp.pad(x, [*[(0, 0)] * (x.ndim - 1), (radius, radius)])
    shifted = (xp.slice_axis(padded, -1, n, x.shape[-1]) for n in range(2 * radius + 1))
    return functools.reduce(xp.add, shifted)


def _other_axes(x: Array, data_format: str) -> list[int]:
    return [axis for axis in range(x.ndim) if axis != Layout(data_format).channel_axis(x.ndim)]


def _along_channels(x: Array, vectors: list[Array], data_format: str) -> tuple[Array, list[Array]]:
    return along_axis(x, Layout(data_format).channel_axis(x.ndim), *vectors)
