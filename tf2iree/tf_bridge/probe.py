"""A copy of a call that returns the result of every layer, to find the first that differs."""

from __future__ import annotations

import re
from typing import Any

import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.python.framework.convert_to_constants import _run_inline_graph_optimization

from tf2iree.mlir import types
from tf2iree.runtime.calls import Call
from tf2iree.support.dtypes import as_array
from tf2iree.tf_bridge import oracle

EXPORT = "layers"

_NO_LAYERS = {"Const", "Identity", "IdentityN", "Placeholder", "ReadVariableOp"}
_CALL_SCOPES = re.compile(r"^(\w*PartitionedCall\w*/)+")


class Probe:
    """A copy of a call that returns the result of every layer.

    `module` has the function `EXPORT`, and shares the model's variables.
    """

    def __init__(self, model: Any, call: Call, chosen: tuple[str, ...] = ()) -> None:
        """With `chosen`, it returns only what ops whose types start so give, and take first."""
        self._call, self._chosen = call, chosen
        self.inputs_of_chosen: dict[int, int | None] = {}
        """For the position of each such result, that of its input, if that is computed."""
        self._function = oracle.flat_function(model, call, fixes_shapes=False)
        self.labels: list[str] = []
        """Each result's node and op, in an order in which they can run."""
        self.module = tf.Module()
        self.module.model = model
        specs = self._function.structured_input_signature[0]
        self._layers = tf.function(self._import, input_signature=specs, autograph=False)
        self._layers.get_concrete_function()
        setattr(self.module, EXPORT, self._layers)

    def run(self) -> list[NDArray[Any]]:
        return [as_array(each) for each in self._layers(*map(tf.constant, self._call.inputs))]

    def _import(self, *inputs: Any) -> list[Any]:
        inlined = _run_inline_graph_optimization(
            self._function, lower_control_flow=False, aggressive_inlining=True
        )
        graph = tf.compat.v1.get_default_graph()
        values = [*inputs, *map(graph.capture, self._function.captured_inputs)]
        names = [each.name for each in self._function.inputs]
        first = len(graph.get_operations())
        tf.import_graph_def(inlined, input_map=dict(zip(names, values, strict=True)), name="")
        results = [
            tensor
            for op in graph.get_operations()[first:]
            for tensor in op.outputs
            if op.type not in _NO_LAYERS and tensor.consumers() and _is_numeric(tensor.dtype)
        ]
        if self._chosen:
            layers = [each for each in results if each.op.type.startswith(self._chosen)]
            wanted = {x.name for each in layers for x in (each, each.op.inputs[0])}
            results = [each for each in results if each.name in wanted]
            at = {each.name: position for position, each in enumerate(results)}
            self.inputs_of_chosen = {at[x.name]: at.get(x.op.inputs[0].name) for x in layers}
        self.labels = [f"{_CALL_SCOPES.sub('', each.op.name)} ({each.op.type})" for each in results]
        return results


def _is_numeric(dtype: Any) -> bool:
    return dtype.is_numpy_compatible and types.is_supported(dtype.as_numpy_dtype)
