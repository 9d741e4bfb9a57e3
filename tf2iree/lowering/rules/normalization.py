"""Biases and normalisation."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.lowering.layouts import Layout
from tf2iree.lowering.registry import rule


@rule("BiasAdd", "BiasAddV1")
def bias_add(x: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    x, (bias,) = _along_channels(x, [bias], data_format)
    return x + bias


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
        channel = 1 if Layout(data_format).has_channels_first else x.ndim - 1
        axes = [axis for axis in range(x.ndim) if axis != channel]
        centre = xp.mean(wide, axes, keepdims=True)
        deviation = wide - centre
        used = [centre.reshape(x.shape[channel]), xp.mean(deviation * deviation, axes)]
        count = xp.asarray(xp.sizes.product(x.shape[axis] for axis in axes), scale.dtype)
        running = [used[0], used[1] * (count / xp.maximum(count - 1, 1))]
        if (factor := exponential_avg_factor) != 1:
            pairs = zip((mean, variance), running, strict=True)
            running = [old * (1 - factor) + new * factor for old, new in pairs]
    gain = scale / xp.sqrt(used[1] + epsilon)
    wide, (centre, gain, offset) = _along_channels(wide, [used[0], gain, offset], data_format)
    y = ((wide - centre) * gain + offset).astype(x.dtype)
    return [y, *running, *used, xp.zeros([], scale.dtype)][:result_count]


def _along_channels(x: Array, vectors: list[Array], data_format: str) -> tuple[Array, list[Array]]:
    """Gives the vectors the axes that make them broadcast with `x`, which they must match."""
    axis = 1 if Layout(data_format).has_channels_first else x.ndim - 1
    (channels,) = xp.same_shape([x.shape[axis]], *(vector.shape for vector in vectors))
    x = xp.with_shape(x, [channels if n == axis else size for n, size in enumerate(x.shape)])
    return x, [vector.reshape(channels, *[1] * (x.ndim - axis - 1)) for vector in vectors]
