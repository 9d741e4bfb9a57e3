"""Opens files with clear errors, and writes them so that a fault leaves the old one whole."""

from __future__ import annotations

import mmap
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from tf2iree.errors import FileError, InvalidTypeError


def open_to_read(path: str | os.PathLike[str]) -> BinaryIO:
    source = as_path(path)
    try:
        return source.open("rb")
    except OSError as error:
        raise FileError(f"cannot read '{source}': {error.strerror}") from None


def map_to_read(path: str | os.PathLike[str]) -> mmap.mmap:
    with open_to_read(path) as file:
        try:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError) as error:
            raise FileError(f"cannot read '{path!s}': {error}") from None


def write_atomically(path: str | os.PathLike[str], data: bytes | memoryview) -> None:
    target = as_path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # A pipe or a device must stay what it is.
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise FileError(f"cannot write '{target}': {error.strerror}") from None


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes files into a folder. None of them replaces an old one until all are whole."""
    is_new = not folder.exists()
    try:
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as partial:
            for name, data in files.items():
                _replace(Path(partial, name), data)
            for name in files:
                Path(partial, name).replace(folder / name)
    except OSError as error:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise FileError(f"cannot write '{folder}': {error.strerror}") from None


def _replace(target: Path, data: bytes | memoryview) -> None:
    partial = target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidTypeError(f"a file is given by its path, not as {type(path).__name__}")
    return Path(path)
