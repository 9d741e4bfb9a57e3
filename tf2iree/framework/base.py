"""What a pass and a named pipeline are."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from iree.compiler import ir

from tf2iree.errors import InvalidTypeError
from tf2iree.framework import options
from tf2iree.ir import Pattern, apply_patterns
from tf2iree.ir.matching import checked


@dataclass(frozen=True)
class Pass(ABC):
    """A transformation of a module. Its fields are its options, and its docstring is its manual."""

    name: ClassVar[str]
    stage: ClassVar[str | None] = None
    """The stage that the pass is written for, such as `"simplify"`. It is refused at another."""

    @abstractmethod
    def run(self, module: ir.Module) -> None:
        """Changes the module in place, or raises `CompileError`.

        The module's context and an unknown location are current.
        """

    def __str__(self) -> str:
        """The pass as a pipeline string spells it."""
        return self.name + options.spell(self)


@dataclass(frozen=True)
class RewritePass(Pass):
    """A pass that applies its `patterns` until none applies any more.

    A pattern that has a parameter with the name of one of the pass's options gets its value.
    """

    patterns: ClassVar[Sequence[Pattern]] = ()

    def run(self, module: ir.Module) -> None:
        """Applies the patterns."""
        if not isinstance(self.patterns, Sequence) or not self.patterns:
            raise InvalidTypeError(f"{type(self).__name__} needs `patterns = (first, second, ...)`")
        values = dataclasses.asdict(self)
        apply_patterns(module, [checked(each).with_options(**values) for each in self.patterns])


@dataclass(frozen=True)
class Pipeline:
    """A name for a list of passes. It is registered like a pass, and may have options too."""

    name: ClassVar[str]
    steps: ClassVar[Sequence[str]] = ()

    def expand(self) -> Sequence[str | Pass]:
        """Gives the passes and pipelines to run. A pipeline with options overrides this."""
        return self.steps
