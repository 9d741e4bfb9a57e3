"""What an artifact says of itself, in the `iree.reflection` entries of its functions.

Each function has its SIP signature and `FUNCTION_KEY`. IREE's Python bindings cannot read a
module's own entries, so the last function also holds those about the whole model.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from typing import Any, NamedTuple

from tf2iree.artifact import sip
from tf2iree.artifact.description import (
    FunctionDescription,
    TargetDescription,
    TensorType,
    VariableDescription,
)
from tf2iree.artifact.reflection import Convention, expect, read_json, tensor_paths, write_json

FUNCTION_KEY = "tf2iree"
VARIABLES_KEY = "tf2iree.variables"
TARGET_KEY = "tf2iree.target"
WEIGHTS_KEY = "tf2iree.weights"
PRECISION_KEY = "tf2iree.precision"
KEPT_KEY = "tf2iree.kept"
STATE_KEY = "tf2iree.state"

PARAMETER_FILE = "parameters.irpa"
"""The ZIP member that holds the weights of a very large model."""
PARAMETER_SCOPE = "model"
OTHER_CPUS = "cpus/"
"""The folder in the ZIP file that holds a module for each further CPU."""

SIGNATURE_PREFIX = "signatures/"

_TRACE_SUFFIX = re.compile(r"(?:\$([0-9]{1,9}))?\$*\Z")


class StateUse(StrEnum):
    """What a function does with the model's variables."""

    NONE = "none"
    READS = "reads"
    WRITES = "writes"


def read_state_use(entries: Mapping[str, str]) -> StateUse:
    """A function that does not say may do anything."""
    return next((each for each in StateUse if each == entries.get(STATE_KEY)), StateUse.WRITES)


class Rounding(NamedTuple):
    """What the compiler rounded weights and activations to, and the layers that it was to keep."""

    weights: str | None
    precision: str | None
    kept: tuple[str, ...]

    @classmethod
    def of(cls, entries: Mapping[str, str]) -> Rounding:
        kept = tuple(entries.get(KEPT_KEY, "").splitlines())
        return cls(entries.get(WEIGHTS_KEY), entries.get(PRECISION_KEY), kept)


def split_symbol(symbol: str) -> tuple[str, int]:
    """The name that users call, and the trace: `f$2` gives `("f", 2)`.

    A bare `$` at the end keeps a symbol apart from one of IREE's own.
    """
    suffix = _TRACE_SUFFIX.search(symbol)
    assert suffix is not None  # It may be empty.
    return symbol[: suffix.start()], int(suffix[1] or 0)


def accessor_names(variable: str) -> tuple[str, str]:
    """The exports that read and assign a variable."""
    return f"variables/{variable}/get", f"variables/{variable}/set"


def is_setter(symbol: str) -> bool:
    return symbol.startswith("variables/") and symbol.endswith("/set")


def write_function(
    convention: Convention,
    inputs: Sequence[TensorType],
    results: Sequence[TensorType],
    image_inputs: Sequence[int] = (),
) -> str:
    return write_json(
        version_for([*inputs, *results]),
        **convention.encode(),
        inputs=list(map(asdict, inputs)),
        results=list(map(asdict, results)),
        **({"image_inputs": list(image_inputs)} if image_inputs else {}),
    )


def version_for(types: Iterable[TensorType]) -> int:
    """The lowest format version, of artifacts and of saved state, that has these types."""
    return 2 if any(each.dtype == "string" for each in types) else 1


def read_function(symbol: str, entries: Mapping[str, str]) -> FunctionDescription:
    with read_json(entries[FUNCTION_KEY]) as data:
        convention, signature = Convention.decode(data), sip.parse(entries["sip"])
        check_paths(convention, signature)
        return FunctionDescription(
            split_symbol(symbol)[0],
            convention,
            dict(zip(signature.inputs, map(_read_type, data["inputs"]), strict=True)),
            dict(zip(signature.results, map(_read_type, data["results"]), strict=True)),
            tuple(expect(each, int) for each in data.get("image_inputs", ())),
        )


def check_paths(convention: Convention, signature: sip.Signature) -> None:
    """Raises `ValueError` unless the index paths lead to exactly the convention's tensors."""
    for structure, paths in zip((convention.inputs, convention.result), signature, strict=True):
        if strays := set(tensor_paths(structure)).symmetric_difference(paths):
            path = list(min(strays, key=str))
            raise ValueError(f"the index paths and the calling convention disagree on {path}")


def write_variables(variables: Sequence[VariableDescription]) -> str:
    return write_json(
        version_for(each.type for each in variables), variables=list(map(asdict, variables))
    )


def read_variables(text: str) -> tuple[VariableDescription, ...]:
    with read_json(text) as data:
        return tuple(
            VariableDescription(
                expect(each["name"], str),
                _read_type(each["type"]),
                expect(each["is_folded"], bool),
                _read_strings(each["aliases"]),
            )
            for each in expect(data["variables"], list)
        )


def write_target(target: TargetDescription) -> str:
    return write_json(**asdict(target))


def read_target(text: str) -> TargetDescription:
    with read_json(text) as data:
        return TargetDescription(
            expect(data["name"], str),
            expect(data["architecture"], str),
            _read_strings(data["features"]),
            expect(data["iree_release"], str),
        )


def _read_strings(data: Any) -> tuple[str, ...]:
    return tuple(expect(item, str) for item in expect(data, list))


def _read_type(data: Any) -> TensorType:
    dtype, shape = expect(data["dtype"], str), data["shape"]
    if shape is not None:
        shape = tuple(None if size is None else expect(size, int) for size in expect(shape, list))
    return TensorType(dtype, shape)
