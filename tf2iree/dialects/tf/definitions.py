"""TensorFlow's definition of each op: its inputs, outputs and attributes."""

from __future__ import annotations

import functools
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any


@dataclass(frozen=True)
class Argument:
    """An input or an output. The fields that end in `_from` name attributes."""

    name: str
    dtype: str = ""
    dtype_from: str = ""
    count_from: str = ""
    dtypes_from: str = ""

    @property
    def is_list(self) -> bool:
        return bool(self.count_from or self.dtypes_from)


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    """As TensorFlow spells it: `int`, `type`, `list(int)` and so on."""
    is_optional: bool = False
    default: Any = None
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class OpDefinition:
    name: str
    inputs: Sequence[Argument]
    outputs: Sequence[Argument]
    attributes: Mapping[str, Attribute]


def op_types() -> Collection[str]:
    return _table().keys()


@functools.cache
def find(op_type: str) -> OpDefinition | None:
    """The definition of an op such as `Conv2D`; `None` for one that TensorFlow does not publish."""
    if (entry := _table().get(op_type)) is None:
        return None
    inputs, outputs = ([Argument(**each) for each in entry[key]] for key in ("inputs", "outputs"))
    attributes = {each["name"]: Attribute(**each) for each in entry["attributes"]}
    return OpDefinition(op_type, inputs, outputs, attributes)


@functools.cache
def _table() -> dict[str, Any]:
    return json.loads(resources.files(__package__).joinpath("op_definitions.json").read_bytes())[
        "ops"
    ]
