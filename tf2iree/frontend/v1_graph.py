"""A TF1 SavedModel, a checkpoint or a frozen model: one graph that signatures feed and fetch."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from iree.compiler import ir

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
from tf2iree.frontend.assets import asset_constant, asset_tensors
from tf2iree.frontend.body import write_body
from tf2iree.frontend.checkpoint import Checkpoint
from tf2iree.frontend.cutting import SERVING, cut, declared_signatures, lone_node, other_inputs
from tf2iree.frontend.graph import PLACEHOLDERS, Graph, Node
from tf2iree.frontend.program import Program, Trace, Variable, Writer
from tf2iree.frontend.v1_state import State, node_name, order_table_initializers
from tf2iree.frontend.wiring import VARIABLES, Wiring


class V1Graph(Program):
    def __init__(
        self, meta_graph: Any, path: Path, inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        """`path` is the graph's file. `inputs` and `outputs` cut the graph."""
        super().__init__(meta_graph, path.parent)
        if path.suffix == ".meta":
            self.checkpoint = Checkpoint(path.parent, path.stem)
        self._meta_graph = meta_graph
        self._protos = meta_graph.graph_def.node
        signatures = declared_signatures(meta_graph)
        if inputs or outputs or not signatures:
            signatures = {SERVING: cut(meta_graph, inputs, outputs)}
        self._signatures = {f"signatures/{key}": each for key, each in signatures.items()}
        order_table_initializers(meta_graph)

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
            assets = asset_tensors(self._meta_graph)
            arguments = [
                *arguments,
                *(asset_constant(self.folder, each) for each in assets.values()),
            ]
            fed = [*(info.name for info in feeds.values()), *assets]
            graph = Graph(self._protos, self.definitions, fed)
            results = [graph.output(info.name) for info in parts.values()]
            targets = [graph.node(info.name) for key, info in fetches.items() if key not in tensors]
            self._check_is_complete(graph, signature)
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

    def _check_is_complete(self, graph: Graph, signature: Any) -> None:
        """Refuses a graph that needs a value which neither the call nor the file gives."""
        for node in graph.nodes():
            if node.op in PLACEHOLDERS:
                sides = (signature.inputs, signature.outputs)
                ends = ([info.name for info in side.values()] for side in sides)
                missing = [x.removesuffix(":0") for x in other_inputs(Wiring(self._protos), *ends)]
                raise InvalidValueError(
                    f"it needs the placeholder '{node.name}', and does not feed it; feed what the "
                    f"signature lacks with inputs={missing or [node.name]} or --graph-inputs"
                )
            if node.op in VARIABLES and not self._meta_graph.HasField("meta_info_def"):
                raise InvalidValueError(
                    f"the graph is not frozen, and has no value for the variable '{node.name}'; "
                    "give the checkpoint's .meta file, or the frozen graph"
                )

    def _types(self, infos: Mapping[str, Any]) -> dict[IndexPath, TensorType]:
        return {(key,): self._type(info) for key, info in infos.items()}

    def _type(self, info: Any) -> TensorType:
        """A signature that was written by hand may leave the dtype and the shape to the graph."""
        if info.dtype and info.HasField("tensor_shape"):
            return protos.info_type(info)
        name, _, digits = info.name.partition(":")
        if name not in self._by_name:
            raise InvalidValueError(f"the graph has no node '{name}'")
        node, position = lone_node(self._by_name[name], self.definitions), int(digits or 0)
        if position >= len(dtypes := node.output_dtypes()):
            raise InvalidValueError(f"node '{node.name}' has no output {position}")
        return TensorType(protos.dtype_name(dtypes[position]), self._saved_shape(node, position))

    def _saved_shape(self, node: Node, position: int) -> protos.Shape:
        if node.op in (*PLACEHOLDERS, "PlaceholderWithDefault"):
            shape = protos.shape(node.attributes["shape"].shape)
            # Until version 22, a placeholder of any shape was saved as a scalar.
            is_old = node.op in PLACEHOLDERS and self._meta_graph.graph_def.versions.producer < 22
            if shape is None or (shape == () and is_old):
                return () if node.name in self._scalars else None
            return shape
        shapes = protos.output_shapes(node.proto.attr)
        if node.op == "IteratorGetNext":
            shapes = node.attributes["output_shapes"].list.shape
        return protos.shape(shapes[position]) if position < len(shapes) else None

    @cached_property
    def _scalars(self) -> set[str]:
        return Wiring(self._protos).scalars()

    @cached_property
    def _by_name(self) -> dict[str, Any]:
        return {proto.name: proto for proto in self._protos}


def _convention(
    feeds: Mapping[str, Any], fetches: Collection[str], tensors: Mapping[str, Structure]
) -> Convention:
    """A fetch that is an op, and not among the `tensors`, gives `None`."""
    kind = Kind.POSITIONAL_OR_KEYWORD if len(feeds) == 1 else Kind.KEYWORD_ONLY
    parameters = [Parameter(key, Tensor(node_name(info.name)), kind) for key, info in feeds.items()]
    result = Dict({key: tensors.get(key, Constant(None)) for key in fetches})
    return Convention(tuple(parameters), result, is_signature=True)
