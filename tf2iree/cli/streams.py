"""The files that commands read and write, where `-` is the standard stream."""

from __future__ import annotations

import sys
from pathlib import Path

from tf2iree.errors import FileError
from tf2iree.support.files import open_to_read, write_atomically

STANDARD_STREAM = Path("-")


def check_output(path: Path, *, source: Path | None = None) -> None:
    """Finds a wrong path before the long work, and keeps the result from replacing its source."""
    if path.is_dir():
        raise FileError(f"cannot write '{path}': it is a folder")
    if not path.parent.is_dir():
        raise FileError(f"cannot write '{path}': there is no folder '{path.parent}'")
    if source and path.resolve() in (source.resolve(), source.resolve() / "saved_model.pb"):
        raise FileError(f"cannot write '{path}': that would overwrite the model itself")


def check_output_file(path: Path, *, source: Path) -> None:
    """Checks a path that must be a file, since the command prints something else."""
    if path == STANDARD_STREAM:
        raise FileError("this file cannot go to standard output; give its name in place of '-'")
    check_output(path, source=source)


def check_output_folder(path: Path, *, source: Path) -> None:
    if path == STANDARD_STREAM or (path.exists() and not path.is_dir()):
        raise FileError(f"cannot write '{path}': a library needs a folder")
    if not path.parent.is_dir():
        raise FileError(f"cannot write '{path}': there is no folder '{path.parent}'")
    if path.resolve() == source.resolve():
        raise FileError(f"cannot write '{path}': that is the model itself")


def read_input(path: Path) -> bytes:
    if path == STANDARD_STREAM:
        return sys.stdin.buffer.read()
    with open_to_read(path) as file:
        return file.read()


def write_output(path: Path, data: bytes) -> None:
    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    else:
        write_atomically(path, data)
