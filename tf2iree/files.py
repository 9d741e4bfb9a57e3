"""Writing files so that a kill or a full disk leaves the old one whole."""

from __future__ import annotations

import os
import secrets
import shutil
from pathlib import Path

from tf2iree.errors import FileError


def write_atomically(path: str | os.PathLike[str], data: bytes | memoryview) -> None:
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # A pipe or a device must stay what it is.
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise FileError(f"cannot write '{target}': {error.strerror}") from None


def _replace(target: Path, data: bytes | memoryview) -> None:
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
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
