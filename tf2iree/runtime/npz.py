"""NumPy's `.npz` files, with any names and with no trust in what a header says."""

from __future__ import annotations

import functools
import io
import math
import os
import re
import tokenize
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from tf2iree.artifact.archive import ZIP_FAILURES
from tf2iree.artifact.description import TensorType
from tf2iree.errors import Error, InvalidValueError
from tf2iree.support.files import open_to_read, write_atomically

_FAILURES = (*ZIP_FAILURES, MemoryError, SyntaxError, TypeError, tokenize.TokenError)
_UNSAFE = re.compile(r"[%\\\x00-\x1f]|\A/|\.(?=\./|\.\Z)")


def key_of(name: str) -> str:
    """The name, with `%XX` for each character that could lead an `unzip` out of its folder."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name)


def stored_dtype(dtype: str) -> str:
    """Gives the dtype in which an array is written.

    NumPy's files have no `bfloat16`. A `float32` holds each of its values exactly. Strings are
    packed, since NumPy's own lose a NUL at their end.
    """
    return {"bfloat16": "float32", "string": "uint8"}.get(dtype, dtype)


def write_npz(path: str | os.PathLike[str], arrays: Mapping[str, NDArray[Any]]) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{key_of(name)}.npy", "w", force_zip64=True) as member:
                _write_array(member, array)
    write_atomically(path, buffer.getbuffer())


def write_npy(path: str | os.PathLike[str], array: NDArray[Any]) -> None:
    buffer = io.BytesIO()
    _write_array(buffer, array)
    write_atomically(path, buffer.getbuffer())


def _write_array(file: IO[bytes], array: NDArray[Any]) -> None:
    npy.write_array(file, array.astype(np.float32) if array.dtype.name == "bfloat16" else array)


class Member:
    """One array of an open file. Its type is known before any memory is spent on it."""

    def __init__(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> None:
        self._open = functools.partial(archive.open, entry)
        with self._open() as file:
            self.type = _read_header(file, entry.file_size)

    def read(self) -> NDArray[Any]:
        with self._open() as file:
            return npy.read_array(file)


@contextmanager
def open_npz(path: str | os.PathLike[str]) -> Iterator[dict[str, Member]]:
    with _reading(path, ".npz") as file, zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        yield {entry.filename.removesuffix(".npy"): Member(archive, entry) for entry in entries}


def read_npy(path: str | os.PathLike[str]) -> NDArray[Any]:
    with _reading(path, ".npy") as file:
        _read_header(file, os.fstat(file.fileno()).st_size)
        file.seek(0)
        return npy.read_array(file)


def _read_header(file: IO[bytes], size: int) -> TensorType:
    is_first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    if dtype.hasobject:
        raise ValueError("it holds Python objects, not numbers")
    if file.tell() + math.prod(shape) * dtype.itemsize != size:
        raise ValueError("an array's size is not the one in its header")
    return TensorType(dtype.name, shape)


@contextmanager
def _reading(path: str | os.PathLike[str], suffix: str) -> Iterator[IO[bytes]]:
    with open_to_read(path) as file:
        try:
            yield file
        except Error:
            raise
        except _FAILURES as error:
            raise InvalidValueError(f"'{path}' is damaged, or no {suffix} file: {error}") from None
