"""The variables and tables of a TF1 graph, as they are once it is restored and initialised."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos
from tf2iree.frontend.checkpoint import Checkpoint
from tf2iree.frontend.dataflow import kind, origin
from tf2iree.frontend.evaluation import evaluate
from tf2iree.frontend.graph import Definitions, Graph, Node, Output
from tf2iree.frontend.program import INIT_SIGNATURE, Variable

_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_ASSIGNS = ("Assign", "AssignVariableOp")
_HAS_VALUE = ("IsVariableInitialized", "VarIsInitializedOp")
_LONGEST_CHAIN = 8
"""Of nodes that only pass a value on. TensorFlow makes a few, and a corrupt graph a cycle."""
_TABLE_INITIALIZERS = ("InitializeTable", "LookupTableImport")


def node_name(input_name: str) -> str:
    return input_name.removeprefix("^").partition(":")[0]


def order_table_initializers(meta_graph: Any) -> None:
    """Makes each use of a static table depend on its initializer, which then becomes its part."""
    nodes = meta_graph.graph_def.node
    tables = {node.name for node in nodes if node.op in ("HashTable", "HashTableV2")}
    listed = set(_collection(meta_graph, "table_initializer"))
    initializers: dict[str, str] = {}
    users = defaultdict(list)
    for node in nodes:
        for table in tables.intersection(map(node_name, node.input)):
            if node.op.startswith(_TABLE_INITIALIZERS) or node.name in listed:
                initializers.setdefault(table, node.name)
            else:
                users[table].append(node)
    for table, initializer in initializers.items():
        for node in users[table]:
            node.input.append(f"^{initializer}")


class State:
    def __init__(self, meta_graph: Any, definitions: Definitions, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._protos = meta_graph.graph_def.node
        self._definitions = definitions
        self._restores = self._updates([meta_graph.saver_def.restore_op_name])
        self._initializers = self._updates(init_ops(meta_graph))
        self.variables: dict[str, Variable] = {}
        """By the name of each node that stands for one."""
        shared: dict[bytes, Variable] = {}
        for node in self._protos:
            if node.op in _VARIABLES:
                dtype, shape = node.attr["dtype"].type, protos.shape(node.attr["shape"].shape)
                if node.op == "Variable":  # It saves an unknown shape as a scalar's.
                    shape = shape or None
                type_ = TensorType(protos.dtype_name(dtype), shape)
                variable = Variable((node.name,), type_, partial(self._load, node.name))
                key = node.attr["shared_name"].s if "shared_name" in node.attr else b""
                self.variables[node.name] = shared.setdefault(key, variable) if key else variable

    def _updates(self, targets: list[str]) -> dict[str, list[Node]]:
        """The nodes that write each variable when the targets run."""
        graph = Graph(self._protos, self._definitions, [])
        for name in filter(None, targets):
            graph.node(node_name(name))
        updates = defaultdict(list)
        for node in graph.nodes():
            if node.inputs and any(word in node.op for word in ("Assign", "Apply", "Scatter")):
                updates[node.inputs[0].node.name].append(node)
        return updates

    def _load(self, name: str) -> NDArray[Any]:
        match self._initializers.get(name):
            case None:
                return self._restored(name)
            case [node] if node.op in _ASSIGNS:
                return evaluate(node.inputs[1], self._before_initialization)
        raise InvalidValueError(f"the model's init op does more than assign '{name}' once")

    def _before_initialization(self, node: Node) -> NDArray[Any] | None:
        if (variable := _variable_read_by(node)) is None:
            return None
        if variable.name in self._initializers and variable.name in self._restores:
            raise InvalidValueError(f"the model's init op both reads and writes '{variable.name}'")
        return self._load(variable.name)

    def _restored(self, name: str) -> NDArray[Any]:
        """Reads a variable's value from the checkpoint.

        A saver may rename a variable, or store it as a slice of a partitioned one.
        """
        if name not in self._restores:
            raise InvalidValueError(f"variable '{name}' is neither saved nor set by the init op")
        restore, position = _restore_of(self._restores[name])
        if restore is None:
            return self._checkpoint.read(name)
        key, layout = (
            protos.array(each.node.attributes["value"].tensor).flat[position].decode()
            for each in restore.inputs[1:3]
        )
        value = self._checkpoint.read(key)
        return np.ascontiguousarray(value[_slices(layout)]) if layout else value


def _slices(layout: str) -> tuple[slice, ...]:
    """Parses where a slice lies in its partitioned variable.

    A layout is the whole shape, then "start,length" or "-" for each axis: "6 4 0,3:-".
    """
    extents = [each.partition(",") for each in layout.split()[-1].split(":")]
    return tuple(slice(int(at), int(at) + int(n)) if n else slice(None) for at, _, n in extents)


def _variable_read_by(node: Node) -> Node | None:
    """Finds the variable whose value an initializer reads.

    An initializer reads a variable through a conditional on whether that has a value yet.
    """
    source = node.inputs[-1] if node.op == "Merge" else Output(node)
    for _ in range(_LONGEST_CHAIN):
        node = source.node
        if node.op in _VARIABLES:
            return node
        is_guard = kind(node) == "Switch" and origin(node.inputs[1]).node.op in _HAS_VALUE
        if node.op not in ("Identity", "ReadVariableOp") and not (is_guard and source.position):
            break
        source = node.inputs[0]
    return None


def _restore_of(assigns: list[Node]) -> tuple[Node | None, int]:
    for assign in assigns:
        source: Output = assign.inputs[1]
        for _ in range(_LONGEST_CHAIN):
            if source.node.op == "RestoreV2":
                return source
            if source.node.op == "Identity":
                source = source.node.inputs[0]
    return None, 0


def init_ops(meta_graph: Any) -> list[str]:
    if INIT_SIGNATURE in meta_graph.signature_def:
        return [info.name for info in meta_graph.signature_def[INIT_SIGNATURE].outputs.values()]
    main_ops = _collection(meta_graph, "saved_model_main_op")
    return main_ops or _collection(meta_graph, "legacy_init_op")


def _collection(meta_graph: Any, key: str) -> list[str]:
    collections = meta_graph.collection_def
    return list(collections[key].node_list.value) if key in collections else []
