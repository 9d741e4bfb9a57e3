"""An artifact's bytes as an IREE module: mapped, checked for damage, and described."""

from __future__ import annotations

import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tf2iree.artifact import archive, manifest
from tf2iree.artifact.description import ModelDescription
from tf2iree.errors import FileError, InvalidTypeError, InvalidValueError, OutOfMemoryError
from tf2iree.runtime.bindings import FAILURES, iree, reason
from tf2iree.support.files import open_to_read

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

_MAKE_ONE = "make one with `tf2iree compile`"


class Vmfb:
    def __init__(self, source: Source) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self.label = f"'{source!s}'" if is_path else "the artifact"
        self.instance = iree.VmInstance()
        data = self._map(source)
        members = self._members(data)
        self.contents = archive.Contents.of(members, len(data))
        try:
            self.module = iree.VmModule.wrap_buffer(self.instance, data)
            self.parameter_modules = _parameter_modules(self.instance, members)
            functions = [self.module.lookup_function(name) for name in self.module.function_names]
            reflected = [(function, function.reflection) for function in functions]
        except FAILURES as error:
            if not members:
                raise InvalidValueError(f"{self.label} is not a .vmfb; {_MAKE_ONE}") from None
            raise InvalidValueError(
                f"this IREE cannot read {self.label} ({reason(error)}); compile it again"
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
        self.rounding = manifest.Rounding.of(shared)
        self.target_name = self.target.name if self.target else "cpu"
        """The stock `iree-compile` records no target."""

    def describe(self) -> ModelDescription:
        accessors = {name for each in self.variables for name in manifest.accessor_names(each.name)}
        functions = tuple(each for _, each in self.exports if each.name not in accessors)
        return ModelDescription(functions, self.variables, self.target)

    def _map(self, source: Source) -> mmap.mmap:
        """Maps the artifact into memory.

        IREE reads the weights in place, if they are aligned as a mapping is.
        """
        if isinstance(source, str | os.PathLike):
            if Path(source).is_dir():
                raise FileError(f"{self.label} is a folder, not a .vmfb; {_MAKE_ONE}")
            with open_to_read(source) as file:
                try:
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                except (OSError, ValueError) as error:
                    raise FileError(f"cannot read {self.label}: {error}") from None
        if not isinstance(source, bytes | bytearray | memoryview):
            raise InvalidTypeError(f"an artifact is a path or bytes, not {type(source).__name__}")
        if not (size := memoryview(source).nbytes):
            raise InvalidValueError("the artifact is empty")
        try:
            copy = mmap.mmap(-1, size)
        except OSError:
            raise OutOfMemoryError(
                "a copy of the artifact does not fit in memory; save it, and load the file"
            ) from None
        copy.write(source)
        return copy

    def _members(self, data: mmap.mmap) -> dict[str, memoryview]:
        """Reads the archive's members, and checks them for damage.

        IREE would run damaged machine code without a look.
        """
        if not archive.is_artifact(data):
            return {}  # Compiled without the ZIP headers, or no artifact: IREE tells which.
        try:
            return archive.read_members(data)
        except archive.ZIP_FAILURES:
            raise InvalidValueError(
                f"{self.label} is cut short or damaged; copy or compile it again"
            ) from None


def _parameter_modules(instance: Any, members: Mapping[str, memoryview]) -> list[Any]:
    """The module that serves the weights of a very large model; none for any other."""
    if manifest.PARAMETER_FILE not in members:
        return []
    file = iree.FileHandle.wrap_memory(members[manifest.PARAMETER_FILE])
    index = iree.ParameterIndex()
    index.load_from_file_handle(file, "irpa")
    provider = index.create_provider(scope=manifest.PARAMETER_SCOPE)
    return [iree.create_io_parameters_module(instance, provider)]
