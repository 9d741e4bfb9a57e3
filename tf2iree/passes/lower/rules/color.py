"""Colour spaces and adjustments."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes, sizes
from tf2iree.arrays.casts import widen
from tf2iree.passes.lower.registry import rule


@rule("RGBToHSV")
def rgb_to_hsv(images: Array) -> Array:
    return _per_pixel(images, _to_hsv)


@rule("HSVToRGB")
def hsv_to_rgb(images: Array) -> Array:
    return _per_pixel(images, _to_rgb)


@rule("AdjustHue")
def adjust_hue(images: Array, delta: Array) -> Array:
    def turn(*rgb: Array) -> list[Array]:
        low, high = _extremes(*rgb)
        hue = _to_hsv(*rgb)[0] + shift
        return [low + (high - low) * pure for pure in _pure(hue - xp.floor(hue))]

    shift = delta.reshape().astype(dtypes.widened(images.dtype))
    return _per_pixel(images, turn)


@rule("AdjustSaturation")
def adjust_saturation(images: Array, scale: Array) -> Array:
    def saturate(*rgb: Array) -> list[Array]:
        hue, saturation, value = _to_hsv(*rgb)
        return _to_rgb(hue, xp.clip(saturation * factor, 0, 1), value)

    factor = scale.reshape().astype(dtypes.widened(images.dtype))
    return _per_pixel(images, saturate)


@rule("AdjustContrastv2")
def adjust_contrast(images: Array, factor: Array) -> Array:
    wide = widen(images)
    mean = xp.mean(wide, [-3, -2], keepdims=True)
    return ((wide - mean) * factor.reshape() + mean).astype(images.dtype)


def _per_pixel(images: Array, convert: Callable[..., Sequence[Array]]) -> Array:
    """One dispatch, with no copies to take the channels apart and join them."""
    xp.same_shape(images.shape[-1:], [3], message="an image must have 3 channels")
    pixels = images.reshape(sizes.product(images.shape[:-1]), 3)

    def element(n: Array, channel: Array) -> Array:
        a, b, c = convert(*(widen(pixels[n, k]) for k in range(3)))
        return xp.where(channel == 0, a, xp.where(channel == 1, b, c)).astype(pixels.dtype)

    return xp.tabulate(pixels.shape, element).reshape(*images.shape[:-1], 3)


def _extremes(r: Array, g: Array, b: Array) -> tuple[Array, Array]:
    return xp.minimum(xp.minimum(r, g), b), xp.maximum(xp.maximum(r, g), b)


def _to_hsv(r: Array, g: Array, b: Array) -> list[Array]:
    low, value = _extremes(r, g, b)
    span = value - low
    unit = 1 / span * (1 / 6)
    otherwise = xp.where(g == value, unit * (b - r) + 2 / 6, unit * (r - g) + 4 / 6)
    hue = xp.where(span > 0, xp.where(r == value, unit * (g - b), otherwise), 0)
    return [xp.where(hue < 0, hue + 1, hue), xp.where(value > 0, span / value, 0), value]


def _to_rgb(hue: Array, saturation: Array, value: Array) -> list[Array]:
    return [(1 - saturation + saturation * pure) * value for pure in _pure(hue)]


def _pure(hue: Array) -> list[Array]:
    """The brightest and most saturated colour of a hue."""
    sixths = hue * 6
    ramps = abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)
    return [xp.clip(ramp, 0, 1) for ramp in ramps]
