"""What `tf2iree.compile` gives for the targets `c` and `wasm`: the files of a folder."""

from __future__ import annotations

import os
import re
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tf2iree.artifact.folder import MANIFEST, Manifest
from tf2iree.backend.library import header, javascript
from tf2iree.backend.library.interface import Entry, identifier
from tf2iree.backend.library.linking import link
from tf2iree.backend.targets.libraries import LibraryTarget
from tf2iree.runtime.model import Model, load
from tf2iree.support.files import as_path, write_folder

PLACEHOLDER = "tf2iree_unnamed".ljust(64, "X")
"""Stands for the library's name in its object, until it is saved."""


@dataclass(frozen=True, repr=False)
class Folder:
    _target: LibraryTarget
    _entries: Sequence[Entry]
    _object: bytes
    _weights: bytes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the files into a folder, which is made if need be. Other files in it stay."""
        folder = as_path(path)
        write_folder(folder, self._files(folder.resolve().name))

    def load(self, device: str | None = None, threads: int | None = None) -> Model:
        """The same as `tf2iree.load` on the saved folder."""
        with tempfile.TemporaryDirectory(prefix="tf2iree-", ignore_cleanup_errors=True) as scratch:
            self.save(folder := Path(scratch, "model"))
            return load(folder, device, threads)

    def __repr__(self) -> str:
        size = len(self._object) + len(self._weights)
        return f"<tf2iree library for {self._target.triple}, of {size:,} bytes>"

    def _files(self, folder_name: str) -> dict[str, bytes]:
        raise NotImplementedError

    def _linked(self, name: str, code: bytes) -> dict[str, bytes]:
        """The shared library and the weights, and then the manifest that describes them."""
        names = {each.symbol: each.name for each in self._entries}
        symbols = [f"{name}_{each}" for each in ("create", "clone", "destroy", *names.values())]
        files = link(self._target, name, code, symbols) | {f"{name}.weights": self._weights}
        library, *_, weights = files
        manifest = Manifest(
            self._target.system,
            library,
            weights,
            {each: zlib.crc32(files[each]) for each in (library, weights)},
            f"{name}_",
            names,
            {each.symbol: each.reflection for each in self._entries},
        )
        return files | {MANIFEST: manifest.to_json().encode()}


class CLibrary(Folder):
    """A header, an object, a shared library and the weights. They take the folder's name."""

    def _files(self, folder_name: str) -> dict[str, bytes]:
        name = identifier(folder_name, "model")[: len(PLACEHOLDER)]
        code, ending = (
            _renamed(self._object, name),
            "obj" if self._target.system == "windows" else "o",
        )
        text = header.write_header(name, self._target, self._entries)
        return {f"{name}.h": text.encode(), f"{name}.{ending}": code, **self._linked(name, code)}


class WasmLibrary(Folder):
    """A module, its weights, and a loader in JavaScript with its types."""

    def _files(self, folder_name: str) -> dict[str, bytes]:
        return {
            "model.mjs": javascript.write_loader(self._entries, len(self._weights)).encode(),
            "model.d.mts": javascript.write_types(self._entries).encode(),
            **self._linked("model", self._object),
        }


def _renamed(code: bytes, name: str) -> bytes:
    """Every object format ends its symbols with a zero, so each can be shortened where it lies.

    The `$` at the end has kept a shorter symbol, such as `free`, from sharing its last bytes.
    """

    def shortened(symbol: re.Match[bytes]) -> bytes:
        return (name.encode() + symbol[1]).ljust(len(symbol[0]), b"\0")

    return re.sub(PLACEHOLDER.encode() + rb"(\w*)\$?", shortened, code)
