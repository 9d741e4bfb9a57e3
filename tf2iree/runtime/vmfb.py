"""An artifact's bytes as an IREE module: mapped, checked for damage, and described."""

from __future__ import annotations

import functools
import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tf2iree.artifact import archive, manifest
from tf2iree.artifact.description import TargetDescription
from tf2iree.errors import FileError, InvalidTypeError, InvalidValueError, OutOfMemoryError
from tf2iree.runtime import processor
from tf2iree.runtime.bindings import FAILURES, iree, reason
from tf2iree.runtime.devices import open_device
from tf2iree.runtime.program import Instance, Program, Source
from tf2iree.runtime.vm_instance import Modules, VmInstance
from tf2iree.support.files import map_to_read

_MAKE_ONE = "make one with `tf2iree compile`"


class Vmfb(Program):
    """Of an artifact for several CPUs, it is the best module that this one can run."""

    def __init__(self, source: Source) -> None:
        is_path = isinstance(source, str | os.PathLike)
        self.label = f"'{source!s}'" if is_path else "the artifact"
        vm, data = iree.VmInstance(), self._map(source)
        members = self._members(data)
        self.contents = archive.Contents.of(members, len(data))
        others = [each for name, each in members.items() if name.startswith(manifest.OTHER_CPUS)]
        try:
            modules = [iree.VmModule.wrap_buffer(vm, each) for each in (data, *others)]
            imported, reflections = _parameter_modules(vm, members), list(map(_reflection, modules))
        except FAILURES as error:
            if not members:
                raise InvalidValueError(f"{self.label} is not a .vmfb; {_MAKE_ONE}") from None
            raise InvalidValueError(
                f"this IREE cannot read {self.label} ({reason(error)}); compile it again"
            ) from None
        self._targets = [
            manifest.read_target(entries[manifest.TARGET_KEY])
            for reflection in reflections
            for entries in reflection.values()
            if manifest.TARGET_KEY in entries
        ]
        chosen = processor.best_for_this_cpu(self._targets) if others else 0
        self._modules = Modules(vm, modules[chosen], imported)
        self._read_reflection(reflections[chosen])

    @property
    def targets(self) -> list[TargetDescription]:
        return self._targets

    def start(self, kind: str, index: int, threads: int | None) -> Instance:
        if self.target and kind == "cpu":
            processor.check_processor(self.target)
        return VmInstance(self, self._modules, functools.partial(open_device, kind, index, threads))

    def _map(self, source: Source) -> mmap.mmap:
        """Maps the artifact into memory.

        IREE reads the weights in place, if they are aligned as a mapping is.
        """
        if isinstance(source, str | os.PathLike):
            if Path(source).is_dir():
                raise FileError(f"{self.label} is a folder, not a .vmfb; {_MAKE_ONE}")
            return map_to_read(source)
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


def _reflection(module: Any) -> dict[str, Mapping[str, str]]:
    return {name: module.lookup_function(name).reflection for name in module.function_names}


def _parameter_modules(instance: Any, members: Mapping[str, memoryview]) -> list[Any]:
    """The module that serves the parameter file, if there is one."""
    if manifest.PARAMETER_FILE not in members:
        return []
    file = iree.FileHandle.wrap_memory(members[manifest.PARAMETER_FILE])
    index = iree.ParameterIndex()
    index.load_from_file_handle(file, "irpa")
    provider = index.create_provider(scope=manifest.PARAMETER_SCOPE)
    return [iree.create_io_parameters_module(instance, provider)]
