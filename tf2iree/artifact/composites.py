"""Ragged and sparse tensors, which a convention describes as named tuples of their components.

Sizes that the components' types cannot give follow the name, as in `SparseTensor[?,10]`. A ragged
tensor has a tuple for each ragged axis, and `RaggedTensor[?,3]` is one whose rows all have 3 items.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tf2iree.artifact.reflection import IndexPath, NamedTuple, Structure, Tensor, children

RAGGED, SPARSE = "RaggedTensor", "SparseTensor"
_FIELDS = {RAGGED: ("values", "row_splits"), SPARSE: ("indices", "values", "dense_shape")}
_SIZE = r"(?:\?|[0-9]{1,19})"
_NAME = re.compile(rf"(\w+)(?:\[({_SIZE}(?:,{_SIZE})*)\])?")


@dataclass(frozen=True)
class Composite:
    kind: str
    sizes: tuple[int | None, ...] = ()
    """Empty if none is known."""

    @classmethod
    def named(cls, name: str, fields: Iterable[str]) -> Composite | None:
        """The composite that a named tuple stands for, if any."""
        match = _NAME.fullmatch(name)
        if match is None or _FIELDS.get(match[1]) != tuple(fields):
            return None
        sizes = match[2].split(",") if match[2] else ()
        return cls(match[1], tuple(None if size == "?" else int(size) for size in sizes))

    @property
    def fields(self) -> tuple[str, ...]:
        return _FIELDS[self.kind]

    @property
    def row_length(self) -> int | None:
        return self.sizes[-1] if self.sizes else None


def describe(kind: str, sizes: Sequence[int | None], values: Structure | None = None) -> NamedTuple:
    """Gives the structure of a composite. `values` is the next level of a ragged one."""
    spelled = ",".join("?" if size is None else str(size) for size in sizes)
    name = f"{kind}[{spelled}]" if any(size is not None for size in sizes) else kind
    fields = dict[str, Structure].fromkeys(_FIELDS[kind], Tensor())
    return NamedTuple(name, {**fields, "values": values or Tensor()})


def composite_of(structure: Structure) -> Composite | None:
    if not isinstance(structure, NamedTuple):
        return None
    return Composite.named(structure.name, structure.fields)


def find(structure: Structure, path: IndexPath = ()) -> Iterator[tuple[IndexPath, Composite]]:
    """Each composite with its index path. The levels of a ragged one come outermost first."""
    if composite := composite_of(structure):
        yield path, composite
    for step, child in children(structure):
        yield from find(child, (*path, step))
