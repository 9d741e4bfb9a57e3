"""A loaded model's functions, as the server sees them: from named tensors to named tensors."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import FunctionDescription, TensorType
from tf2iree.artifact.manifest import SIGNATURE_PREFIX, StateUse
from tf2iree.runtime.calls import Call
from tf2iree.runtime.model import Model
from tf2iree.runtime.program import Program

Tensors: TypeAlias = Mapping[str, NDArray[Any]]

DEFAULT = "serving_default"


@dataclass(frozen=True, eq=False)
class Signature:
    name: str
    model: Model
    traces: Sequence[FunctionDescription]
    writes_state: bool

    @functools.cached_property
    def inputs(self) -> dict[str, TensorType]:
        return self._common([_named_inputs(each) for each in self.traces])

    @functools.cached_property
    def outputs(self) -> dict[str, TensorType]:
        return self._common([_named_results(each) for each in self.traces])

    @property
    def method(self) -> str:
        """An artifact does not record it, but each method fixes the names of its tensors."""
        if self.inputs.keys() == {"inputs"} and self.outputs.keys() == {"outputs"}:
            return "regress"
        has_classes = self.outputs and self.outputs.keys() <= {"classes", "scores"}
        return "classify" if self.inputs.keys() == {"inputs"} and has_classes else "predict"

    def __call__(self, inputs: Tensors) -> Tensors:
        call = Call.of(self.traces, (), inputs)
        results = call.results(call.bind(self.model)())
        arrays = (np.asarray(x, object if isinstance(x, bytes) else None) for x in results)
        return dict(zip(_named_results(call.function), arrays, strict=True))

    @staticmethod
    def _common(traces: Sequence[dict[str, TensorType]]) -> dict[str, TensorType]:
        """Where the traces differ in a shape, the rank counts as unknown."""
        return {
            name: type_
            if all(each.get(name) == type_ for each in traces)
            else TensorType(type_.dtype, None)
            for name, type_ in traces[0].items()
        }


def signatures_of(program: Program, model: Model) -> dict[str, Signature]:
    """The model's signatures; or if it has none, its functions that take plain tensors."""
    functions = program.describe().functions
    served = [each for each in functions if each.convention.is_signature] or [
        each for each in functions if all(len(path) == 1 for path in each.inputs)
    ]
    writers = {
        each.description.name for each in program.exports if each.state_use is StateUse.WRITES
    }
    found = {}
    for name in dict.fromkeys(each.name for each in served):
        traces, key = (
            [each for each in served if each.name == name],
            name.removeprefix(SIGNATURE_PREFIX),
        )
        found[key] = Signature(key, model, traces, name in writers)
    return found


def _named_inputs(function: FunctionDescription) -> dict[str, TensorType]:
    return {str(function.named_path(path)[0]): type_ for path, type_ in function.inputs.items()}


def _named_results(function: FunctionDescription) -> dict[str, TensorType]:
    """Results that are not in a dict get the names that a signature would give them."""
    return {
        path[0] if len(path) == 1 and isinstance(path[0], str) else f"output_{number}": type_
        for number, (path, type_) in enumerate(function.results.items())
    }
