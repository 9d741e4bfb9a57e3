"""Image files. The caller decodes them, and these rules pick up the pixels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.bisection import bisect
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings import packing
from tf2iree.passes.lower.strings.collector import (
    Collector,
)
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Text,
)
from tf2iree.support.packed_images import MOST_PIXELS, Codec, Entry
from tf2iree.support.packed_strings import WORD

_ENTRY_BYTES = WORD.itemsize * len(Entry._fields)
_NO_IMAGE = f"a string is no whole JPEG, PNG, GIF or BMP image of at most {MOST_PIXELS:,} pixels"
_GREY_WEIGHTS = (9797, 19234, 3737)
"""Those of libpng, times 2**15."""
_ALPHA = 3

Check = Callable[[Entry[Array]], Array]


@string_rule("DecodeJpeg", "DecodePng")
def decode_still(
    x: Strings,
    *,
    result_dtype: DType,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
) -> Array:
    if ratio != 1 or not fancy_upscaling:
        xp.refuse("`ratio` and `fancy_upscaling` must keep their defaults")
    check = (
        "an image is a BMP file or an animation",
        lambda each: (each.codec != int(Codec.BMP)) & (each.frames == 1),
    )
    return _decode(x, channels, result_dtype, *check, is_animated=False)


@string_rule("DecodeAndCropJpeg")
def decode_and_crop(
    x: Strings,
    window: Array,
    *,
    result_dtype: DType,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
) -> Array:
    image = decode_still(
        x,
        result_dtype=result_dtype,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
    )
    top, left, height, width = xp.with_shape(window, [4]).as_sizes()
    for start, length, whole in ((top, height, image.shape[0]), (left, width, image.shape[1])):
        xp.require(
            (start >= 0) & (length > 0) & (start + length <= whole),
            "the window is not within the image",
        )
    return xp.take_slice(image, [top, left, 0], [height, width, image.shape[2]])


@string_rule("ExtractJpegShape")
def jpeg_shape(x: Strings, *, result_dtype: DType) -> Array:
    check = ("an image is no JPEG file", lambda each: each.codec == int(Codec.JPEG))
    return xp.from_sizes(
        _decode(x, 0, np.dtype(np.uint8), *check, is_animated=False).shape, result_dtype
    )


@string_rule("DecodeBmp")
def decode_bmp(x: Strings, *, result_dtype: DType, channels: int = 0) -> Array:
    check = ("an image is no BMP file", lambda each: each.codec == int(Codec.BMP))
    return _decode(x, channels, result_dtype, *check, is_animated=False)


@string_rule("DecodeGif")
def decode_gif(x: Strings, *, result_dtype: DType) -> Array:
    check = ("an image is no GIF file", lambda each: each.codec == int(Codec.GIF))
    return _decode(x, 3, result_dtype, *check, is_animated=True)


@string_rule("DecodeImage")
def decode_any(
    x: Strings,
    *,
    result_dtype: DType,
    _expected_rank: int | None,
    channels: int = 0,
    expand_animations: bool = True,
) -> Array:
    is_animated = expand_animations and _expected_rank == 4

    def keeps_rank(image: Entry[Array]) -> Array:
        return ((image.codec == int(Codec.GIF)) == is_animated) | (not expand_animations)

    message = "a GIF and another image differ in rank; decode with expand_animations=False"
    return _decode(x, channels, result_dtype, message, keeps_rank, is_animated=is_animated)


def _decode(
    x: Strings, channels: int, dtype: DType, message: str, check: Check, *, is_animated: bool
) -> Array:
    is_base64 = False
    if isinstance(x.pool, packing.Base64Pool) and x is x.pool.decoded:
        x, is_base64 = x.pool.source, True
    if not isinstance(x.pool, packing.ArgumentPool):
        xp.refuse(
            "an image must be an argument, or a feature of a tf.Example that is one; "
            "or else cut the graph at the pixels with `inputs`"
        )
    x.pool.needs_pixels = True
    collector = Collector("find_image")
    found = Entry(*(collector.variable() for _ in Entry._fields))

    def find() -> None:
        entry = _find_entry(collector, x[()])
        collector.require(entry.is_base64 == int(is_base64), _NO_IMAGE)
        collector.require(check(entry), message)
        collector.require(
            _can_convert(entry, channels, dtype),
            "an image cannot be given with these channels and this dtype",
        )
        for variable, value in zip(found, entry, strict=True):
            variable.set(value)

    collector.run(find)
    frames = [found.frames.result] if is_animated else []
    shape = [*frames, found.height.result, found.width.result]
    count, depth = sizes.product(shape), channels or found.channels.result
    pixels = _convert(x.pool, found.pixels.result, count, depth).reshape(*shape, depth)
    if dtype == np.uint8:
        return pixels
    return pixels.astype(dtype) * (257 if dtype == np.uint16 else np.float32(1 / 255))


def _find_entry(collector: Collector, file: Text) -> Entry[Array]:
    """Whatever the argument holds, the call fails unless the pixels lie within it."""
    whole = Text.whole(file.pool)

    def word(at: Array) -> Array:
        return whole.little_endian(
            xp.clip(at, 0, whole.length - WORD.itemsize), WORD.itemsize
        ).astype(np.int64)

    end = whole.length - WORD.itemsize
    count = xp.minimum(word(end), end // _ENTRY_BYTES)
    first = end - count * _ENTRY_BYTES
    row = bisect(count, lambda n: word(first + n * _ENTRY_BYTES) < file.start)
    entry = Entry(
        *(word(first + row * _ENTRY_BYTES + WORD.itemsize * n) for n in range(len(Entry._fields)))
    )
    area = xp.constant(1)
    for size in (entry.frames, entry.height, entry.width):
        area = xp.minimum(area * size, MOST_PIXELS + 1)
    is_there = (row < count) & (entry.start == file.start) & (entry.length == file.length)
    fits = (
        (area > 0)
        & (area <= MOST_PIXELS)
        & (entry.pixels + 4 * area <= first)
        & (entry.channels <= 4)
    )
    collector.require(is_there & fits, _NO_IMAGE)
    return entry


def _can_convert(image: Entry[Array], channels: int, dtype: DType) -> Array:
    keeps_bits = (image.codec != int(Codec.DEEP_PNG)) | (dtype == np.uint8)
    is_png = (image.codec == int(Codec.PNG)) | (image.codec == int(Codec.DEEP_PNG))
    is_usual = (image.channels == channels) | (channels in (0, 3))
    return keeps_bits & (is_png | is_usual | ((image.codec == int(Codec.JPEG)) & (channels == 1)))


def _convert(pool: Array, start: Size, count: Size, channels: Size) -> Array:
    """Gives grey, grey and alpha, colour, or colour and alpha."""
    collector = Collector("convert_pixels")
    out = collector.column(np.uint8, count * channels)

    def add(n: Array) -> None:
        pixel = Text(pool, 4 * n + start, xp.constant(4))
        grey = sum(pixel[k] * weight for k, weight in enumerate(_GREY_WEIGHTS)) >> 15
        out.extend(
            channels,
            lambda k: xp.where(channels > 2, pixel[k], xp.where(k == 0, grey, pixel[_ALPHA])),
        )

    collector.run_each(count, add)
    return out.result
