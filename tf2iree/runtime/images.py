"""Decodes the image files in an argument with Pillow, ahead of the compiled function."""

from __future__ import annotations

import base64
import io
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.support import packed_strings
from tf2iree.support.packed_images import MOST_PIXELS, Codec, Entry

_MAGIC = {b"\xff\xd8\xff": Codec.JPEG, b"\x89PNG": Codec.PNG, b"GIF8": Codec.GIF, b"BM": Codec.BMP}
_BASE64_MAGIC = (b"_9j_", b"iVBOR", b"R0lGO", b"Qk")
_PATH_IN_EXAMPLE = (1, 1, 2, 1, 1)
"""The fields that lead from an `Example` to a value of a `BytesList`."""
_PNG_DEPTH, _PNG_COLOUR_TYPE, _BMP_DEPTH = 24, 25, 28
"""Places in a file's header."""
_PNG_CHANNELS = {0: 1, 2: 3, 4: 2, 6: 4}


def with_pixels(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Appends the pixels of each string that is an image, and of each image in a `tf.Example`.

    What cannot be decoded is left out. The call then fails if it comes to need that image.
    """
    _, offsets, text = packed_strings.split(packed)
    data, parts, entries = packed.tobytes(), [packed], list[int]()
    end = packed.size
    for first, last in itertools.pairwise((offsets + packed.size - text.size).tolist()):
        is_file = data.startswith((*_MAGIC, *_BASE64_MAGIC), first, last)
        for start, stop in (
            [(first, last)] if is_file else _fields(data, first, last, _PATH_IN_EXAMPLE)
        ):
            is_base64 = data.startswith(_BASE64_MAGIC, start, stop)
            if decoded := _decode(data[start:stop], is_base64=is_base64):
                codec, channels, pixels = decoded
                frames, height, width, _ = pixels.shape
                entries += Entry(
                    start, stop - start, codec, is_base64, channels, frames, height, width, end
                )
                parts.append(pixels.ravel())
                if (end := end + pixels.size) > packed_strings.MOST_BYTES:
                    raise InvalidValueError("the images of one argument take more than 2 GiB")
    directory = np.array([*entries, len(parts) - 1], packed_strings.WORD)
    return np.concatenate([*parts, directory.view(np.uint8)])


def _decode(file: bytes, *, is_base64: bool) -> tuple[Codec, int, NDArray[np.uint8]] | None:
    if is_base64:
        try:
            file = base64.urlsafe_b64decode(file + b"==")
        except ValueError:
            return None
    codec = next((each for magic, each in _MAGIC.items() if file.startswith(magic)), None)
    if codec is None:
        return None
    try:
        from PIL import Image, ImageSequence
    except ImportError:
        raise InvalidValueError("decoding an image needs Pillow: pip install pillow") from None
    try:
        image = Image.open(io.BytesIO(file), formats=[codec.name])
        count = getattr(image, "n_frames", 1) if codec == Codec.GIF else 1
        channels = _channels(codec, image, file)
        if not channels or count * image.height * image.width > MOST_PIXELS:
            return None
        frames: list[NDArray[np.uint8]] = []
        for frame in itertools.islice(ImageSequence.Iterator(image), count):
            if len(frames) < count - 1 and getattr(frame, "disposal_method", 0) > 1:
                return None  # TensorFlow draws over the last frame, whatever the file says.
            frames.append(_pixels(codec, frame))
    except Exception:  # Pillow fails in many ways on a damaged file.
        return None
    pixels, depth = np.stack(frames), file[_PNG_DEPTH] if codec == Codec.PNG else 8
    if depth < 8 and "transparency" not in image.info:
        pixels[..., 3] = 2**depth - 1  # TensorFlow does not scale the alpha that it adds.
    return Codec.DEEP_PNG if depth == 16 else codec, channels, pixels


def _channels(codec: Codec, image: Any, file: bytes) -> int:
    """How many TensorFlow gives by default; 0 if it would read the file in another way."""
    if codec == Codec.PNG:
        return _PNG_CHANNELS.get(file[_PNG_COLOUR_TYPE], 3 + ("transparency" in image.info))
    if codec == Codec.BMP:
        return {("L", 8): 1, ("RGB", 24): 3}.get((image.mode, file[_BMP_DEPTH]), 0)
    return 1 if codec == Codec.JPEG and image.mode == "L" else 3


def _pixels(codec: Codec, image: Any) -> NDArray[np.uint8]:
    if image.mode.startswith("I"):  # Grey of 16 bits, which Pillow would clip.
        grey = (np.asarray(image) >> 8).astype(np.uint8)
        return np.stack([grey, grey, grey, np.full_like(grey, 255)], -1)
    pixels = np.asarray(image.convert("RGBA"))
    return pixels * (pixels[..., 3:] > 0) if codec == Codec.GIF else pixels


def _fields(data: bytes, at: int, stop: int, path: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """The ranges at the end of a path through nested messages, as far as they are well formed."""
    while at < stop and data[at] & 0x87 == 2:  # A tag of one byte, for a field with a length.
        field, length, at = data[at] >> 3, 0, at + 1
        for shift, byte in zip(range(0, 35, 7), data[at : min(at + 5, stop)], strict=False):
            length, at = length | (byte & 0x7F) << shift, at + 1
            if byte < 0x80:
                break
        start, at = at, min(at + length, stop)
        if field == path[0]:
            yield from _fields(data, start, at, path[1:]) if path[1:] else [(start, at)]
