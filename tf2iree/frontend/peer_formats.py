"""Converts a call of a model for LiteRT, ONNX Runtime or OpenVINO, to time them beside us.

Their converters are noisy and can abort, so this is a program of its own. It reads the pickled
arguments of `convert` from standard input.
"""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.framework.function_def_to_graph import function_def_to_graph

from tf2iree.calls import Call
from tf2iree.files import write_atomically
from tf2iree.frontend import oracle

_ONNX_OPSET = 18


@dataclass(frozen=True)
class _Frozen:
    graph: Any
    """A `tf.Graph`, for the shapes of its tensors."""
    definition: Any
    """Its `GraphDef`, which may be edited."""
    inputs: list[str]
    outputs: list[str]


def convert(model: Path, call: Call, output: Path) -> None:
    """The output's suffix names the format."""
    loaded = oracle.load(model)
    function = convert_variables_to_constants_v2(
        oracle.flat_function(loaded, call), lower_control_flow=False, aggressive_inlining=True
    )
    inputs, outputs = ([each.name for each in side] for side in (function.inputs, function.outputs))
    frozen = _Frozen(function.graph, function.graph.as_graph_def(), inputs, outputs)
    write_atomically(output, _CONVERTERS[output.suffix](frozen))


def _to_litert(frozen: _Frozen) -> bytes:
    _give_tensor_lists_shapes(frozen)
    imported = tf.compat.v1.wrap_function(
        lambda: tf.import_graph_def(frozen.definition, name=""), []
    )
    function = imported.prune(frozen.inputs, frozen.outputs)
    return tf.lite.TFLiteConverter.from_concrete_functions([function]).convert()


def _to_onnx(frozen: _Frozen) -> bytes:
    import tf2onnx

    _replace_erfc(frozen)
    model, _ = tf2onnx.convert.from_graph_def(
        frozen.definition, input_names=frozen.inputs, output_names=frozen.outputs, opset=_ONNX_OPSET
    )
    return model.SerializeToString()


def _give_tensor_lists_shapes(frozen: _Frozen) -> None:
    """LiteRT needs the shape of a loop's outputs ahead of the loop, and Keras leaves it open."""
    nodes = {node.name: node for node in frozen.definition.node}
    functions = {each.signature.name: each for each in frozen.definition.library.function}
    # A size that is still unknown is taken for the batch. The answer is checked later.
    batch = next(iter(frozen.graph.get_tensor_by_name(frozen.inputs[0]).shape), 1)
    for loop in frozen.graph.get_operations():
        if loop.type not in ("While", "StatelessWhile"):
            continue
        shapes = [each.shape for each in loop.inputs]
        body = function_def_to_graph(functions[loop.get_attr("body").name], input_shapes=shapes)
        for handle, argument in zip(loop.inputs, body.inputs, strict=True):
            items = [op.inputs[2] for op in argument.consumers() if op.type == "TensorListSetItem"]
            if handle.op.type == "TensorListReserve" and items and items[0].shape.rank is not None:
                reserve = nodes[handle.op.name]
                sizes = [batch if size is None else size for size in items[0].shape]
                reserve.input[0] = _add_constant(frozen, reserve, sizes, tf.int32)


def _replace_erfc(frozen: _Frozen) -> None:
    """ONNX has no `Erfc`, which TensorFlow's GELU uses.

    In a GELU, `erfc(-x * c)` becomes `erf(x / (1 / c)) + 1`, the form that ONNX Runtime fuses.
    """
    nodes = {node.name: node for node in frozen.definition.node}
    for op in frozen.graph.get_operations():
        if op.type != "Erfc":
            continue
        node, (argument,) = nodes[op.name], op.inputs
        x, divisor = argument, -1.0
        if argument.op.type == "Mul" and argument.op.inputs[0].op.type == "Neg":
            factor = tf.get_static_value(argument.op.inputs[1])
            if factor is not None and factor.size == 1:
                x, divisor = argument.op.inputs[0].op.inputs[0], 1 / factor.item()
        scale = _add_constant(frozen, node, divisor, x.dtype)
        erf = _add_op(frozen, node, "Erf", _add_op(frozen, node, "RealDiv", x.name, scale))
        node.op, node.input[:] = "AddV2", [erf, _add_constant(frozen, node, 1.0, x.dtype)]


def _add_op(frozen: _Frozen, beside: Any, op: str, *inputs: str) -> str:
    name = f"{beside.name}/{len(frozen.definition.node)}"
    frozen.definition.node.add(name=name, op=op, input=inputs, attr={"T": beside.attr["T"]})
    return name


def _add_constant(frozen: _Frozen, beside: Any, value: Any, dtype: Any) -> str:
    name = f"{beside.name}/{len(frozen.definition.node)}"
    node = frozen.definition.node.add(name=name, op="Const")
    node.attr["dtype"].type = dtype.as_datatype_enum
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, dtype))
    return name


def _to_graph_def(frozen: _Frozen) -> bytes:
    return frozen.definition.SerializeToString()


_CONVERTERS: dict[str, Callable[[_Frozen], bytes]] = {
    ".tflite": _to_litert,
    ".onnx": _to_onnx,
    ".pb": _to_graph_def,
}

if __name__ == "__main__":
    try:
        convert(*pickle.load(sys.stdin.buffer))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")
