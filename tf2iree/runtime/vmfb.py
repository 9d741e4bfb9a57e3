"""An artifact's bytes as an IREE module: mapped, checked for damage, and described."""

from __future__ import annotations

import mmap
import os
import zipfile
from pathlib import Path
from typing import Any, cast

from tf2iree import manifest
from tf2iree.description import ModelDescription
from tf2iree.errors import FileError, InvalidTypeError, InvalidValueError
from tf2iree.runtime.bindings import FAILURES, iree, reason
from tf2iree.runtime.npz import ZIP_FAILURES
from tf2iree.runtime.parameters import parameter_modules

Source = str | os.PathLike[str] | bytes | bytearray | memoryview


class _Mapping(mmap.mmap):
    def seekable(self) -> bool:  # `zipfile` asks, and `mmap` answers only from Python 3.13.
        return True


class Vmfb:
    def __init__(self, source: Source) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self.label = f"'{source!s}'" if is_path else "the artifact"
        self.instance = iree.VmInstance()
        data = self._map(source)
        self._check_sums(data)
        try:
            self.module = iree.VmModule.wrap_buffer(self.instance, data)
            self.parameter_modules = parameter_modules(self.instance, data)
            functions = [self.module.lookup_function(name) for name in self.module.function_names]
            reflected = [(function, function.reflection) for function in functions]
        except FAILURES as error:
            raise InvalidValueError(
                f"{self.label} is not a .vmfb that this IREE can read ({reason(error)}); "
                "make one with `tf2iree compile`"
            ) from None

        reflected.sort(key=lambda each: manifest.split_symbol(each[0].name))
        self.exports = [
            (function, manifest.read_function(function.name, entries))
            for function, entries in reflected
            if manifest.FUNCTION_KEY in entries
        ]
        if not self.exports:
            raise InvalidValueError(
                f"{self.label} has no function with a signature; compile its source with tf2iree"
            )
        shared = {key: value for _, entries in reflected for key, value in entries.items()}
        variables, target = shared.get(manifest.VARIABLES_KEY), shared.get(manifest.TARGET_KEY)
        self.variables = manifest.read_variables(variables) if variables else ()
        self.target = manifest.read_target(target) if target else None

    def describe(self) -> ModelDescription:
        accessors = {name for each in self.variables for name in manifest.accessor_names(each.name)}
        functions = tuple(each for _, each in self.exports if each.name not in accessors)
        return ModelDescription(functions, self.variables, self.target)

    def _map(self, source: Source) -> _Mapping:
        """IREE reads the weights in place, if they are aligned as a mapping is."""
        if isinstance(source, str | os.PathLike):
            try:
                with Path(source).open("rb") as file:
                    return _Mapping(file.fileno(), 0, access=mmap.ACCESS_READ)
            except IsADirectoryError:
                raise FileError(
                    f"{self.label} is a folder, not a .vmfb; make one with `tf2iree compile`"
                ) from None
            except OSError as error:
                raise FileError(f"cannot read {self.label}: {error.strerror}") from None
            except ValueError as error:
                raise InvalidValueError(f"cannot read {self.label}: {error}") from None
        if not isinstance(source, bytes | bytearray | memoryview):
            raise InvalidTypeError(f"an artifact is a path or bytes, not {type(source).__name__}")
        if not (size := memoryview(source).nbytes):
            raise InvalidValueError("the artifact is empty")
        copy = _Mapping(-1, size)
        copy.write(source)
        return copy

    def _check_sums(self, data: _Mapping) -> None:
        """A `.vmfb` is also a ZIP file. IREE would run damaged machine code without a look."""
        if data[:2] != b"PK":
            return  # Compiled without the ZIP headers, or no artifact: IREE tells which.
        try:
            is_whole = zipfile.ZipFile(cast(Any, data)).testzip() is None
        except ZIP_FAILURES:
            is_whole = False
        if not is_whole:
            raise InvalidValueError(
                f"{self.label} is cut short or damaged; copy or compile it again"
            )
