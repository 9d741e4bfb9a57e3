"""Positions in an image, rounded as TensorFlow's CPU kernels round them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.floats import round_half_away, rounded


@dataclass(frozen=True)
class Resizing:
    """One axis of a resized image."""

    old: Size
    new: Size
    align_corners: bool = False
    half_pixel_centers: bool = False

    @property
    def ratio(self) -> tuple[Size, Size]:
        corner = sizes.where(self.new > 1, 1, 0) if self.align_corners else 0
        return self.old - corner, self.new - corner

    @property
    def scale(self) -> Array:
        old, new = map(as_float, self.ratio)
        return old / new

    def sources(self) -> Array:
        """Where each new pixel lies among the old ones."""
        at = xp.arange(self.new, np.float32)
        if self.half_pixel_centers:
            return rounded((at + 0.5) * self.scale) - 0.5
        return rounded(at * self.scale)

    def nearest(self) -> Array:
        at = (xp.arange(self.new, np.float32) + 0.5 * self.half_pixel_centers) * self.scale
        return to_index(round_half_away(at) if self.align_corners else xp.floor(at), self.old)


def checked_sizes(images: Array, size: Array) -> Shape:
    """The new height and width, once they and the images are found fit."""
    if images.ndim != 4:
        xp.refuse(f"{images} must have rank 4")
    new = xp.with_shape(size, [2], "the size must have 2 elements").as_sizes()
    for each in (*images.shape[1:3], *new):
        xp.require(each > 0, "an image's height and width must be positive")
    return new


def as_float(size: Size) -> Array:
    return xp.asarray(size, np.float32)


def to_index(at: Array, size: Size) -> Array:
    """The nearest index in range to a whole number, or 0 for NaN."""
    inside = xp.where(at > 0, xp.minimum(at, 2.0**30), 0)
    return xp.minimum(inside.astype(np.int32), size - 1)


@dataclass(frozen=True)
class Neighbours:
    """The pixels on either side of a position, and how far it lies towards the second."""

    low: Array
    high: Array
    fraction: Array

    @classmethod
    def of(cls, at: Array, size: Size) -> Neighbours:
        return cls(to_index(xp.floor(at), size), to_index(xp.ceil(at), size), at - xp.floor(at))

    def __getitem__(self, key: Array | tuple[Array, ...]) -> Neighbours:
        return Neighbours(self.low[key], self.high[key], self.fraction[key])

    def blend(self, read: Callable[[Array], Array]) -> Array:
        low = read(self.low)
        return low + (read(self.high) - low) * self.fraction

    def shares(self) -> list[tuple[Array, Array]]:
        """Each pixel with its weight."""
        return [(self.low, 1 - self.fraction), (self.high, self.fraction)]
