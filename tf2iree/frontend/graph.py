"""One view of the nodes of a `GraphDef` and of a `FunctionDef`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import schema

PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
_MAX_TENSORS = 1_000_000


@dataclass(eq=False)
class Node:
    name: str
    op: str
    definition: Any
    """Its `OpDef`. For a call by the function's name, that function's signature."""
    attributes: dict[str, Any]
    """Those that the definition has, with the defaults that saving strips put back."""
    proto: Any
    inputs: list[Output] = field(default_factory=list)
    controls: list[Node] = field(default_factory=list)
    """The nodes that must run first, though it takes nothing from them."""

    def dtypes(self, argument: Any) -> list[int]:
        """The dtype of each tensor that one of the definition's inputs or outputs stands for."""
        if argument.type_list_attr:
            return list(self.attributes[argument.type_list_attr].list.type)
        dtype = self.attributes[argument.type_attr].type if argument.type_attr else argument.type
        count = self.attributes[argument.number_attr].i if argument.number_attr else 1
        if count > _MAX_TENSORS:
            raise InvalidValueError(f"node '{self.name}' has more than {_MAX_TENSORS} tensors")
        return [dtype] * count

    def output_dtypes(self) -> list[int]:
        return [dtype for each in self.definition.output_arg for dtype in self.dtypes(each)]

    def predecessors(self) -> list[Node]:
        return [each.node for each in self.inputs] + self.controls


class Output(NamedTuple):
    node: Node
    position: int = 0


class Definitions:
    """A model's functions, and the definitions of its ops."""

    def __init__(self, meta_graph: Any) -> None:
        library = meta_graph.graph_def.library
        self.functions = {each.signature.name: each for each in library.function}
        self._saved_ops = {op.name: op for op in meta_graph.meta_info_def.stripped_op_list.op}

    def find(self, op: str) -> Any:
        """Finds the definition of an op or a function.

        A custom op needs no library loaded, because a SavedModel has its definition.
        """
        if op in self.functions:
            return self.functions[op].signature
        return schema.op_definition(op) or self._saved_ops.get(op)

    def function(self, name: str) -> Any:
        if name not in self.functions:
            raise InvalidValueError(f"the graph is corrupt: it has no function '{name}'")
        return self.functions[name]


class Graph:
    """Parses only the nodes that are reached. Each fed tensor gets a node that stands for it."""

    def __init__(self, protos: Iterable[Any], definitions: Definitions, feeds: Iterable[str]):
        self._protos: Mapping[str, Any] = {proto.name: proto for proto in protos}
        self._definitions = definitions
        self._nodes: dict[str, Node] = {}
        self._unlinked: list[Node] = []
        names = [name.removesuffix(":0") for name in feeds]
        self._fed = {name: Output(Node(name, "_Arg", None, {}, None)) for name in names}
        self.arguments = [self._fed[name] for name in names]

    def output(self, name: str) -> Output:
        """A tensor by its name: `node`, `node:1`, or in a function `node:result:1`."""
        found = self._output(name)
        self._link()
        return found

    def node(self, name: str) -> Node:
        found = self._node(name)
        self._link()
        return found

    def nodes(self) -> list[Node]:
        """All that have been reached, in the order of the file."""
        return [self._nodes[name] for name in self._protos if name in self._nodes]

    def _output(self, name: str) -> Output:
        if fed := self._fed.get(name.removesuffix(":0")):
            return fed
        node_name, *path = name.split(":")
        node, position = self._node(node_name), int(path[-1]) if path else 0
        if len(path) == 2:
            for result in node.definition.output_arg:
                if result.name == path[0]:
                    break
                position += len(node.dtypes(result))
        return Output(node, position)

    def _node(self, name: str) -> Node:
        if name in self._nodes:
            return self._nodes[name]
        if name not in self._protos:
            raise InvalidValueError(f"the graph has no node '{name}'")
        proto = self._protos[name]
        if (definition := self._definitions.find(proto.op)) is None:
            raise InvalidValueError(
                f"node '{name}' is a '{proto.op}', which TensorFlow does not know; "
                "load its library with tf.load_op_library first"
            )
        given = proto.attr
        attributes = {
            each.name: given.get(each.name, each.default_value)
            for each in definition.attr
            if each.name in given or each.HasField("default_value")
        }
        node = self._nodes[name] = Node(name, proto.op, definition, attributes, proto)
        self._unlinked.append(node)
        return node

    def _link(self) -> None:
        while self._unlinked:
            node = self._unlinked.pop()
            for name in node.proto.input:
                if not name.startswith("^"):
                    node.inputs.append(self._output(name))
                elif name[1:] not in self._fed:
                    node.controls.append(self._node(name[1:]))
