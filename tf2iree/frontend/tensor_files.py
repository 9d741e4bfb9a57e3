"""Reads the tensors of a checkpoint: TensorFlow's bundles, and the single files before them.

Damage raises `ValueError`, `LookupError`, `OSError` or protobuf's `DecodeError`.
"""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.frontend import protos, schema
from tf2iree.frontend.tables import check_sum, read_table, varints
from tf2iree.support.dtypes import dtype_named

_BIG_ENDIAN = 1


def open_tensors(prefix: Path) -> TensorFiles:
    is_old = prefix.is_file() and not Path(f"{prefix}.index").exists()
    return _SliceFile(prefix) if is_old else _Bundle(prefix)


class TensorFiles(ABC):
    @abstractmethod
    def read(self, name: str) -> NDArray[Any]:
        """Gives a whole tensor, even if it is stored in slices."""


class _Bundle(TensorFiles):
    """An index, and shards with the tensors' bytes."""

    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix
        self._index = read_table(memoryview(Path(f"{prefix}.index").read_bytes()))
        self._header = schema.message("BundleHeaderProto").FromString(self._index[b""])

    def read(self, name: str) -> NDArray[Any]:
        entry = self._entry(name.encode())
        if not entry.slices:
            return self._tensor(entry)
        return _joined(name, entry, entry.slices, lambda key, _: self._tensor(self._entry(key)))

    def _entry(self, key: bytes) -> Any:
        if key not in self._index:
            raise LookupError(f"there is no tensor {key.decode(errors='replace')!r}")
        return schema.message("BundleEntryProto").FromString(self._index[key])

    def _tensor(self, entry: Any) -> NDArray[Any]:
        shard = Path(f"{self._prefix}.data-{entry.shard_id:05}-of-{self._header.num_shards:05}")
        if not 0 <= entry.offset <= entry.offset + entry.size <= shard.stat().st_size:
            raise ValueError(f"'{shard.name}' is too short")
        data, shape = np.fromfile(shard, np.uint8, entry.size, offset=entry.offset), _shape(entry)
        if (dtype := dtype_named(protos.dtype_name(entry.dtype))).hasobject:
            return _strings(data.data, math.prod(shape), entry.crc32c).reshape(shape)
        check_sum(entry.crc32c, data)
        values = data.view(dtype).reshape(shape)
        return values.byteswap() if self._header.endianness == _BIG_ENDIAN else values


class _SliceFile(TensorFiles):
    """One table, with the list of tensors first, and then each slice as a `TensorProto`."""

    def __init__(self, path: Path) -> None:
        self._table = read_table(memoryview(path.read_bytes()))
        self._tensors = {each.name: each for each in self._message(b"").meta.tensor}

    def read(self, name: str) -> NDArray[Any]:
        def read_slice(key: bytes, shape: Sequence[int]) -> NDArray[Any]:
            values = protos.listed_values(self._message(key).data.data, tensor.type)
            return values.reshape(shape)

        tensor = self._tensors[name]
        return _joined(name, tensor, tensor.slice, read_slice)

    def _message(self, key: bytes) -> Any:
        return schema.message("SavedTensorSlices").FromString(self._table[key])


def _shape(entry: Any) -> list[int]:
    if min(shape := [axis.size for axis in entry.shape.dim], default=0) < 0:
        raise ValueError("a size is negative")
    return shape


def _strings(data: memoryview, count: int, checksum: int) -> NDArray[Any]:
    """Their lengths come first, then a checksum of those, and then the text."""
    lengths, at = varints(data, 0, count)
    ends = list(itertools.accumulate(lengths, initial=at + 4))
    if ends[-1] != len(data):
        raise ValueError("the lengths of some strings do not add up")
    check_sum(checksum, np.array(lengths, "<u4"), data[at:])
    text = data.tobytes()
    return np.array([text[start:stop] for start, stop in itertools.pairwise(ends)], object)


def _joined(
    name: str,
    whole: Any,
    slices: Sequence[Any],
    read_slice: Callable[[bytes, Sequence[int]], NDArray[Any]],
) -> NDArray[Any]:
    """All slices are read first, so that no more is allocated than the files hold."""
    shape, parts = _shape(whole), {}
    for each in slices:
        extents = [(x.start, x.length if x.HasField("length") else -1) for x in each.extent]
        spans = [(0, n) if x[1] < 0 else x for x, n in zip(extents, shape, strict=True)]
        if (key := _slice_key(name, extents)) not in parts:
            parts[key] = spans, read_slice(key, [length for _, length in spans])
    if not parts or sum(part.size for _, part in parts.values()) < math.prod(shape):
        raise ValueError(f"some slices of {name!r} are missing")
    result = np.empty(shape, next(iter(parts.values()))[1].dtype)
    is_written = np.zeros(shape, bool)
    for spans, part in parts.values():
        place: tuple[Any, ...] = (*(slice(start, start + length) for start, length in spans), ...)
        result[place], is_written[place] = part.reshape(result[place].shape), True
    if not is_written.all():
        raise ValueError(f"some slices of {name!r} are missing")
    return result


def _slice_key(name: str, extents: Sequence[tuple[int, int]]) -> bytes:
    """In TensorFlow's "ordered code": 0, the name, the rank, and each start and length."""
    rank = bytes([1, len(extents)]) if extents else b"\0"
    numbers = b"".join(_signed_code(number) for extent in extents for number in extent)
    return b"\0" + name.encode().replace(b"\0", b"\0\xff") + b"\0\1" + rank + numbers


def _signed_code(number: int) -> bytes:
    """Two's complement, whose first bits are inverted: as many as it has bytes."""
    count = max(number, ~number).bit_length() // 7 + 1
    return (number % 256**count ^ (2**count - 1) << 7 * count).to_bytes(count)
