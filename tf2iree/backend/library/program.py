"""What the functions of a host program share: its globals, its kernels and its weights."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from iree.compiler import ir

from tf2iree.backend.library.emitter import buffer_type, integer_type
from tf2iree.backend.library.lifetimes import is_buffer
from tf2iree.mlir import ops

ALIGNMENT = 64
WEIGHTS_CELL = 0
_WITHOUT_MEANING = ("!stream.timepoint", "!hal.device", "!hal.allocator")
"""Everything runs in order, on one device."""


def lowered_type(type_: ir.Type) -> ir.Type | None:
    """An `index` has 64 bits on every processor, as in IREE's runtime."""
    if is_buffer(type_):
        return buffer_type()
    if str(type_) in _WITHOUT_MEANING:
        return None
    return integer_type() if isinstance(type_, ir.IndexType) else type_


@dataclass
class Weights:
    """The layout of the weights' file: a head, a large model's parameters, and the constants."""

    parameters: Mapping[str, int]
    """The offset of each."""
    size: int
    parts: list[str] = field(default_factory=list)
    """The constants and their padding, as the members of a `#util.composite`."""

    def __post_init__(self) -> None:
        self._start, self._offsets = self.size, dict[str, int]()

    def add(self, value: ir.Attribute) -> tuple[int, int]:
        """Gives the offset and the size of a constant."""
        text = str(value)
        length = _size_of(text)
        if text not in self._offsets:
            padding = -length % ALIGNMENT
            self._offsets[text] = self.size
            self.parts += [text, f"dense<0> : vector<{padding}xi8>"][: 2 if padding else 1]
            self.size += length + padding
        return self._offsets[text], length

    def constants(self) -> str:
        """Gives them as text, since parsing it again would rename their resources."""
        members = "".join(f"{part}, " for part in self.parts)
        return f"#util.composite<{self.size - self._start}xi8, [{members}]>"


@dataclass(frozen=True)
class Program:
    cells: Mapping[str, int]
    """The place of each global in a context. Those that never change come first."""
    variables: frozenset[str]
    """The others."""
    kernels: Mapping[str, ir.Operation]
    """Each one's `hal.executable.export`."""
    weights: Weights

    @classmethod
    def of(cls, module: ir.Module, weights: Weights) -> Program:
        found = {ops.symbol_name(op): "is_mutable" in op.attributes for op in globals_of(module)}
        order = sorted(found, key=found.__getitem__)
        members = executable_members(module)
        return cls(
            {name: number for number, name in enumerate(order, WEIGHTS_CELL + 1)},
            frozenset(name for name in found if found[name]),
            {ops.symbol_name(op): op for op in members if op.name == "hal.executable.export"},
            weights,
        )

    @property
    def first_result_cell(self) -> int:
        return WEIGHTS_CELL + 1 + len(self.cells)


def executable_members(module: ir.Module) -> list[ir.Operation]:
    """The exports and the module of the one executable that linking leaves."""
    executables = [op for op in ops.block_ops(module.body) if op.name == "hal.executable"]
    variants = [op for each in executables for op in ops.block_ops(ops.body(each))[:-1]]
    return [op for variant in variants for op in ops.block_ops(ops.body(variant))]


def globals_of(module: ir.Module) -> list[ir.Operation]:
    found = (op for op in ops.block_ops(module.body) if op.name == "util.global")
    return [op for op in found if lowered_type(op.attributes["type"].value)]


def _size_of(text: str) -> int:
    """The bindings cannot look into a `#util.composite`, which is how IREE packs all tensors."""
    length = re.match(r"#util\.composite<(\d+)xi8", text)
    assert length is not None, text[:80]
    return int(length[1])
