"""What a pass and a named pipeline are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from iree.compiler import ir

from tf2iree.framework import options


@dataclass(frozen=True)
class Pass(ABC):
    """A transformation of a module. Its fields are its options, and its docstring is its manual."""

    name: ClassVar[str]

    @abstractmethod
    def run(self, module: ir.Module) -> None:
        """Changes the module in place, or raises `CompileError`.

        The module's context and an unknown location are current.
        """

    def __str__(self) -> str:
        """The pass as a pipeline string spells it."""
        return self.name + options.spell(self)


@dataclass(frozen=True)
class Pipeline:
    """A name for a list of passes. It is registered like a pass, and may have options too."""

    name: ClassVar[str]
    steps: ClassVar[Sequence[str]] = ()

    def expand(self) -> Sequence[str | Pass]:
        """The passes and pipelines to run. A pipeline with options overrides this."""
        return self.steps
