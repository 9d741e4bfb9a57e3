"""What a SavedModel or an artifact offers: its functions, signatures and variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tf2iree.artifact.reflection import (
    Constant,
    Convention,
    Dict,
    Kind,
    List,
    NamedTuple,
    Structure,
    Tensor,
    Tuple,
    children,
)
from tf2iree.artifact.sip import IndexPath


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

    def as_held(self) -> TensorType:
        """The type in which compiled code and saved state have it: strings are packed bytes."""
        return TensorType("uint8", (None,)) if self.dtype == "string" else self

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
    image_inputs: tuple[int, ...] = ()
    """The flat arguments whose image files are decoded ahead of the call."""

    def named_path(self, path: IndexPath) -> IndexPath:
        """Gives an input's path with the name of its parameter first."""
        root, *rest = path
        return (root if isinstance(root, str) else self.convention.parameters[root].name, *rest)

    def __str__(self) -> str:
        """As Python would declare it: `f(x: float32[?, 3], training=False) -> float32[?]`."""
        parts: list[str] = []
        for position, parameter in enumerate(self.convention.parameters):
            root = parameter.name if self.convention.is_signature else position
            if parameter.kind == Kind.KEYWORD_ONLY and not any(p.startswith("*") for p in parts):
                parts.append("*")
            stars = {Kind.VAR_POSITIONAL: "*", Kind.VAR_KEYWORD: "**"}.get(parameter.kind, "")
            link = "=" if isinstance(parameter.value, Constant) else ": "
            value = _spell(parameter.value, self.inputs, (root,))
            parts.append(f"{stars}{parameter.name}{link}{value}")
        result = _spell(self.convention.result, self.results, ())
        return f"{self.name}({', '.join(parts)}) -> {result}"


def _spell(structure: Structure, types: Mapping[IndexPath, TensorType], path: IndexPath) -> str:
    items = {step: _spell(child, types, (*path, step)) for step, child in children(structure)}
    match structure:
        case Tensor():
            return str(types[path])
        case Constant(value):
            return repr(value)
        case List():
            return f"[{', '.join(items.values())}]"
        case Tuple():
            return f"({', '.join(items.values())}{',' if len(items) == 1 else ''})"
        case NamedTuple(name, fields):
            return f"{name}({', '.join(map('{}={}'.format, fields, items.values()))})"
        case Dict():
            return f"{{{', '.join(f'{key!r}: {item}' for key, item in items.items())}}}"


@dataclass(frozen=True)
class VariableDescription:
    name: str
    type: TensorType
    is_folded: bool = False
    """An artifact holds it as a constant, which cannot be read or assigned."""
    aliases: tuple[str, ...] = ()
    """Its other names."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


@dataclass(frozen=True)
class TargetDescription:
    """What an artifact was compiled for."""

    name: str
    """`cpu`, `vulkan`, `cuda`, `c` or `wasm`."""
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
