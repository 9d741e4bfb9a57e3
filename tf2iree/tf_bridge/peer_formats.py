"""Converts a call of a model for LiteRT, ONNX Runtime or OpenVINO, to time them beside us.

Their converters are noisy and can abort, so this is a program of its own. It reads the pickled
arguments of `convert` from standard input.
"""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tf2iree.runtime.calls import Call
from tf2iree.support.files import write_atomically
from tf2iree.tf_bridge import oracle

_ONNX_OPSET = 18
_LOOPS = ("While", "StatelessWhile")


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
    write_atomically(output, _CONVERTERS[output.suffix](_freeze(model, call)))


def litert_converter(model: Path, call: Call) -> Any:
    """Gives LiteRT's converter, for a caller that has options to set."""
    return _litert_converter(_freeze(model, call))


def _freeze(model: Path, call: Call) -> _Frozen:
    loaded = oracle.load(model)
    function = convert_variables_to_constants_v2(
        oracle.flat_function(loaded, call), lower_control_flow=False, aggressive_inlining=True
    )
    inputs, outputs = ([each.name for each in side] for side in (function.inputs, function.outputs))
    return _Frozen(function.graph, function.graph.as_graph_def(), inputs, outputs)


def _to_litert(frozen: _Frozen) -> bytes:
    return _litert_converter(frozen).convert()


def _litert_converter(frozen: _Frozen) -> Any:
    _fix_shapes_in_loops(frozen)
    imported = tf.compat.v1.wrap_function(
        lambda: tf.import_graph_def(frozen.definition, name=""), []
    )
    function = imported.prune(frozen.inputs, frozen.outputs)
    return tf.lite.TFLiteConverter.from_concrete_functions([function])


def _to_onnx(frozen: _Frozen) -> bytes:
    import tf2onnx

    _replace_erfc(frozen)
    model, _ = tf2onnx.convert.from_graph_def(
        frozen.definition, input_names=frozen.inputs, output_names=frozen.outputs, opset=_ONNX_OPSET
    )
    return model.SerializeToString()


def _fix_shapes_in_loops(frozen: _Frozen) -> None:
    """Fixes the shapes that loops carry.

    LiteRT needs fixed shapes in a loop, and Keras leaves the batch and the outputs open.

    Every unknown size is taken for the batch. If that is wrong, so is the answer, which is checked.
    """
    nodes = {node.name: node for node in frozen.definition.node}
    functions = {each.signature.name: each for each in frozen.definition.library.function}
    batch = next(iter(frozen.graph.get_tensor_by_name(frozen.inputs[0]).shape), 1)
    _fix_element_shapes(frozen.definition.node, batch)
    for op in frozen.graph.get_operations():
        node = nodes[op.name]
        if op.type in _LOOPS:
            for shape in node.attr["output_shapes"].list.shape:
                for dimension in shape.dim:
                    dimension.size = batch if dimension.size < 0 else dimension.size
            body = functions[op.get_attr("body").name]
            _fix_element_shapes(body.node_def, batch)
            body.signature.name += "_fixed"  # TensorFlow remembers the old body under its name.
            node.attr["body"].func.name = body.signature.name
        elif op.type == "TensorListStack":
            handle = op.inputs[0]
            while handle.op.type in _LOOPS:
                handle = handle.op.inputs[handle.value_index]
            if handle.op.type == "TensorListReserve":
                sizes = tf.make_ndarray(nodes[op.inputs[1].op.name].attr["value"].tensor)
                nodes[handle.op.name].input[0] = _add_constant(frozen, node, sizes, tf.int32)


def _fix_element_shapes(nodes: Sequence[Any], batch: int) -> None:
    constants = {node.name: node.attr["value"].tensor for node in nodes if node.op == "Const"}
    for node in nodes:
        if node.op in ("TensorListFromTensor", "TensorListGetItem", "TensorListStack"):
            name = [each for each in node.input if each[0] != "^"][-1].partition(":")[0]
            if name in constants and (sizes := tf.make_ndarray(constants[name])).ndim:
                sizes[sizes < 0] = batch
                constants[name].CopyFrom(tf.make_tensor_proto(sizes))


def _replace_erfc(frozen: _Frozen) -> None:
    """Replaces `Erfc` by `Erf`.

    ONNX has no `Erfc`, which TensorFlow's GELU uses.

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
