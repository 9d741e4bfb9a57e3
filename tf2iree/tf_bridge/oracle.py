"""TensorFlow's own run of a model, to compare ours with."""

from __future__ import annotations

import contextlib
import functools
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import graph_files
from tf2iree.runtime.calls import Call, find_child
from tf2iree.support.quiet import silenced
from tf2iree.tf_bridge import composites
from tf2iree.tf_bridge.sources import graph_file


class RefusedError(InvalidValueError):
    """TensorFlow does not take these inputs."""


def load(source: object, tags: Sequence[str] | None = None) -> Any:
    """The graph that our reader would choose."""
    with graph_file(source) as path:
        meta_graph = graph_files.read_meta_graph(path, tags)
        try:
            with silenced():
                if not meta_graph.HasField("meta_info_def"):
                    signature = functools.partial(_Fetcher, meta_graph.graph_def)
                    return types.SimpleNamespace(signatures={"serving_default": signature})
                return tf.saved_model.load(str(path.parent), list(meta_graph.meta_info_def.tags))
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            raise InvalidValueError(f"TensorFlow cannot load the model: {error}") from error


class _Fetcher:
    """The result of a frozen graph's one signature, whose keys are the names of tensors."""

    def __init__(self, graph_def: Any, /, **feeds: Any) -> None:
        self._graph_def, self._feeds = graph_def, feeds

    def __getitem__(self, name: str) -> Any:
        def fetch(feeds: dict[str, Any]) -> Any:
            tensor = name if ":" in name else f"{name}:0"
            return tf.import_graph_def(self._graph_def, feeds, [tensor], name="")[0]

        return tf.function(fetch, autograph=False)(self._feeds)


def run(model: Any, call: Call) -> list[NDArray[Any]]:
    try:
        with silenced():
            returned = composites.call(call.bind(model, [*map(tf.constant, call.inputs)]))
            return [np.asarray(each) for each in call.results(returned)]
    except (TypeError, ValueError, tf.errors.OpError) as error:
        reason = getattr(error, "message", str(error)).strip().splitlines()
        raise RefusedError(f"TensorFlow refuses the inputs: {''.join(reason[-1:])}") from error


def find_variable(model: Any, names: Sequence[str]) -> Any | None:
    """Finds a variable by its path in the object graph, or by its node in TF1."""
    for name in names:
        with contextlib.suppress(AttributeError, LookupError, ValueError):
            found = functools.reduce(find_child, name.split("."), model)
            if isinstance(found, tf.Variable):
                return found
    listed = [each for each in getattr(model, "variables", ()) if hasattr(each, "assign")]
    return next((each for each in listed if each.name.removesuffix(":0") in names), None)


def limit_threads(threads: int) -> None:
    try:
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
    except RuntimeError:
        raise InvalidValueError(
            "TensorFlow has already run in this process, and cannot change its number of threads"
        ) from None


def flat_function(
    model: Any, call: Call, *, fixes_shapes: bool = True, jit_compile: bool = False
) -> Any:
    """The call as a concrete function from flat inputs to flat results."""
    declared = [each.shape for each in call.function.inputs.values()]
    specs = [
        tf.TensorSpec(array.shape if fixes_shapes else shape, array.dtype, f"input_{index}")
        for index, (array, shape) in enumerate(zip(call.inputs, declared, strict=True))
    ]
    function = tf.function(
        lambda *inputs: call.results(composites.call(call.bind(model, inputs))),
        jit_compile=jit_compile,
        autograph=False,
    )
    return function.get_concrete_function(*specs)


def runner(model: Any, call: Call, *, jit_compile: bool) -> Callable[[], list[NDArray[Any]]]:
    """Makes the call as fast as TensorFlow can, from NumPy to NumPy."""
    function = flat_function(model, call, jit_compile=jit_compile)
    return lambda: [each.numpy() for each in function(*map(tf.constant, call.inputs))]
