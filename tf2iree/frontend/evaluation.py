"""The one place where a model's own ops run while it is compiled: its variables' initializers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos
from tf2iree.frontend.graph import Node, Output
from tf2iree.frontend.ordering import ordered
from tf2iree.support.quiet import silenced

_HARMLESS = frozenset(
    {"Const", "Identity", "Fill", "ZerosLike", "OnesLike", "Cast", "Range", "Shape", "Reshape"}
    | {"Pack", "ConcatV2", "Tile", "Transpose", "BroadcastTo", "ExpandDims", "StridedSlice"}
    | {"Add", "AddV2", "Sub", "Mul", "RealDiv", "Neg", "Sqrt", "MatMul"}
)


def evaluate(output: Output, given: Callable[[Node], NDArray[Any] | None]) -> NDArray[Any]:
    """The value of a tensor that plain arithmetic computes from constants and `given` nodes."""
    known: dict[Node, Any] = {}

    def needs(node: Node) -> list[Node]:
        if (value := given(node)) is not None:
            known[node] = value
            return []
        if node.op not in _HARMLESS:
            raise InvalidValueError(
                f"a variable's first value needs node '{node.name}', and {node.op} does not run "
                "at compile time; save the variable in the checkpoint"
            )
        return [each.node for each in node.inputs]

    nodes = ordered([output.node], needs, lambda node: node.name)
    with silenced(), tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        tensors: dict[Node, Any] = {}
        for node in nodes:
            if node.op == "Const":
                known[node] = protos.array(node.attributes["value"].tensor)
            if node in known:
                tensors[node] = tf.constant(known[node])
            else:
                inputs = [tensors[each.node] for each in node.inputs]
                tensors[node] = graph.create_op(node.op, inputs, attrs=node.attributes).outputs[0]
        try:
            return np.asarray(session.run(tensors[output.node]))
        except tf.errors.OpError as error:
            raise InvalidValueError(f"'{output.node.name}' fails: {error.message}") from error
