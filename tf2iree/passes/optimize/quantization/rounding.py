"""Rounds weights to the codes of a format."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tf2iree.dialects.nn.codes import Codes, pair_sums
from tf2iree.support.dtypes import dtype_named

Format: TypeAlias = Literal["float16", "bfloat16", "int8", "int4"]

_GROUPS = (64, *range(66, 129, 2), *range(62, 15, -2))
"""How many weights of 4 bits may share a scale, the best first."""
_LOWEST_CODES = (-7.0, -7.5, -8.0, -8.6, -9.3)
"""What the weight that is farthest from 0 may be scaled to. Past -8, it is clipped."""
_BALANCING_ROUNDS = 3
_MOST_SHIFT = 0.2
"""Two roundings then add less than 2 to a pair, which keeps it within 128."""
_CHUNK = 2**20
_FLOAT16_PEAKS = (2.0**-6, 2.0**15)


def round_weights(
    weights: NDArray[np.float32],
    depth_axes: Sequence[int],
    format: Format,
    *,
    fit_pairs: bool = False,
) -> Codes:
    """Rounds finite weights. The codes of `int4` have another shape, with the same order."""
    if format == "bfloat16":
        return Codes.unscaled(weights.astype(dtype_named(format)))
    if format == "float16":
        return _to_float16(weights)
    grouped = in_groups(weights, depth_axes, _GROUPS) if format == "int4" else None
    return _to_int8(weights, tuple(depth_axes), fit_pairs) if grouped is None else _to_int4(grouped)


def in_groups(
    weights: NDArray[Any], depth_axes: Sequence[int], sizes: Sequence[int]
) -> NDArray[Any] | None:
    """Reshapes to `[groups, size, columns]`, with the first size that divides the depth."""
    if not depth_axes or depth_axes[-1] - depth_axes[0] >= len(depth_axes):
        return None
    depth = math.prod(weights.shape[axis] for axis in depth_axes)
    columns = math.prod(weights.shape[depth_axes[-1] + 1 :])
    return next((weights.reshape(-1, size, columns) for size in sizes if depth % size == 0), None)


def _to_float16(weights: NDArray[np.float32]) -> Codes:
    """Weights that would overflow, or lose digits as subnormals, are scaled by a power of two."""
    peak = max(weights.max(), -weights.min())
    if _FLOAT16_PEAKS[0] <= peak <= _FLOAT16_PEAKS[1] or peak < np.finfo(np.float32).tiny:
        return Codes.unscaled(weights.astype(np.float16))
    scale = np.full([1] * weights.ndim, 2.0 ** math.floor(math.log2(peak)), np.float32)
    return Codes((weights / scale).astype(np.float16), scale, np.zeros(scale.shape, np.int8))


def _to_int8(weights: NDArray[np.float32], axes: tuple[int, ...], fit_pairs: bool) -> Codes:
    peaks = np.maximum(weights.max(axes, keepdims=True), -weights.min(axes, keepdims=True))
    if fit_pairs:
        peaks = np.maximum(peaks, pair_sums(weights, axes[-1]).max(axes, keepdims=True))
    scales = np.maximum(peaks / 127, np.finfo(np.float32).tiny)
    codes = _balanced(weights / scales, axes).clip(-127, 127).astype(np.int8)
    return Codes(codes, scales, np.zeros([1] * weights.ndim, np.int8))


def _balanced(levels: NDArray[np.float32], axes: tuple[int, ...]) -> NDArray[np.float32]:
    """Rounds so that the errors of each column about cancel, by moving its threshold a little.

    Inputs are often all positive, and would add those errors up.
    """
    count, rounded = math.prod(levels.shape[axis] for axis in axes), np.rint(levels)
    exact = levels.sum(axes, keepdims=True)
    shift = np.zeros_like(exact)
    for _ in range(_BALANCING_ROUNDS):
        shift += (exact - rounded.sum(axes, keepdims=True)) / count
        np.rint(np.add(levels, shift.clip(-_MOST_SHIFT, _MOST_SHIFT), out=rounded), out=rounded)
    return rounded


def _to_int4(groups: NDArray[np.float32]) -> Codes:
    step = max(_CHUNK // groups[0].size, 1)
    parts = [_fit_int4(groups[start : start + step]) for start in range(0, len(groups), step)]
    codes, scales = (np.concatenate(each) for each in zip(*parts, strict=True))
    return Codes(codes, scales, np.zeros((1, 1, 1), np.int8), bits=4)


def _fit_int4(groups: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Gives each group the scale, of a few, with the least squared error."""
    low, high = groups.min(1, keepdims=True), groups.max(1, keepdims=True)
    farthest = np.where(-low > high, low, high)
    farthest = np.where(abs(farthest) < 1e-30, np.float32(1e-30), farthest)
    relative = groups / farthest

    def error(lowest: float) -> NDArray[Any]:
        levels = relative * lowest
        levels -= np.rint(levels).clip(-8, 7)
        return np.einsum("gkc,gkc->gc", levels, levels) / lowest**2

    best = np.array(_LOWEST_CODES, np.float32)[
        np.argmin([error(each) for each in _LOWEST_CODES], 0)
    ]
    scales = (farthest / best[:, None]).astype(dtype_named("bfloat16"))
    return np.rint(groups / scales.astype(np.float32)).clip(-8, 7).astype(np.int8), scales
