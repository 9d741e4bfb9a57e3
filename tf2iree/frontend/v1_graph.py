"""A SavedModel of TensorFlow 1, or a frozen graph: one graph that signatures feed and fetch."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from iree.compiler import ir
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef

from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import (
    Constant,
    Convention,
    Dict,
    Kind,
    Parameter,
    Structure,
    Tensor,
)
from tf2iree.artifact.sip import IndexPath
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import composites, protos
from tf2iree.frontend.body import write_body
from tf2iree.frontend.graph import PLACEHOLDERS, Graph
from tf2iree.frontend.program import INIT_SIGNATURE, Program, Trace, Variable, Writer
from tf2iree.frontend.v1_state import State, node_name, order_table_initializers
from tf2iree.support.spelling import did_you_mean

_OP_SIGNATURES = (INIT_SIGNATURE, "__saved_model_train_op")


class V1Graph(Program):
    def __init__(self, meta_graph: Any, folder: Path, outputs: Sequence[str] | None) -> None:
        super().__init__(meta_graph, folder)
        self._meta_graph = meta_graph
        self._protos = meta_graph.graph_def.node
        order_table_initializers(meta_graph)
        saved = meta_graph.signature_def
        self._signatures = {
            f"signatures/{key}": saved[key] for key in sorted(saved) if key not in _OP_SIGNATURES
        }
        if outputs or not self._signatures:
            signature = self._signature_of(outputs or self._sinks())
            self._signatures = {"signatures/serving_default": signature}

    def functions(self, *, by_default: bool) -> Mapping[str, str]:
        return {name: name for name in self._signatures}

    def traces(self, name: str, *, by_default: bool) -> list[Trace]:
        signature = self._signatures[name]
        feeds = composites.flat_inputs(signature.inputs)
        fetches = {key: signature.outputs[key] for key in sorted(signature.outputs)}
        tensors = {
            key: composites.signature_parts(info)
            for key, info in fetches.items()
            if info.dtype or ":" in info.name or info.HasField("composite_tensor")
        }
        parts = {(key, *at): info for key in tensors for at, info in tensors[key][1].items()}

        def write(writer: Writer, arguments: Sequence[ir.Value]) -> list[ir.Value]:
            graph = Graph(self._protos, self.definitions, [info.name for info in feeds.values()])
            results = [graph.output(info.name) for info in parts.values()]
            targets = [graph.node(info.name) for key, info in fetches.items() if key not in tensors]
            variables = self._state.variables
            handles = {
                node: writer.handle(variables[node.name])
                for node in graph.nodes()
                if node.name in variables
            }
            return write_body(graph, arguments, results, targets, writer.nodes, handles)

        convention = _convention(feeds, fetches, {key: tensors[key][0] for key in tensors})
        result_types = {path: self._type(info) for path, info in parts.items()}
        return [Trace(convention, self._types(feeds), result_types, write)]

    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(self._state.variables.values()))

    @cached_property
    def _state(self) -> State:
        return State(self._meta_graph, self.definitions, self.checkpoint)

    def _sinks(self) -> list[str]:
        """Finds the results of a frozen graph: what it computes and does not use."""
        used = {node_name(name) for proto in self._protos for name in proto.input}
        names = [
            proto.name
            for proto in self._protos
            if proto.name not in used
            and any(not name.startswith("^") for name in proto.input)
            and getattr(self.definitions.find(proto.op), "output_arg", True)
        ]
        if not names or self._state.variables:
            raise InvalidValueError(
                "the graph has no signature; name its results with outputs= or --graph-outputs"
            )
        return names

    def _signature_of(self, outputs: Sequence[str]) -> Any:
        """Fetches `outputs`, and feeds the placeholders that they need."""
        graph, signature = Graph(self._protos, self.definitions, []), SignatureDef()
        names = {proto.name for proto in self._protos}
        for name in outputs:
            if node_name(name) not in names:
                hint = did_you_mean(name, names)
                raise InvalidValueError(f"the graph has no node '{name}'{hint}")
            is_first_output = graph.output(name).node.output_dtypes() and ":" not in name
            fetched = f"{name}:0" if is_first_output else name
            signature.outputs[name.removesuffix(":0")].name = fetched
        for node in graph.nodes():
            if node.op in PLACEHOLDERS:
                signature.inputs[node.name].name = node.name
        return signature

    def _types(self, infos: Mapping[str, Any]) -> dict[IndexPath, TensorType]:
        return {(key,): self._type(info) for key, info in infos.items()}

    def _type(self, info: Any) -> TensorType:
        """A signature that was written by hand may leave the dtype and the shape to the graph."""
        if info.dtype and info.HasField("tensor_shape"):
            return protos.info_type(info)
        node, position = Graph(self._protos, self.definitions, []).output(info.name)
        if position >= len(dtypes := node.output_dtypes()):
            raise InvalidValueError(f"node '{node.name}' has no output {position}")
        shape = protos.shape(node.attributes["shape"].shape) if node.op in PLACEHOLDERS else None
        # Until version 22, a placeholder of any shape was saved as a scalar.
        if shape == () and self._meta_graph.graph_def.versions.producer < 22:
            shape = None
        return TensorType(protos.dtype_name(dtypes[position]), shape)


def _convention(
    feeds: Mapping[str, Any], fetches: Collection[str], tensors: Mapping[str, Structure]
) -> Convention:
    """A fetch that is an op, and not among the `tensors`, gives `None`."""
    kind = Kind.POSITIONAL_OR_KEYWORD if len(feeds) == 1 else Kind.KEYWORD_ONLY
    parameters = [Parameter(key, Tensor(node_name(info.name)), kind) for key, info in feeds.items()]
    result = Dict({key: tensors.get(key, Constant(None)) for key in fetches})
    return Convention(tuple(parameters), result, is_signature=True)
