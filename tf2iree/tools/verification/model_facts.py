"""What verifying needs to know of a model's insides, which it takes from the `tf` IR."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from iree.compiler import ir

from tf2iree.artifact.description import FunctionDescription
from tf2iree.artifact.manifest import split_symbol
from tf2iree.errors import Error
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import exports, ops, types
from tf2iree.tools.sampling import DrawText, input_names
from tf2iree.tools.text_inputs import text_for

_INLINING = "tf-functional-control-flow-to-regions,tf-inline"
_EXACT = {
    *("tf.Const", "tf.ReadVariableOp", "tf.Identity", "tf.Reshape", "tf.Squeeze"),
    *("tf.ExpandDims", "tf.Transpose", "tf.StridedSlice", "tf.ConcatV2", "tf.Pack"),
}
"""The common ops that round nothing."""


class ModelFacts:
    """The model is read again only when a fact is first asked for, which is seldom."""

    def __init__(self, read: Callable[[], ir.Module]) -> None:
        self._read = read

    def widths(self) -> list[int]:
        """The numbers of channels or features that the weights take, first layers first."""
        if self._module is None:
            return []
        found = [each.result.type for each in ops.walk(self._module, "tf.Const")]
        found += map(exports.variable_type, exports.global_tensors(self._module).values())
        shapes = (types.shape_of(each) or () for each in found)
        return list(dict.fromkeys(x[-2] for x in shapes if len(x) > 1 and x[-2]))

    def texts(self, function: FunctionDescription) -> dict[str, DrawText]:
        """How to draw each input of strings, by its name."""
        has_text = [each.dtype == "string" for each in function.inputs.values()]
        for export in _traces(self._simplified, function) if any(has_text) else ():
            inputs = zip(input_names(function), has_text, ops.body(export).arguments, strict=False)
            with export.context:
                return {name: text_for(value) for name, is_text, value in inputs if is_text}
        return {}

    def rounded_results(self, function: FunctionDescription) -> set[int]:
        """The positions of the results that depend on a computed `float32` cast to `float64`."""
        positions = set[int]()
        for export in _traces(self._module, function):
            rounded = _rounded_values(export)
            returned = ops.terminator(ops.body(export)).operands
            positions |= {position for position, each in enumerate(returned) if each in rounded}
        return positions

    def stores_rounded(self, function: FunctionDescription) -> bool:
        """Whether a function may put such a value into a variable."""
        for export in _traces(self._module, function):
            rounded = _rounded_values(export)
            for op in ops.walk(export):
                takes_handle = any(types.is_resource(each.type) for each in op.operands)
                if takes_handle and any(each in rounded for each in op.operands):
                    return True
        return False

    @cached_property
    def _module(self) -> ir.Module | None:
        return self._after(PassManager(_INLINING))

    @cached_property
    def _simplified(self) -> ir.Module | None:
        return self._after(PassManager("tf-simplify").remove("tf-merge-identical-exports"))

    def _after(self, passes: PassManager) -> ir.Module | None:
        try:
            with warnings.catch_warnings(action="ignore"):  # Compiling has given them.
                module = self._read()
                passes.run(module)
        except Error:
            return None
        return module


def _traces(module: ir.Module | None, function: FunctionDescription) -> Iterator[ir.Operation]:
    for export, names in exports.exports(module) if module else ():
        if function.name in (split_symbol(name)[0] for name in names):
            yield export


def _rounded_values(function: ir.Operation) -> set[ir.Value]:
    """What follows from a widened `float32`. A loop or a branch counts as one op."""
    computed, rounded = set[ir.Value](), set[ir.Value]()
    for op in ops.block_ops(ops.body(function)):
        parts = [op, *ops.walk(op)]
        for part in parts:
            is_in_region = part is not op
            if is_in_region or part.name not in _EXACT or not computed.isdisjoint(part.operands):
                computed.update(part.results)
        if any(_widens(x, computed) or not rounded.isdisjoint(x.operands) for x in parts):
            rounded.update(result for part in parts for result in part.results)
    return rounded


def _widens(op: ir.Operation, computed: set[ir.Value]) -> bool:
    if op.name != "tf.Cast" or op.operands[0] not in computed:
        return False
    old, new = (types.dtype_of(each.type) for each in (op.operands[0], op.results[0]))
    return old in (np.float32, np.complex64) and new in (np.float64, np.complex128)
