"""Unpacks a model that was published as a zip or tar archive."""

from __future__ import annotations

import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tf2iree.errors import Error, FileError, InvalidValueError
from tf2iree.frontend import file_kinds

_MOST_BYTES = 16 * 2**30
_MOST_EXPANSION = 100
_BYTES_ALWAYS_ALLOWED = 256 * 2**20
"""A small model with weights of zero can shrink by more than `_MOST_EXPANSION`."""
_MOST_ENTRIES = 10_000

_ZIP = b"PK\x03\x04"
_TAR_NAME = re.compile(r".*\.(tar|tar\.(gz|bz2|xz)|tgz|tbz2|txz)", re.IGNORECASE)
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError),
)

Entry = tuple[str, int, IO[bytes] | None]
"""A name, a size, and the contents of what is no folder."""


def is_archive(path: Path) -> bool:
    """Whether a file is an archive, whole or not, that may have a TensorFlow model in it."""
    if not path.is_file() or file_kinds.kind_by_name(path):
        return False
    head = file_kinds.head(path)
    if head.startswith(_ZIP):
        return not file_kinds.kind_by_contents(head)
    is_compressed = head.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ"))
    return head[257:262] == b"ustar" or (is_compressed and _is_compressed_tar(path))


def _is_compressed_tar(path: Path) -> bool:
    try:
        return bool(_TAR_NAME.fullmatch(path.name)) or tarfile.is_tarfile(path)
    except _DAMAGE:
        return False


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A temporary folder with the archive's files. Links and paths that lead out are refused."""
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        try:
            _unpack(path, Path(folder))
        except Error as error:
            raise InvalidValueError(f"'{path}' {error}; unpack the model yourself") from error
        except RuntimeError as error:  # A password, or an unknown method of compression.
            raise InvalidValueError(f"'{path}' cannot be unpacked: {error}") from error
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno:
                raise FileError(f"'{path}' cannot be unpacked to {folder}: {error}") from error
            raise InvalidValueError(
                f"'{path}' is an archive that is cut short or damaged; copy or download it again"
            ) from error
        yield Path(folder)


def _unpack(path: Path, folder: Path) -> None:
    limit = min(max(path.stat().st_size * _MOST_EXPANSION, _BYTES_ALWAYS_ALLOWED), _MOST_BYTES)
    entries = _zip_entries if file_kinds.head(path).startswith(_ZIP) else _tar_entries
    total = 0
    for count, (name, size, contents) in enumerate(entries(path), 1):
        total += size  # Neither reader gives more bytes than an entry declares.
        if total > limit:
            raise InvalidValueError(f"unpacks to more than its limit of {limit // 2**20} MiB")
        if count > _MOST_ENTRIES:
            raise InvalidValueError(f"has more than the limit of {_MOST_ENTRIES} entries")
        inner = PurePosixPath(name.replace("\\", "/"))
        if inner.is_absolute() or ".." in inner.parts or re.match(r"\w:", name):
            raise InvalidValueError(f"has the entry {name!r}, which leads out of its folder")
        is_from_finder = "__MACOSX" in inner.parts or inner.name.startswith("._")
        if contents and not is_from_finder:
            (folder / inner).parent.mkdir(parents=True, exist_ok=True)
            with (folder / inner).open("wb") as file:
                shutil.copyfileobj(contents, file)


def _zip_entries(path: Path) -> Iterator[Entry]:
    """A link in a zip is a small file to this reader, so it leads nowhere."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            is_folder = member.filename.endswith(("/", "\\"))
            with archive.open(member) as contents:
                yield member.filename, member.file_size, None if is_folder else contents


def _tar_entries(path: Path) -> Iterator[Entry]:
    with tarfile.open(path) as archive:
        for member in archive:
            if not (member.isfile() or member.isdir()):
                raise InvalidValueError(f"has the entry {member.name!r}, a link or a device")
            yield member.name, member.size, archive.extractfile(member)
