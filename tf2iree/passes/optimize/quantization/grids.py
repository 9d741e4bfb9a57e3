"""Finds the codes behind `float32` weights that were quantized before the model was saved."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.dialects.nn.codes import Codes
from tf2iree.passes.optimize.quantization.rounding import in_groups

_GROUPS = (128, 64, 32, 256)
_TOLERANCE = 2.0**-21
"""A few roundings: those of the scale, of its product with a code, and of a folded batch norm."""
_MOST_SKIPPED = 8
"""The most steps between the two closest weights of a group."""
_PROBED_GROUPS = 4


def find_codes(weights: NDArray[np.float32], depth_axes: Sequence[int]) -> Codes | None:
    """Gives codes if the weights are whole multiples of a step, by column or by group of one."""
    depth = int(np.prod([weights.shape[axis] for axis in depth_axes]))
    for size, levels in ((depth, 256), *((size, 16) for size in _GROUPS if size < depth)):
        groups = in_groups(weights, depth_axes, [size])
        if groups is None or not _fit(groups[:_PROBED_GROUPS, :, :_PROBED_GROUPS], levels):
            continue
        if codes := _fit(groups, levels):
            return codes
    return None


def _fit(groups: NDArray[np.float32], most_levels: int) -> Codes | None:
    """Fits a step to each column of each of `[groups, size, columns]`."""
    ordered = np.sort(np.pad(groups, ((0, 0), (0, 1), (0, 0))), 1)  # 0 is a level too.
    low, high, gaps = ordered[:, :1], ordered[:, -1:], np.diff(ordered, axis=1)
    peaks = np.maximum(-low, high)
    closest = gaps.min(1, keepdims=True, initial=np.inf, where=gaps > 0)
    steps, is_found = np.ones_like(peaks), peaks == 0
    with np.errstate(all="ignore"):
        for skipped in range(1, _MOST_SKIPPED + 1):
            if is_found.all():
                break
            step = peaks / np.rint(peaks / closest * skipped)
            fits = _are_multiples(groups, step) & ((high - low) / step < most_levels - 0.5)
            steps, is_found = np.where(fits & ~is_found, step, steps), is_found | fits
    if not is_found.all():
        return None
    lowest, highest = np.rint(low / steps), np.rint(high / steps)
    bits = 4 if (highest - lowest).max() < 16 else None
    half = 8 if bits else 128
    zero_points = np.maximum(-half - lowest, 0) - np.maximum(highest - half + 1, 0)
    codes = (np.rint(groups / steps) + zero_points).astype(np.int8)
    shifts = zero_points.astype(np.int8) if zero_points.any() else np.zeros((1, 1, 1), np.int8)
    return Codes(codes, steps, shifts, bits)


def _are_multiples(groups: NDArray[Any], steps: NDArray[Any]) -> NDArray[np.bool_]:
    errors = abs(np.rint(groups / steps) * steps - groups)
    return (errors <= _TOLERANCE * abs(groups)).all(1, keepdims=True)
