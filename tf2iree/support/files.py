"""Opens files with clear errors, and writes them so that a fault leaves the old one whole."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import BinaryIO

from tf2iree.errors import FileError, InvalidTypeError


def open_to_read(path: str | os.PathLike[str]) -> BinaryIO:
    source = _as_path(path)
    try:
        return source.open("rb")
    except OSError as error:
        raise FileError(f"cannot read '{source}': {error.strerror}") from None


def write_atomically(path: str | os.PathLike[str], data: bytes | memoryview) -> None:
    target = _as_path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # A pipe or a device must stay what it is.
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise FileError(f"cannot write '{target}': {error.strerror}") from None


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


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidTypeError(f"a file is given by its path, not as {type(path).__name__}")
    return Path(path)
