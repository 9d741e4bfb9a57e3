"""What a pass is, and the registry that gives it a name in pipelines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from iree.compiler import ir

from tf2iree.errors import InvalidValueError


@dataclass(frozen=True)
class Pass(ABC):
    """A transformation of a module. Its fields are its options, and its docstring is its manual."""

    name: ClassVar[str]

    @abstractmethod
    def run(self, module: ir.Module) -> None:
        """Changes the module in place, or raises `CompileError`.

        The module's context and an unknown location are current.
        """


PassType = TypeVar("PassType", bound=type[Pass])

_PASSES: dict[str, type[Pass]] = {}


def register_pass(pass_type: PassType) -> PassType:
    """Makes a pass available under its `name`."""
    if pass_type.name in _PASSES:
        raise InvalidValueError(f"a pass named '{pass_type.name}' is already registered")
    _PASSES[pass_type.name] = pass_type
    return pass_type
