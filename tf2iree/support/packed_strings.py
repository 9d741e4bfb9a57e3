"""A tensor of strings as one vector of bytes, which is how artifacts take, hold and give it.

Little-endian `int32`s give the rank, each size, and where each string ends. The text follows.
"""

from __future__ import annotations

import itertools
import math
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError

MOST_BYTES = 2**31 - 1
WORD = np.dtype("<i4")
MALFORMED = "a tensor of strings is not in its packed form"
TOO_LARGE = "a tensor of strings is larger than the limit of 2 GiB"


class Parts(NamedTuple):
    shape: tuple[int, ...]
    offsets: NDArray[Any]
    """Where each string starts in `text`, and then where the last one ends."""
    text: NDArray[np.uint8]


def pack(strings: NDArray[Any]) -> NDArray[np.uint8]:
    """Packs an object array of `bytes`."""
    items = strings.ravel().tolist()
    words = [strings.ndim, *strings.shape, *itertools.accumulate(map(len, items))]
    if WORD.itemsize * len(words) + words[-1] > MOST_BYTES:
        raise InvalidValueError(TOO_LARGE)
    return np.frombuffer(b"".join([struct.pack(f"<{len(words)}i", *words), *items]), np.uint8)


def split(packed: NDArray[np.uint8]) -> Parts:
    words = packed[: packed.size - packed.size % WORD.itemsize].view(WORD)
    if not words.size or not 0 <= words[0] < words.size:
        raise InvalidValueError(MALFORMED)
    shape = tuple(words[1 : 1 + words[0]].tolist())
    first, last = 1 + len(shape), 1 + len(shape) + math.prod(shape)
    offsets, text = np.append(0, words[first:last]), packed[WORD.itemsize * last :]
    is_ordered = min(shape, default=0) >= 0 and (offsets[:-1] <= offsets[1:]).all()
    if not is_ordered or last > words.size or offsets[-1] != text.size:
        raise InvalidValueError(MALFORMED)
    return Parts(shape, offsets, text)


def unpack(packed: NDArray[np.uint8]) -> NDArray[Any]:
    shape, offsets, text = split(packed)
    data = text.tobytes()
    items = [data[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]
    return np.array(items, object).reshape(shape)
