"""Resampling along one axis: each new pixel is a weighted sum of a run of old ones."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Size, sizes
from tf2iree.arrays.floats import rounded
from tf2iree.arrays.slicing import replaced
from tf2iree.passes.lower.algorithms import nests
from tf2iree.passes.lower.algorithms.images.coordinates import Resizing, as_float, to_index

_CUBIC_STEPS = 1024
"""TensorFlow looks the weights of `ResizeBicubic` up in a table."""


@dataclass(frozen=True)
class Filter:
    old: Size
    starts: Array
    """`int32[new]`. A run that leaves the image repeats its edge."""
    weights: Array
    """`float32[new, taps]`."""

    def apply(self, x: Array, axis: int) -> Array:
        new, taps = self.weights.shape

        def element(*at: Array) -> Array:
            def term(tap: Operand) -> Array:
                pixel = x[(*at[:axis], self._source(at[axis], tap), *at[axis + 1 :])]
                return pixel.astype(np.float32) * self.weights[at[axis], tap]

            return nests.total([taps], term, self.weights.dtype)

        return xp.tabulate(replaced(x.shape, axis, new), element)

    def apply_transposed(self, gradient: Array, axis: int) -> Array:
        new, taps = self.weights.shape
        rows, run = sizes.product(gradient.shape[:axis]), sizes.product(gradient.shape[axis + 1 :])
        flat = gradient.reshape(rows, new, run)

        def scatter(row: Array, sums: xp.Buffer) -> None:
            def add(indices: tuple[Array, ...]) -> tuple[()]:
                at, tap, c = indices
                share = flat[row, at, c] * self.weights[at, tap].astype(flat.dtype)
                sums[row, self._source(at, tap), c] += share
                return ()

            nests.fold([new, taps, run], add, ())

        zeros = xp.zeros([rows, self.old, run], flat.dtype)
        (sums,) = xp.procedure("resample_gradient", scatter, zeros, workers=rows)
        return sums.reshape(*replaced(gradient.shape, axis, self.old))

    def _source(self, at: Array, tap: Operand) -> Array:
        return xp.clamp_index(self.starts[at] + tap, self.old)


def nearest(axis: Resizing) -> Filter:
    return Filter(axis.old, axis.nearest(), xp.full([axis.new, 1], 1.0))


def linear(axis: Resizing) -> Filter:
    at = axis.sources()
    starts = xp.floor(at)
    return Filter(axis.old, starts.astype(np.int32), 1 - abs(_run(starts, 2) - _column(at)))


def cubic(axis: Resizing) -> Filter:
    at = axis.sources()
    base = xp.floor(at)
    fraction = xp.rint((at - base) * _CUBIC_STEPS) / _CUBIC_STEPS
    distances = abs(xp.constant([-1, 0, 1, 2], np.float32) - _column(fraction))
    weights = _keys(distances, -0.5 if axis.half_pixel_centers else -0.75)
    if axis.half_pixel_centers:
        pixels = _run(base - 1, 4)
        weights = _normalized(xp.where((pixels >= 0) & (pixels < axis.old), weights, 0))
    return Filter(axis.old, base.astype(np.int32) - 1, weights)


def area(axis: Resizing) -> Filter:
    at = xp.arange(axis.new, np.float32)
    low, high = rounded(at * axis.scale), rounded((at + 1) * axis.scale)
    pixels = _run(xp.floor(low), sizes.ceil_divide(*axis.ratio) + 1)
    covered = xp.minimum(pixels + 1, _column(high)) - xp.maximum(pixels, _column(low))
    return Filter(axis.old, xp.floor(low).astype(np.int32), xp.maximum(covered, 0) / axis.scale)


def sampled(kernel: str, axis: Resizing, scale: Array, shift: Array, antialias: bool) -> Filter:
    """The filter of `ScaleAndTranslate`."""
    if kernel not in _KERNELS:
        xp.refuse(f"there is no kernel '{kernel}'")
    radius, profile = _KERNELS[kernel]
    step = 1 / scale
    stretch = xp.maximum(step, 1) if antialias else xp.constant(1.0)
    at = rounded((xp.arange(axis.new, np.float32) + 0.5) * step) - rounded(step * shift)
    reach = rounded(stretch * radius)
    taps = to_index(2 * xp.ceil(reach), axis.old).as_size() + 1
    starts = to_index(xp.ceil(at - reach - 0.5), axis.old)
    pixels, at = _run(starts.astype(np.float32), taps), _column(at)
    weights = profile(abs((pixels + 0.5 - at) * (1 / stretch)))
    is_used = (pixels < axis.old) & (at >= 0) & (at <= as_float(axis.old))
    return Filter(axis.old, starts, _normalized(xp.where(is_used, weights, 0)))


def _column(x: Array) -> Array:
    return xp.expand_dims(x, 1)


def _run(starts: Array, count: Size) -> Array:
    return _column(starts) + xp.arange(count, np.float32)


def _normalized(weights: Array) -> Array:
    total = xp.sum(weights, 1, keepdims=True)
    return xp.where(abs(total) >= 1000 * np.finfo(np.float32).tiny, weights / total, 0)


def _keys(x: Array, a: float = -0.5) -> Array:
    near, far = ((a + 2) * x - (a + 3)) * x * x + 1, (((x - 5) * x + 8) * x - 4) * a
    return xp.where(x < 1, near, xp.where(x < 2, far, 0))


def _mitchell(x: Array) -> Array:
    near, far = (21 * x - 36) * x * x + 16, ((36 - 7 * x) * x - 60) * x + 32
    return xp.where(x < 1, near, xp.where(x < 2, far, 0)) / 18


def _lanczos(radius: int, x: Array) -> Array:
    angle = x * np.pi
    wave = xp.sin(angle) * xp.sin(angle / radius) * radius / (angle * angle)
    return xp.where(x > radius, 0, xp.where(x <= 1e-3, 1, wave))


_KERNELS: dict[str, tuple[float, Callable[[Array], Array]]] = {
    **{f"lanczos{n}": (n, functools.partial(_lanczos, n)) for n in (1, 3, 5)},
    "gaussian": (1.5, lambda x: xp.where(x < 1.5, xp.exp(x * x * -2), 0)),
    "box": (1, lambda x: xp.where(x < 0.5, 1.0, xp.where(x == 0.5, 0.5, 0.0))),
    "triangle": (1, lambda x: xp.maximum(1 - x, 0)),
    "keyscubic": (2, _keys),
    "mitchellcubic": (2, _mitchell),
}
