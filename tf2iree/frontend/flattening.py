"""Turns a SavedModel of TensorFlow 2 into one flat graph, so that it can be cut at any node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import schema
from tf2iree.frontend.cutting import declared_signatures, main_signature
from tf2iree.frontend.graph import Definitions, Graph, Output
from tf2iree.frontend.program import INIT_SIGNATURE
from tf2iree.frontend.v1_state import node_name
from tf2iree.frontend.wiring import Wiring, tensor_name
from tf2iree.mlir.exports import unused_symbol

NodeDef = schema.message("NodeDef")

_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_MOST_NODES = 2_000_000
"""Functions that call each other twice over would make a graph of any size."""


def flatten(meta_graph: Any) -> None:
    """Inlines the calls of the serving signature, the restore op and the init op.

    A node keeps the name that it has in its function, with a number if that is taken. The
    signature's tensors get its keys as their names.
    """
    if (signature := main_signature(meta_graph)) is None:
        raise InvalidValueError(
            "only a SavedModel's serving signature can be cut, and this one has none; save the "
            "function with signatures=, or choose whole functions with exported_names"
        )
    for key, other in declared_signatures(meta_graph).items():
        if other != signature:
            del meta_graph.signature_def[key]
    infos = [*signature.inputs.items(), *signature.outputs.items()]
    roots = [info.name for _, info in infos] + [meta_graph.saver_def.restore_op_name]
    if INIT_SIGNATURE in meta_graph.signature_def:
        roots += [info.name for info in meta_graph.signature_def[INIT_SIGNATURE].outputs.values()]
    wiring = Wiring(meta_graph.graph_def.node)
    graph = _FlatGraph(Definitions(meta_graph))
    for name in wiring.in_order(wiring.needed(roots, [])):
        graph.add(wiring.nodes[name])
    for key, info in sorted(signature.inputs.items()):
        if info.name:
            info.name = graph.rename(node_name(info.name), key)
    for key, info in sorted(signature.outputs.items()):
        if info.name:
            info.name = graph.name_tensor(info.name, info.dtype, key)
    graph.inline()
    del meta_graph.graph_def.node[:]
    meta_graph.graph_def.node.extend(graph.nodes.values())
    meta_graph.ClearField("object_graph_def")


class _FlatGraph:
    def __init__(self, definitions: Definitions) -> None:
        self.nodes: dict[str, Any] = {}
        self._definitions = definitions
        self._calls: list[Any] = []
        self._moved: dict[str, str] = {}
        """The tensor that stands for each result of an inlined call."""

    def add(self, proto: Any) -> Any:
        """Adds a copy of a node, under a name of its own."""
        node = NodeDef()
        node.CopyFrom(proto)
        node.name = unused_symbol(proto.name, self.nodes)
        self.nodes[node.name] = node
        if node.op in _CALLS or node.op in self._definitions.functions:
            self._calls.append(node)
        return node

    def rename(self, placeholder: str, name: str) -> str:
        """Puts a placeholder of the given name ahead of one, which then only passes it on."""
        old = self.nodes[placeholder]
        new = self.add(NodeDef(name=name, op=old.op, attr=old.attr))
        old.CopyFrom(_identity(placeholder, new.name, old.attr["dtype"].type))
        return tensor_name(new.name)

    def name_tensor(self, tensor: str, dtype: int, name: str) -> str:
        return tensor_name(self.add(_identity(name, tensor, dtype)).name)

    def inline(self) -> None:
        # The serving call goes first, and so its nodes keep their names.
        self._calls.sort(key=lambda call: "signature_wrapper" in call.attr["f"].func.name)
        while self._calls:
            self._inline(self._calls.pop())
            if len(self.nodes) > _MOST_NODES:
                raise InvalidValueError(f"the graph is recursive, or has over {_MOST_NODES} nodes")
        for node in self.nodes.values():
            node.input[:] = [self._resolve(name) for name in node.input]

    def _inline(self, call: Any) -> None:
        """Adds the function's nodes. The call stays as a `NoOp` that waits for them."""
        function = self._definitions.function(
            call.attr["f"].func.name if call.op in _CALLS else call.op
        )
        parameters = [each.name for each in function.signature.input_arg]
        operands = [name for name in call.input if not name.startswith("^")]
        controls = list(call.input[len(operands) :])
        graph = Graph(function.node_def, self._definitions, parameters)
        arguments = dict(zip(graph.arguments, operands, strict=True))
        copies = {proto.name: self.add(proto) for proto in function.node_def}

        def tensor(output: Output) -> str:
            return arguments.get(output) or f"{copies[output.node.name].name}:{output.position}"

        def after(names: Sequence[str]) -> list[str]:
            return [f"^{name}" for name in dict.fromkeys(names)]

        for name, copy in copies.items():
            node = graph.node(name)
            waits = after([copies[each.name].name for each in node.controls])
            is_first = not node.inputs or any(each in arguments for each in node.inputs)
            copy.input[:] = [*map(tensor, node.inputs), *waits, *(controls * is_first)]
        results = [
            tensor(graph.output(function.ret[x.name])) for x in function.signature.output_arg
        ]
        self._moved |= {f"{call.name}:{position}": each for position, each in enumerate(results)}
        effects = [copies[name].name for name in function.control_ret.values()]
        waits = after([*sorted(effects), *map(node_name, results)])
        call.CopyFrom(NodeDef(name=call.name, op="NoOp", input=[*controls, *waits]))

    def _resolve(self, name: str) -> str:
        for _ in range(len(self._moved)):
            if tensor_name(name) not in self._moved:
                break
            name = self._moved[tensor_name(name)]
        return name.removesuffix(":0")


def _identity(name: str, source: str, dtype: int) -> Any:
    node = NodeDef(name=name, op="Identity", input=[source])
    node.attr["T"].type = dtype
    return node
