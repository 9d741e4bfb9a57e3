"""Pooling."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tf2iree import nn
from tf2iree.arrays import Array
from tf2iree.lowering.layouts import Layout
from tf2iree.lowering.registry import rule


def _pooling(pool: Callable[[Array, nn.Window], Array]) -> Callable[..., Array]:
    def lower(
        x: Array,
        *,
        ksize: Sequence[int],
        strides: Sequence[int],
        padding: str,
        explicit_paddings: Sequence[int] = (),
        data_format: str = "NHWC",
    ) -> Array:
        layout = Layout(data_format)
        x = layout.to_channels_last(x)
        extents = layout.spatial(ksize, 1)
        window = layout.window(x.shape[1:-1], extents, strides, padding, explicit_paddings)
        return layout.from_channels_last(pool(x, window))

    return lower


rule("MaxPool", "MaxPool3D")(_pooling(nn.max_pool))
rule("AvgPool", "AvgPool3D")(_pooling(nn.average_pool))
