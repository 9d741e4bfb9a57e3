"""The pixels of the image files among packed strings, which follow those strings in one vector.

After the pixels comes an `Entry` for each image, by ascending `start`, and then the number of
entries. All are little-endian `int32`s.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

_Number = TypeVar("_Number")


class Codec(IntEnum):
    JPEG = 0
    PNG = 1
    GIF = 2
    BMP = 3
    DEEP_PNG = 4
    """Of 16 bits. The pixels are the upper 8."""


class Entry(NamedTuple, Generic[_Number]):
    start: _Number
    """Where the file's bytes are in the vector."""
    length: _Number
    codec: _Number
    is_base64: _Number
    """1 if the string is the file in web-safe base64, and else 0."""
    channels: _Number
    """Those of the file. The pixels always have red, green, blue and alpha."""
    frames: _Number
    height: _Number
    width: _Number
    pixels: _Number
    """Where they are in the vector."""


MOST_PIXELS = 2**26
