"""The versions of the model that is served: one artifact, or a folder of numbered ones."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tf2iree.artifact.description import TensorType
from tf2iree.artifact.folder import is_library
from tf2iree.errors import Error, FileError, InvalidValueError
from tf2iree.runtime.model import Model, open_program
from tf2iree.tools.serving.signatures import Signature, signatures_of

_LOG = logging.getLogger("tf2iree.serve")
_VERSION = re.compile(r"([0-9]{1,18})(\.vmfb)?")
_DTYPES = {"float16": "HALF", "float32": "FLOAT", "float64": "DOUBLE"}


@dataclass(frozen=True)
class Version:
    number: int
    signatures: Mapping[str, Signature] = field(default_factory=dict)
    failure: str = ""
    """Why it could not be loaded."""

    def status(self) -> dict[str, Any]:
        return {
            "version": str(self.number),
            "state": "END" if self.failure else "AVAILABLE",
            "status": {
                "error_code": "UNKNOWN" if self.failure else "OK",
                "error_message": self.failure,
            },
        }

    def metadata(self, name: str) -> dict[str, Any]:
        definitions = {
            key: {
                "inputs": _tensor_infos(each.inputs),
                "outputs": _tensor_infos(each.outputs),
                "method_name": f"tensorflow/serving/{each.method}",
                "defaults": {},
            }
            for key, each in self.signatures.items()
        }
        return {
            "model_spec": {"name": name, "signature_name": "", "version": str(self.number)},
            "metadata": {"signature_def": {"signature_def": definitions}},
        }


class Versions:
    def __init__(self, path: Path, device: str | None, threads: int | None) -> None:
        """Loads them all. At least one must load."""
        self._path, self._device, self._threads = path, device, threads
        self.is_folder = path.is_dir() and not is_library(path)
        self.all: Mapping[int, Version] = {}
        """The latest first. It is replaced whole, so a request can keep the one that it has."""
        self._stamps: dict[int, object] = {}
        if not self.is_folder:
            self.all = {1: self._load(1, path)}
            return
        self.refresh()
        if not self.all:
            raise InvalidValueError(
                f"'{path}' is not an artifact, and has no numbered versions such as 1/model.vmfb"
            )
        if self.latest is None:
            raise InvalidValueError(next(iter(self.all.values())).failure)

    @property
    def latest(self) -> Version | None:
        return next((each for each in self.all.values() if not each.failure), None)

    def refresh(self) -> None:
        """Loads new versions, retries those that failed if they changed, and drops those gone."""
        try:
            matches = ((_VERSION.fullmatch(each.name), each) for each in self._path.iterdir())
            paths = {int(match[1]): path for match, path in matches if match}
            stamps = {number: _stamp(path) for number, path in paths.items()}
        except OSError as error:  # Files may go while they are listed. What is loaded serves on.
            _LOG.warning("cannot read '%s': %s", self._path, error.strerror)
            return
        found = {}
        for number in sorted(paths, reverse=True):
            old = self.all.get(number)
            is_settled = old and (not old.failure or stamps[number] == self._stamps[number])
            found[number] = old if old and is_settled else self._try(number, paths[number])
        self.all, self._stamps = found, dict(stamps)

    def _try(self, number: int, path: Path) -> Version:
        try:
            version = self._load(number, _artifact_in(path))
        except Error as error:
            _LOG.warning("version %d is not served: %s", number, error)
            return Version(number, failure=str(error))
        _LOG.info("Loaded version %d", number)
        return version

    def _load(self, number: int, path: Path) -> Version:
        program = open_program(path)
        threads = self._threads or (1 if program.device_kind == "cpu" else None)
        if not (signatures := signatures_of(program, Model(program, self._device, threads))):
            raise InvalidValueError(f"'{path}' has no signature, nor a function of plain tensors")
        return Version(number, signatures)


def _artifact_in(version: Path) -> Path:
    if not version.is_dir() or is_library(version):
        return version
    if len(found := list(version.glob("*.vmfb"))) != 1:
        raise FileError(
            f"'{version}' must hold one .vmfb, from `tf2iree compile`; it has {len(found)}"
        )
    return found[0]


def _stamp(path: Path) -> object:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files]


def _tensor_infos(types: Mapping[str, TensorType]) -> dict[str, Any]:
    return {
        name: {
            "dtype": f"DT_{_DTYPES.get(type_.dtype, type_.dtype.upper())}",
            "tensor_shape": {
                "dim": [
                    {"size": str(-1 if n is None else n), "name": ""} for n in type_.shape or ()
                ],
                "unknown_rank": type_.shape is None,
            },
            "name": f"{name}:0",
        }
        for name, type_ in types.items()
    }
