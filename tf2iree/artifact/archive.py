"""An artifact as the ZIP file that it also is, read in place."""

from __future__ import annotations

import lzma
import mmap
import struct
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

ZIP_FAILURES = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
"""What `zipfile` raises on damaged input."""

_FIRST_MEMBER = b"module.fb"
_LOCAL_HEADER = struct.Struct("<26xHH")
"""It ends with the lengths of the name and of the extra fields, which follow it."""

HEAD_SIZE = _LOCAL_HEADER.size + len(_FIRST_MEMBER)


class Contents(NamedTuple):
    """What an artifact's bytes are."""

    weights: int
    """With the variables' first values, and any other constant tensors."""
    kernels: int
    program: int
    """The host's code, which launches the kernels, and all the rest."""

    @classmethod
    def of(cls, members: Mapping[str, memoryview], size: int) -> Contents:
        sizes = {name: len(data) for name, data in members.items() if name != "module.fb"}
        weights = sum(
            n
            for name, n in sizes.items()
            if name.endswith((".irpa", "const.bin")) or "const" in name
        )
        return cls(weights, sum(sizes.values()) - weights, size - sum(sizes.values()))


def is_artifact(head: bytes | mmap.mmap) -> bool:
    """Whether a file starts as IREE's ZIP files do, and not as those of Keras or NumPy."""
    return head[:2] == b"PK" and head[_LOCAL_HEADER.size : HEAD_SIZE] == _FIRST_MEMBER


def read_members(data: mmap.mmap) -> dict[str, memoryview]:
    """The members, with their checksums verified.

    `zipfile` would copy each one to check it, and the heap would keep that memory.
    """
    members = {}
    for entry in zipfile.ZipFile(cast(Any, data)).infolist():
        lengths = _LOCAL_HEADER.unpack_from(data, entry.header_offset)
        start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
        members[entry.filename] = member = memoryview(data)[start : start + entry.file_size]
        if zlib.crc32(member) != entry.CRC:
            raise zipfile.BadZipFile(f"the checksum of {entry.filename!r} is wrong")
    return members
