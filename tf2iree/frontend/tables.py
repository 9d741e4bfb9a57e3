"""Reads the sorted tables, in LevelDB's format, that hold a checkpoint's index.

Damage raises `ValueError` or `LookupError`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import google_crc32c
import numpy as np

_FOOTER_BYTES = 48
_MAGIC = 0xDB4775248B80FB57
_PLAIN, _SNAPPY = 0, 1
_MOST_EXPANSION = 32
"""Of a block that Snappy has compressed. Its format allows about 22."""
_LONGEST_KEY = 2**16


def read_table(file: memoryview) -> dict[bytes, memoryview]:
    footer = file[-_FOOTER_BYTES:]
    if int.from_bytes(footer[-8:], "little") != _MAGIC:
        raise ValueError("the index does not end as a table does")
    (*_, start, size), _ = varints(footer, 0, 4)
    entries: dict[bytes, memoryview] = {}
    end = 0
    for _, handle in _block(file, start, size):
        (first, length), _ = varints(handle, 0, 2)
        if first < end:
            raise ValueError("the index's blocks overlap")
        entries.update(_block(file, first, length))
        end = first + length
    return entries


def varints(data: memoryview, at: int, count: int) -> tuple[list[int], int]:
    """Gives some numbers, and where they end."""
    numbers = []
    for _ in range(count):
        number = 0
        for shift in range(0, 70, 7):
            number, at = number | (data[at] & 127) << shift, at + 1
            if data[at - 1] < 128:
                break
        numbers.append(number)
    return numbers, at


def check_sum(stored: int, *parts: Any) -> None:
    """The file has the CRC-32C rotated and offset, so that it is none of a text that holds one."""
    crc = 0
    for part in parts:
        crc = google_crc32c.extend(crc, np.frombuffer(part, np.uint8))
    if ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32 != stored:
        raise ValueError("a checksum does not match")


def _block(file: memoryview, start: int, size: int) -> Iterator[tuple[bytes, memoryview]]:
    """Each key shares a prefix with the one before. The block ends in a list of restarts."""
    data, kind = file[start : start + size], file[start + size]
    check_sum(int.from_bytes(file[start + size + 1 :][:4], "little"), data, bytes([kind]))
    if kind != _PLAIN:
        data = _decompressed(data, kind)
    key, at, end = b"", 0, len(data) - 4 * (int.from_bytes(data[-4:], "little") + 1)
    while at < end:
        (shared, own, length), at = varints(data, at, 3)
        key, at = key[:shared] + data[at : at + own], at + own + length
        if at > end or len(key) > _LONGEST_KEY:
            raise ValueError("an entry of the index is too long")
        yield key, data[at - length : at]


def _decompressed(data: memoryview, kind: int) -> memoryview:
    import cramjam  # Only a few early releases of TensorFlow compressed their tables.

    if kind != _SNAPPY or varints(data, 0, 1)[0][0] > _MOST_EXPANSION * len(data):
        raise ValueError("the index is compressed in an unknown way")
    try:
        return memoryview(bytes(cramjam.snappy.decompress_raw(data)))
    except cramjam.DecompressionError as error:
        raise ValueError(error) from None
