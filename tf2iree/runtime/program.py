"""What the runtime needs of a compiled model, be it a `.vmfb` or a C library."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from tf2iree.artifact import manifest
from tf2iree.artifact.archive import Contents
from tf2iree.artifact.description import FunctionDescription, ModelDescription, TargetDescription
from tf2iree.errors import InvalidValueError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview


class Export(NamedTuple):
    symbol: str
    description: FunctionDescription
    state_use: manifest.StateUse


class Instance(ABC):
    """A program that has started, with variables of its own. It takes one call at a time."""

    can_overlap = True
    """Whether another instance would run at the same time."""

    @abstractmethod
    def call(self, number: int, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        """Calls an export with arrays that have the right types. The results are copies."""

    @abstractmethod
    def fresh(self, lane: int) -> Instance:
        """Starts the program again. Instances in different lanes share no threads."""

    @abstractmethod
    def expect_new_sizes(self) -> None:
        """Says that the memory which was kept from earlier calls may no longer fit."""


class Program(ABC):
    label: str
    contents: Contents

    def _read_reflection(self, reflection: Mapping[str, Mapping[str, str]]) -> None:
        """Takes the entries of each function, by its symbol."""
        self.exports = [
            Export(
                symbol, manifest.read_function(symbol, entries), manifest.read_state_use(entries)
            )
            for symbol in sorted(reflection, key=manifest.split_symbol)
            if manifest.FUNCTION_KEY in (entries := reflection[symbol])
        ]
        if not self.exports:
            raise InvalidValueError(
                f"{self.label} has no function with a signature; compile its source with tf2iree"
            )
        shared = {key: value for entries in reflection.values() for key, value in entries.items()}
        variables, target = shared.get(manifest.VARIABLES_KEY), shared.get(manifest.TARGET_KEY)
        self.variables = manifest.read_variables(variables) if variables else ()
        self.target = manifest.read_target(target) if target else None
        self.rounding = manifest.Rounding.of(shared)

    @property
    def targets(self) -> list[TargetDescription]:
        """All that it has code for."""
        return [self.target] if self.target else []

    @property
    def device_kind(self) -> str:
        """`cpu`, `vulkan` or `cuda`. The stock `iree-compile` records no target."""
        name = self.target.name if self.target else "cpu"
        return "cpu" if name in ("c", "wasm") else name

    def describe(self) -> ModelDescription:
        accessors = {name for each in self.variables for name in manifest.accessor_names(each.name)}
        found = (each.description for each in self.exports)
        functions = tuple(each for each in found if each.name not in accessors)
        return ModelDescription(functions, self.variables, self.target)

    @abstractmethod
    def start(self, kind: str, index: int, threads: int | None) -> Instance:
        """Starts on a device of the kind that it was compiled for."""
