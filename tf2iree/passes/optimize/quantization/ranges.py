"""What calibration saw of a layer's input, and the rounding that follows from it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf2iree.dialects.nn.quantization import Quantize

_WIDEST_SPREAD = 64
"""A channel that was much fainter than that is not trusted to stay so."""
_HEADROOM = 1.25
"""Clipping a value costs far more than coarser steps do."""
_FIXED_BALANCE = 1.5
"""A fixed range is coarser than a row's own, so the weights take three quarters of the loss."""
_ENOUGH_PIXELS = 4096


class Seen(NamedTuple):
    """Each has a number for each channel."""

    low: NDArray[Any]
    high: NDArray[Any]
    total: NDArray[Any]
    pixels: NDArray[Any]

    @classmethod
    def nothing(cls, channels: int) -> Seen:
        return cls(*(np.full(channels, each, np.float32) for each in (np.inf, -np.inf, 0, 0)))

    def __or__(self, other: Seen) -> Seen:
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Seen(low, high, self.total + other.total, self.pixels + other.pixels)

    @property
    def means(self) -> NDArray[Any]:
        return self.total / self.pixels

    @property
    def bounds_the_range(self) -> bool:
        """Whether so many values were seen that others will seldom lie beyond them."""
        return bool(self.pixels.min() >= _ENOUGH_PIXELS)

    def balancing_gains(self) -> NDArray[np.float32]:
        """Amplify a faint channel halfway to the strongest, so that its weights share the loss."""
        peaks = np.maximum(np.maximum(-self.low, self.high).astype(np.float64), 1e-20)
        return np.sqrt(np.minimum(peaks.max() / peaks, _WIDEST_SPREAD)).astype(np.float32)

    def fixed_rounding(self) -> tuple[Quantize, NDArray[np.float32]]:
        """Gives the op that spans the range, and its gains."""
        gains = self.balancing_gains().astype(np.float64) ** _FIXED_BALANCE
        lowest, highest = (self.low * gains).min(initial=0), (self.high * gains).max(initial=1e-20)
        gain = 255 / (highest - lowest)
        first = round(lowest * gain)
        return Quantize(first, first + 255), (gains * gain / _HEADROOM).astype(np.float32)
