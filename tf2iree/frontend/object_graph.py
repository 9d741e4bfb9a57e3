"""A SavedModel of TensorFlow 2: a graph of objects that hold functions and variables."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import (
    Constant,
    Convention,
    Dict,
    Kind,
    Parameter,
    Tensor,
    children,
)
from tf2iree.artifact.sip import IndexPath
from tf2iree.dialects.tf import saved_model
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos, structures
from tf2iree.frontend.assets import asset_constant
from tf2iree.frontend.checkpoint import CheckpointError
from tf2iree.frontend.mutable_tables import nodes_under, table_variables
from tf2iree.frontend.object_paths import KERAS_EXPORT, is_keras_2, object_paths
from tf2iree.frontend.program import Program, Trace, Variable, Writer
from tf2iree.mlir import ops


class ObjectGraph(Program):
    def __init__(self, meta_graph: Any, folder: Path) -> None:
        super().__init__(meta_graph, folder)
        self._meta_graph = meta_graph
        self._nodes = list(meta_graph.object_graph_def.nodes)
        self._concrete = meta_graph.object_graph_def.concrete_functions
        self._paths = object_paths(self._nodes)
        self._functions = {
            path.name: path
            for id_, node in enumerate(self._nodes)
            if _trace_names(node)
            for path in self._paths[id_]
        }

    def functions(self, *, by_default: bool) -> Mapping[str, int]:
        return {
            name: path.objects[-1]
            for name, path in self._functions.items()
            if path.is_default or not by_default
        }

    def traces(self, name: str, *, by_default: bool) -> list[Trace]:
        *_, owner, id_ = self._functions[name].objects
        node = self._nodes[id_]
        if self._nodes[owner].user_object.identifier == "signature_map":
            return [self._flat_trace(node.bare_concrete_function, name.partition("/")[2])]
        saved = getattr(node, node.WhichOneof("kind"))
        if not saved.HasField("function_spec"):
            return [self._flat_trace(saved, "")]
        traces: dict[str, Trace] = {}
        is_keras = is_keras_2(self._nodes[owner])
        for concrete in _trace_names(node):
            trace = self._trace(concrete, saved.function_spec, node.HasField("function"))
            # Keras 2 traces each call twice. One has the inputs' own names, which `shapes` needs.
            if _call_key(trace) not in traces or (is_keras and _has_own_names(trace)):
                traces[_call_key(trace)] = trace
        found = list(traces.values())
        if by_default and is_keras and name == "__call__":
            # The others write batch-norm statistics, which would stop them being folded.
            return [trace for trace in found if not _is_training(trace)] or found
        return found

    def variables(self) -> list[Variable]:
        return [
            *self._variables.values(),
            *(each for pair in self._tables.values() for each in pair),
        ]

    @cached_property
    def _tables(self) -> dict[int, list[Variable]]:
        """The keys and the values of each mutable table."""
        tables = {}
        for id_, node in enumerate(self._nodes):
            for create in self._own_traces(node, "_create_resource")[:1]:
                names = [path.name for path in self._paths[id_]] or [f"table_{id_}"]
                bound = (self._nodes[each] for each in self._concrete[create].bound_inputs)
                captured = [self._constant(each) for each in bound if each.HasField("constant")]
                nodes = [*nodes_under(create, self.definitions), *captured]
                if parts := table_variables(nodes, names, partial(self._load_part, id_, names[0])):
                    tables[id_] = parts
        return tables

    def _own_traces(self, node: Any, name: str) -> Sequence[str]:
        own = (self._nodes[child.node_id] for child in node.children if child.local_name == name)
        return [trace for each in own for trace in _trace_names(each)]

    def _constant(self, node: Any) -> Any:
        return self._graph_nodes[node.constant.operation]

    @cached_property
    def _variables(self) -> dict[int, Variable]:
        return {
            id_: Variable(
                tuple(path.name for path in self._paths[id_]) or (f"{node.variable.name}_{id_}",),
                protos.spec_type(node.variable),
                partial(self._load, id_),
            )
            for id_, node in enumerate(self._nodes)
            if node.HasField("variable")
        }

    def _trace(self, name: str, function_spec: Any, is_polymorphic: bool) -> Trace:
        call = self._concrete[name].canonicalized_input_signature
        parameters, inputs = structures.Signature(function_spec).bind(call)
        if not is_polymorphic:  # A concrete function remembers its Python arguments.
            parameters = tuple(
                dataclasses.replace(each, default=each.value)
                if isinstance(each.value, Constant)
                else each
                for each in parameters
            )
        has_signature = not function_spec.input_signature.HasField("none_value")
        is_keras_export = self._nodes[0].user_object.identifier == KERAS_EXPORT
        casts_arrays = has_signature or is_keras_export or not is_polymorphic
        return self._with_results(name, parameters, inputs, casts_arrays=casts_arrays)

    def _flat_trace(self, saved: Any, key: str) -> Trace:
        """Describes the trace of a signature.

        A signature takes one tensor for each of its keywords, in their order.
        """
        name, signature = saved.concrete_function_name, structures.Signature(saved.function_spec)
        call = self._concrete[name].canonicalized_input_signature
        flat = [type_ for _, type_ in structures.tensor_types(call)]
        signatures = self._meta_graph.signature_def
        declared = signatures[key].inputs if key in signatures else {}
        parameters, inputs = [], dict[IndexPath, TensorType]()
        for position, keyword in enumerate(saved.argument_keywords):
            by_position = position < saved.allowed_positional_arguments
            kind = Kind.POSITIONAL_OR_KEYWORD if by_position else Kind.KEYWORD_ONLY
            parameters.append(Parameter(keyword, Tensor(keyword), kind, signature.default(keyword)))
            inputs[keyword,] = (
                protos.info_type(declared[keyword]) if keyword in declared else flat[position]
            )
        return self._with_results(name, tuple(parameters), inputs, is_signature=True)

    def _with_results(
        self,
        name: str,
        parameters: tuple[Parameter, ...],
        inputs: Mapping[IndexPath, TensorType],
        **flags: bool,
    ) -> Trace:
        output = self._concrete[name].output_signature
        convention = Convention(parameters, structures.structure(output), **flags)
        results = dict(structures.tensor_types(output))

        def write(writer: Writer, arguments: Sequence[ir.Value]) -> list[ir.Value]:
            values = self._call(name, arguments, writer, {})
            if len(values) < len(results):
                raise InvalidValueError(f"the graph is corrupt: '{name}' has too few results")
            return values[: len(results)]

        return Trace(convention, inputs, results, write)

    def _call(
        self,
        name: str,
        arguments: Sequence[ir.Value],
        writer: Writer,
        resources: dict[int, ir.Value],
    ) -> list[ir.Value]:
        bound = [self._capture(id_, writer, resources) for id_ in self._concrete[name].bound_inputs]
        return writer.call(name, [*arguments, *bound])

    def _capture(self, id_: int, writer: Writer, resources: dict[int, ir.Value]) -> ir.Value:
        node = self._nodes[id_]
        match node.WhichOneof("kind"):
            case "variable":
                return writer.handle(self._variables[id_])
            case "constant":
                value = self._constant(node).attr["value"]
                type_ = protos.tensor_type(protos.info_type(value.tensor))
                attribute = writer.nodes.attribute(value)
                return ops.create("tf.Const", [], [type_], value=attribute).result
            case "asset":
                file = self._meta_graph.asset_file_def[node.asset.asset_file_def_index].filename
                return asset_constant(self.folder, file)
            case "resource" if id_ in self._tables:
                parts = [writer.handle(each) for each in self._tables[id_]]
                type_ = protos.tensor_type(TensorType("resource", ()))
                return ops.create(saved_model.MUTABLE_TABLE, parts, [type_]).result
            case "resource" if id_ not in resources:
                # A static table is the same whenever it is built, so each export builds its own.
                create = self._own_traces(node, "_create_resource")[0]
                resources[id_] = self._call(create, [], writer, resources)[0]
                for initialize in self._own_traces(node, "_initialize"):
                    self._call(initialize, [], writer, resources)
        if id_ not in resources:
            raise InvalidValueError(f"it captures a {node.WhichOneof('kind')}, which is no tensor")
        return resources[id_]

    @cached_property
    def _graph_nodes(self) -> dict[str, Any]:
        return {node.name: node for node in self._meta_graph.graph_def.node}

    def _load(self, id_: int) -> NDArray[Any]:
        if id_ not in self._checkpoint_keys:
            name = self._variables[id_].names[0]
            raise CheckpointError(f"the weights lack variable '{name}'; are they another model's?")
        return self.checkpoint.read(self._checkpoint_keys[id_])

    def _load_part(self, id_: int, name: str, part: str) -> NDArray[Any]:
        if id_ not in self._checkpoint_keys:
            raise InvalidValueError(f"the table '{name}' is not saved with the weights")
        return self.checkpoint.read(f"{self._checkpoint_keys[id_]}-{part}")

    @cached_property
    def _checkpoint_keys(self) -> dict[int, str]:
        return self.checkpoint.keys(self._nodes)


def _trace_names(node: Any) -> Sequence[str]:
    if node.HasField("bare_concrete_function"):
        return [node.bare_concrete_function.concrete_function_name]
    return node.function.concrete_functions


def _call_key(trace: Trace) -> str:
    """Equal for two traces that take the same calls: they may differ in their specs' names."""

    def unnamed(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {} if [key for key, _ in pairs] == ["name"] else dict(pairs)

    values = dataclasses.asdict(trace.convention.inputs, dict_factory=unnamed)
    return repr((values, trace.inputs))


def _has_own_names(trace: Trace) -> bool:
    first = trace.convention.inputs
    while items := children(first):
        first = items[0][1]
    name = first.name if isinstance(first, Tensor) else None
    return name is not None and not re.fullmatch(r"inputs([/_].*)?", name)


def _is_training(trace: Trace) -> bool:
    values = {each.name: each.value for each in trace.convention.parameters}
    for each in trace.convention.parameters:
        if each.kind is Kind.VAR_KEYWORD and isinstance(each.value, Dict):
            values |= each.value.items
    return values.get("training") == Constant(True)
