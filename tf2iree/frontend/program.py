"""What the reader needs to know of a model, whichever TensorFlow saved it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import Convention
from tf2iree.artifact.sip import IndexPath
from tf2iree.frontend.checkpoint import Checkpoint
from tf2iree.frontend.graph import Definitions
from tf2iree.frontend.nodes import NodeWriter

INIT_SIGNATURE = "__saved_model_init_op"


@dataclass(frozen=True, eq=False)
class Variable:
    names: tuple[str, ...]
    type: TensorType
    load: Callable[[], NDArray[Any]]


class Writer(Protocol):
    """What a trace needs in order to write the body of its export."""

    nodes: NodeWriter

    def handle(self, variable: Variable) -> ir.Value: ...

    def call(self, name: str, operands: Sequence[ir.Value]) -> list[ir.Value]: ...


@dataclass(frozen=True)
class Trace:
    """A function for one set of argument types."""

    convention: Convention
    inputs: Mapping[IndexPath, TensorType]
    """In the order of the flat arguments."""
    results: Mapping[IndexPath, TensorType]
    write: Callable[[Writer, Sequence[ir.Value]], Sequence[ir.Value]]
    """Writes the ops that compute the results from the arguments."""


class Program(ABC):
    def __init__(self, meta_graph: Any, folder: Path) -> None:
        self.folder = folder
        self.definitions = Definitions(meta_graph)
        self.checkpoint = Checkpoint(folder)

    @abstractmethod
    def functions(self, *, by_default: bool) -> Mapping[str, Hashable]:
        """What can be exported, or is by default. The names of one function have equal values."""

    @abstractmethod
    def traces(self, name: str, *, by_default: bool) -> list[Trace]: ...

    @abstractmethod
    def variables(self) -> list[Variable]: ...
