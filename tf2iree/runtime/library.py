"""The folder of a C library as a program, checked for damage."""

from __future__ import annotations

import ctypes
import hashlib
import mmap
import tempfile
import zlib
from pathlib import Path

from tf2iree.artifact.archive import Contents
from tf2iree.artifact.folder import MANIFEST, Manifest
from tf2iree.errors import FileError, InvalidValueError
from tf2iree.runtime.devices import cpu_threads
from tf2iree.runtime.library_instance import LibraryInstance
from tf2iree.runtime.processor import check_processor, this_system
from tf2iree.runtime.program import Instance, Program
from tf2iree.support.files import map_to_read, open_to_read

_opened: dict[bytes, ctypes.CDLL] = {}
"""By the digest of their code. None is ever closed, since a helper thread may still be in it."""


class Library(Program):
    def __init__(self, folder: Path) -> None:
        self.label = f"'{folder}'"
        with open_to_read(folder / MANIFEST) as file:
            self._manifest = manifest = Manifest.from_json(
                file.read().decode("utf-8-sig", "replace")
            )
        self._read_reflection(manifest.reflection)
        self._code, self._weights = (
            self._map(folder, n) for n in (manifest.code, manifest.weights)
        )
        self.contents = Contents(len(self._weights), len(self._code), 0)

    def start(self, kind: str, index: int, threads: int | None) -> Instance:
        manifest = self._manifest
        if manifest.system == "wasm":
            raise InvalidValueError(
                f"{self.label} is WebAssembly; import its model.mjs in JavaScript"
            )
        if manifest.system != this_system():
            raise InvalidValueError(
                f"{self.label} is for {manifest.system}, not {this_system()}; compile it again"
            )
        if self.target:
            check_processor(self.target)
        symbols = [manifest.names[each.symbol] for each in self.exports]
        return LibraryInstance.create(
            self, self._open(), manifest.prefix, symbols, self._weights, cpu_threads(index, threads)
        )

    def _map(self, folder: Path, name: str) -> mmap.mmap:
        data = map_to_read(path := folder / Path(name).name)
        if zlib.crc32(data) != self._manifest.checksums[name]:
            raise InvalidValueError(f"'{path}' is cut short or damaged; copy or compile it again")
        return data

    def _open(self) -> ctypes.CDLL:
        """Opens a copy, since the system would give its old code for a path that it has seen."""
        if (digest := hashlib.sha256(self._code).digest()) not in _opened:
            try:
                with tempfile.TemporaryDirectory(
                    prefix="tf2iree-", ignore_cleanup_errors=True
                ) as at:
                    (copy := Path(at, Path(self._manifest.code).name)).write_bytes(self._code)
                    _opened[digest] = ctypes.CDLL(str(copy))
            except OSError as error:
                raise FileError(
                    f"cannot open {self.label}: {error}; set TMPDIR to a folder that allows code"
                ) from None
        return _opened[digest]
