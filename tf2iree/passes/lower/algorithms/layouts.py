"""TensorFlow's `data_format` attribute, for rules that compute with the channels last."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size
from tf2iree.dialects import nn

T = TypeVar("T")


@dataclass(frozen=True)
class Layout:
    data_format: str

    @property
    def has_channels_first(self) -> bool:
        return self.data_format.startswith("NC")

    def channel_axis(self, rank: int) -> int:
        return 1 if self.has_channels_first else rank - 1

    def shape_with_channels_last(self, shape: Shape) -> Shape:
        return (shape[0], *shape[2:], shape[1]) if self.has_channels_first else shape

    def to_channels_last(self, x: Array) -> Array:
        return xp.moveaxis(x, 1, -1) if self.has_channels_first else x

    def from_channels_last(self, x: Array) -> Array:
        return xp.moveaxis(x, -1, 1) if self.has_channels_first else x

    def spatial(self, entries: Sequence[T], neutral: T) -> tuple[T, ...]:
        """Of an attribute with an entry for each axis, those of the spatial axes."""
        channel = self.channel_axis(len(entries))
        if entries[0] != neutral or entries[channel] != neutral:
            xp.refuse("a window cannot slide over the batch or the channels")
        return tuple(entries[n] for n in range(1, len(entries)) if n != channel)

    def window(
        self,
        space: Sequence[Size],
        extents: Sequence[Size],
        strides: Sequence[int],
        padding: str,
        explicit_paddings: Sequence[int] = (),
        dilations: Sequence[int] = (),
    ) -> nn.Window:
        """Gives the op's window.

        `space` and `extents` are spatial already; the others are the op's attributes.
        """
        pairs = list(zip(explicit_paddings[::2], explicit_paddings[1::2], strict=True))
        return nn.Window.over(
            space,
            extents,
            self.spatial(strides, 1),
            self.spatial(pairs, (0, 0)) if padding == "EXPLICIT" else padding,
            self.spatial(dilations, 1) if dilations else None,
        )
