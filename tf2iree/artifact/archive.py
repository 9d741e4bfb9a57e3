"""An artifact as the ZIP file that it also is, read in place."""

from __future__ import annotations

import lzma
import mmap
import struct
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple, cast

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
_DIRECTORY_ENTRY = struct.Struct("<28x3H12x")
"""Its three lengths are of what follows it."""
_CHECKSUM = struct.Struct("<I")
_CHECKSUM_IN_HEADER, _CHECKSUM_IN_DIRECTORY = 14, 16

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
        members[entry.filename] = member = _member(memoryview(data), entry)
        if zlib.crc32(member) != entry.CRC:
            raise zipfile.BadZipFile(f"the checksum of {entry.filename!r} is wrong")
    return members


def renew_checksums(file: BinaryIO, data: memoryview) -> None:
    """Makes the checksums fit members that were changed in place. `data` is the file's bytes."""
    members = zipfile.ZipFile(file)
    position = members.start_dir
    for entry in members.infolist():
        checksum = zlib.crc32(_member(data, entry))
        _CHECKSUM.pack_into(data, entry.header_offset + _CHECKSUM_IN_HEADER, checksum)
        _CHECKSUM.pack_into(data, position + _CHECKSUM_IN_DIRECTORY, checksum)
        position += _DIRECTORY_ENTRY.size + sum(_DIRECTORY_ENTRY.unpack_from(data, position))


def _member(data: memoryview, entry: zipfile.ZipInfo) -> memoryview:
    lengths = _LOCAL_HEADER.unpack_from(data, entry.header_offset)
    start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
    return data[start : start + entry.file_size]
