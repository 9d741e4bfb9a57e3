"""The cache's folder: files named by their keys, of which the least recently used go first."""

from __future__ import annotations

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs

from tf2iree.support.files import write_atomically

VARIABLE = "TF2IREE_CACHE"
MOST_BYTES = 2**28
_DIGEST_SIZE = hashlib.sha256().digest_size


class Store:
    """A folder that cannot be read or written acts as an empty one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @classmethod
    def of_user(cls) -> Store | None:
        """The one that the environment chooses, unless that turns the cache off."""
        chosen = os.environ.get(VARIABLE) or platformdirs.user_cache_dir("tf2iree")
        return None if chosen == "off" else cls(Path(chosen, "code"))

    def read(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        digest, entry = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        return entry if digest == _digest(key, entry) else None

    def write(self, key: str, entry: bytes) -> None:
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._path(key), _digest(key, entry) + entry)
            self._evict()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.entry"

    def _evict(self) -> None:
        """What a killed writer left behind ages, and goes, like any entry."""
        paths = [*self._folder.glob("*.entry"), *self._folder.glob(".*.partial")]
        files = [(path.stat(), path) for path in paths]
        total = 0
        for status, path in sorted(files, key=lambda each: -each[0].st_mtime_ns):
            total += status.st_size
            if total > MOST_BYTES:
                path.unlink(missing_ok=True)


def _digest(key: str, entry: bytes) -> bytes:
    return hashlib.sha256(key.encode() + entry).digest()
