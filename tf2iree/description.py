"""What a SavedModel or an artifact offers: its functions, signatures and variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tf2iree.reflection import Convention
from tf2iree.sip import IndexPath


@dataclass(frozen=True)
class TensorType:
    dtype: str
    """As TensorFlow names it: `float32`, `bool`, `string`."""
    shape: tuple[int | None, ...] | None
    """An unknown size or rank is `None`."""

    def admits(self, shape: Sequence[int | None]) -> bool:
        """Whether a tensor of that shape can have this type."""
        return self.shape is None or (
            len(shape) == len(self.shape)
            and all(None in (a, b) or a == b for a, b in zip(shape, self.shape, strict=True))
        )

    def __str__(self) -> str:
        if self.shape is None:
            return f"{self.dtype}[...]"
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{self.dtype}[{sizes}]"


@dataclass(frozen=True)
class FunctionDescription:
    """One trace. The traces of a function share its name."""

    name: str
    """What users call: `child.step`, `signatures/serving_default`."""
    convention: Convention
    inputs: Mapping[IndexPath, TensorType]
    """By index path, in the order of the flat arguments."""
    results: Mapping[IndexPath, TensorType]


@dataclass(frozen=True)
class VariableDescription:
    name: str
    type: TensorType
    is_folded: bool = False
    """An artifact holds it as a constant, which cannot be read or assigned."""
    aliases: tuple[str, ...] = ()
    """Its other names."""


@dataclass(frozen=True)
class TargetDescription:
    """What an artifact was compiled for."""

    name: str
    """`cpu`, `vulkan` or `cuda`."""
    architecture: str
    """Such as `x86_64`, `aarch64` or `sm_80`."""
    features: tuple[str, ...]
    """What the processor must have, by LLVM's names on a CPU and by Vulkan's on Vulkan."""
    iree_release: str


@dataclass(frozen=True)
class ModelDescription:
    functions: tuple[FunctionDescription, ...]
    variables: tuple[VariableDescription, ...]
    target: TargetDescription | None = None
    """`None` for a SavedModel, and for what the stock `iree-compile` wrote."""
