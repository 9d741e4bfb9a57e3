"""Builds the module: its exports, and the functions and variables that they reach."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree import attributes
from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import CONVENTION_ATTRIBUTE
from tf2iree.dialects.tf import functions, saved_model
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos
from tf2iree.frontend.body import write_body
from tf2iree.frontend.checkpoint import CheckpointError
from tf2iree.frontend.graph import Graph
from tf2iree.frontend.locations import Locations
from tf2iree.frontend.nodes import NodeWriter
from tf2iree.frontend.program import Program, Trace, Variable
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute
from tf2iree.support.dtypes import dtype_name


class ModuleWriter:
    def __init__(self, program: Program) -> None:
        self.module = ir.Module.create()
        self.module.operation.attributes["tf_saved_model.semantics"] = ir.UnitAttr.get()
        self.definitions = program.definitions
        self._locations = Locations(program.folder)
        self.nodes = NodeWriter(program.definitions, self._locations)
        self._functions: dict[str, ir.Operation] = {}
        self._globals: dict[Variable, ir.Operation] = {}
        self._symbols = set(program.definitions.functions)

    def export(self, names: Sequence[str], trace: Trace, *, is_optional: bool) -> None:
        """Adds a trace and all that it calls, or raises and adds no function."""
        known = len(self._functions)
        try:
            with ir.Location.name(names[0]):
                function = self._write_export(names, trace)
            while self.nodes.called:
                if (name := self.nodes.called.pop()) not in self._functions:
                    self._write_function(self.definitions.function(name))
        except InvalidValueError:
            self.nodes.called.clear()
            while len(self._functions) > known:
                self._functions.popitem()[1].erase()
            raise
        if is_optional:
            function.attributes[saved_model.OPTIONAL] = ir.UnitAttr.get()

    def global_tensor(self, variable: Variable) -> ir.Operation:
        if variable not in self._globals:
            value = _load(variable)
            symbol = self._new_symbol(f"__sm_{variable.names[0]}")
            with ir.Location.name(variable.names[0]):
                self._globals[variable] = saved_model.create_global(
                    self.module, symbol, value, variable.type.shape, variable.names
                )
        return self._globals[variable]

    def _write_export(self, names: Sequence[str], trace: Trace) -> ir.Operation:
        self._locations.function = ""
        function = self._start(self._new_symbol(f"__export_{names[0]}"), [*trace.inputs.values()])
        function.attributes[exports.EXPORTED_NAMES] = to_attribute(names)
        function.attributes[CONVENTION_ATTRIBUTE] = to_attribute(trace.convention.to_json())
        for key, paths in (("arg_attrs", trace.inputs), ("res_attrs", trace.results)):
            function.attributes[key] = to_attribute([{exports.INDEX_PATH: p} for p in paths])
        block, writer = ops.body(function), ExportWriter(self, function)
        with ir.InsertionPoint(block):
            results = trace.write(writer, list(block.arguments))
            saved_model.declare_handles(function, writer.bound)
            functions.finish(function, results)
        return function

    def _write_function(self, proto: Any) -> None:
        signature = proto.signature
        self._locations.function = signature.name
        argument_types = [
            TensorType(protos.dtype_name(argument.type), _argument_shape(proto, position))
            for position, argument in enumerate(signature.input_arg)
        ]
        with ir.Location.name(signature.name):
            function = self._start(signature.name, argument_types)
        function.attributes["sym_visibility"] = to_attribute("private")
        for name in sorted(proto.attr):
            function.attributes[f"tf.{name}"] = protos.attribute(proto.attr[name])
        self.nodes.called += self._other_implementations(proto)

        graph = Graph(proto.node_def, self.definitions, [each.name for each in signature.input_arg])
        results = [graph.output(proto.ret[each.name]) for each in signature.output_arg]
        # TensorFlow runs a function's stateful nodes, whether or not anything depends on them.
        stateful = [
            node.name
            for node in proto.node_def
            if getattr(self.definitions.find(node.op), "is_stateful", False)
        ]
        targets = [graph.node(name) for name in (*proto.control_ret.values(), *stateful)]
        block = ops.body(function)
        with ir.InsertionPoint(block):
            values = write_body(graph, list(block.arguments), results, targets, self.nodes, {})
            functions.finish(function, values)

    def _other_implementations(self, proto: Any) -> list[str]:
        """Lists the other implementations of a function's interface.

        Nothing calls them, but inlining may choose one.
        """
        device = _text(proto, attributes.API_PREFERRED_DEVICE)
        if device in (b"", b"CPU"):
            return []
        return [
            name
            for name, other in self.definitions.functions.items()
            if _text(other, attributes.API_IMPLEMENTS) == _text(proto, attributes.API_IMPLEMENTS)
            and _text(other, attributes.API_PREFERRED_DEVICE) != device
        ]

    def _start(self, symbol: str, argument_types: Sequence[TensorType]) -> ir.Operation:
        inputs = [protos.tensor_type(each) for each in argument_types]
        with ir.InsertionPoint(self.module.body):
            function = exports.create_function(symbol, inputs, [], {})
        self._functions[symbol] = function
        return function

    def _new_symbol(self, wanted: str) -> str:
        self._symbols.add(symbol := exports.unused_symbol(wanted, self._symbols))
        return symbol


class ExportWriter:
    """What a trace writes its body with."""

    def __init__(self, module: ModuleWriter, function: ir.Operation) -> None:
        self.nodes = module.nodes
        self.bound: list[ir.Operation] = []
        """The global tensor of each trailing argument."""
        self._module = module
        self._function = function
        self._handles: dict[Variable, ir.Value] = {}

    def handle(self, variable: Variable) -> ir.Value:
        if variable not in self._handles:
            self.bound.append(tensor := self._module.global_tensor(variable))
            self._handles[variable] = saved_model.add_handle(self._function, tensor)
        return self._handles[variable]

    def call(self, name: str, operands: Sequence[ir.Value]) -> list[ir.Value]:
        signature = self._module.definitions.function(name).signature
        if len(operands) != len(signature.input_arg):
            raise InvalidValueError(f"the graph is corrupt: '{name}' has the wrong arguments")
        self.nodes.called.append(name)
        results = [
            protos.tensor_type(TensorType(protos.dtype_name(each.type), None))
            for each in signature.output_arg
        ]
        callee = ir.FlatSymbolRefAttr.get(name)
        return list(ops.create("tf.StatefulPartitionedCall", operands, results, f=callee).results)


def _load(variable: Variable) -> NDArray[Any]:
    name, declared = variable.names[0], variable.type
    if declared.dtype not in (*types.DTYPE_NAMES, "string"):
        raise InvalidValueError(f"variable '{name}' has dtype {declared.dtype}, which IREE lacks")
    value = variable.load()
    if dtype_name(value.dtype) != declared.dtype or not declared.admits(value.shape):
        raise CheckpointError(
            f"variable '{name}' is {declared} in the graph and "
            f"{TensorType(dtype_name(value.dtype), value.shape)} in the weights; "
            "are they another model's?"
        )
    return value


def _argument_shape(function: Any, position: int) -> protos.Shape:
    given = function.arg_attr[position].attr if position in function.arg_attr else {}
    shapes = protos.output_shapes(given)
    return protos.shape(shapes[0]) if shapes else None


def _text(function: Any, attribute: str) -> bytes:
    return function.attr[attribute].s if attribute in function.attr else b""
