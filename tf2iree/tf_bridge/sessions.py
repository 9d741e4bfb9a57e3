"""Runs a TF1 graph in a session of TensorFlow's, behind the interface of a loaded SavedModel."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.python.saved_model.loader_impl import get_asset_tensors

from tf2iree.frontend.cutting import lone_node
from tf2iree.frontend.graph import Definitions
from tf2iree.frontend.v1_state import init_ops, node_name
from tf2iree.frontend.wiring import VARIABLES, Wiring, is_input, tensor_name
from tf2iree.support.dtypes import as_array

v1 = tf.compat.v1

_WEIGHTS = "variables/variables"
_MOST_SECONDS = 120
"""For one call. Generated inputs can keep a loop from ending."""


class SessionModel:
    """A graph's signatures and variables. Only what they need is imported, so nothing else runs."""

    def __init__(self, meta_graph: Any, path: Path, signatures: Mapping[str, Any]) -> None:
        """Restores the variables from beside the graph's file, and runs the init ops."""
        wiring = Wiring(meta_graph.graph_def.node)
        feeds = [info.name for each in signatures.values() for info in each.inputs.values()]
        needed = set[str]()
        for each in signatures.values():
            ends = ([info.name for info in x.values()] for x in (each.outputs, each.inputs))
            needed |= wiring.needed(*ends)
        variables = [name for name in wiring.in_order(needed) if wiring.op(name) in VARIABLES]
        restore = [meta_graph.saver_def.restore_op_name] if variables else []
        setup = [*filter(None, restore), *(init_ops(meta_graph) or _table_inits(wiring, needed))]
        needed |= wiring.needed(setup, [])
        self._graph_def, self._stand_ins = _pruned(meta_graph, wiring, needed, feeds)
        self.graph = tf.Graph()
        with self.graph.as_default():
            tf.import_graph_def(self._graph_def, name="")
        files = get_asset_tensors(str(path.parent), meta_graph)
        prefix = path.with_suffix("") if path.suffix == ".meta" else path.parent / _WEIGHTS
        files[meta_graph.saver_def.filename_tensor_name] = str(prefix)
        files = {name: file for name, file in files.items() if node_name(name) in needed}
        # Both start now, since the files of an archive are soon gone.
        self.session = v1.Session(graph=self.graph)
        self._plain = v1.Session(graph=self.graph, config=_plain_config())
        for session, name in itertools.product((self.session, self._plain), setup):
            session.run(name, files)
        self.signatures = {
            key: functools.partial(self._call, each) for key, each in signatures.items()
        }
        self.variables = [_Variable(self, name) for name in variables]

    @contextmanager
    def unoptimized(self) -> Iterator[None]:
        """Runs the graph as it is written, in a session with variables of its own."""
        usual, self.session = self.session, self._plain
        try:
            yield
        finally:
            self.session = usual

    def _call(self, signature: Any, /, **arguments: Any) -> dict[str, Any]:
        def name(info: Any) -> str:
            return self._stand_ins.get(tensor_name(info.name), info.name)

        feeds = {tensor_name(name(signature.inputs[key])): x for key, x in arguments.items()}
        fetches = {key: name(info) for key, info in signature.outputs.items()}
        if not tf.executing_eagerly():  # It is being copied, to compare its layers.
            results = tf.import_graph_def(self._graph_def, feeds, [*fetches.values()], name="")
            return dict(zip(fetches, results, strict=True))
        arrays = {name: as_array(value) for name, value in feeds.items()}
        options = v1.RunOptions(timeout_in_ms=_MOST_SECONDS * 1000)
        return dict(self.session.run(fetches, arrays, options))


class _Variable:
    def __init__(self, model: SessionModel, name: str) -> None:
        self.name, self._model = name, model
        handle = model.graph.get_tensor_by_name(f"{name}:0")
        with model.graph.as_default():
            dtype = handle.op.get_attr("dtype")
            self._new = v1.placeholder(dtype)
            if handle.dtype == tf.resource:
                self._read = tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype)
                self._write = tf.raw_ops.AssignVariableOp(resource=handle, value=self._new)
            else:
                self._read = handle
                self._write = tf.raw_ops.Assign(ref=handle, value=self._new, validate_shape=False)

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        return np.array(self._model.session.run(self._read))

    def assign(self, value: NDArray[Any]) -> None:
        self._model.session.run(self._write, {self._new: np.array(value)})


def _plain_config() -> Any:
    """No optimizer, and the caller's thread: TensorFlow's own flush tiny numbers to zero."""
    config = v1.ConfigProto(inter_op_parallelism_threads=-1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


def _table_inits(wiring: Wiring, needed: set[str]) -> list[str]:
    """The initializers of the tables that are needed, for a model with no init op."""
    return [
        name
        for name, node in wiring.nodes.items()
        if node.op.startswith(("InitializeTable", "LookupTableImport"))
        and wiring.op(table := wiring.sources(name)[0]).startswith("HashTable")
        and table in needed
    ]


def _pruned(
    meta_graph: Any, wiring: Wiring, needed: set[str], feeds: list[str]
) -> tuple[Any, dict[str, str]]:
    """The needed nodes, and the placeholder that stands for each fed tensor that is not kept."""
    whole = meta_graph.graph_def
    graph_def = v1.GraphDef(library=whole.library, versions=whole.versions)
    definitions = Definitions(meta_graph)
    kept = {x for x in needed if not is_input(wiring.nodes[x]) or "Placeholder" in wiring.op(x)}
    stand_ins = {}
    for name in sorted(set(map(tensor_name, feeds))):
        source, _, position = name.partition(":")
        if source not in kept:
            node = graph_def.node.add(name=f"{source}/fed_{position}", op="Placeholder")
            dtypes = lone_node(wiring.nodes[source], definitions).output_dtypes()
            node.attr["dtype"].type = tf.as_dtype(dtypes[int(position)]).base_dtype.as_datatype_enum
            node.attr["shape"].shape.unknown_rank = True
            stand_ins[name] = tensor_name(node.name)
    for name in wiring.in_order(kept):
        node = graph_def.node.add()
        node.CopyFrom(wiring.nodes[name])
        node.device = ""
        node.attr.pop("_class", None)  # It may name a node that is gone.
        names = (stand_ins.get(tensor_name(each), each) for each in node.input)
        node.input[:] = [x for x in names if not x.startswith("^") or node_name(x) in kept]
    return graph_def, stand_ins
