"""TensorFlow's own run of a model, to compare ours with."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import cutting, graph_files
from tf2iree.frontend.flattening import flatten
from tf2iree.runtime.calls import Call, find_child
from tf2iree.support.dtypes import as_array
from tf2iree.support.quiet import silenced
from tf2iree.tf_bridge import composites
from tf2iree.tf_bridge.foreign_types import loadable_folder
from tf2iree.tf_bridge.sessions import SessionModel
from tf2iree.tf_bridge.sources import graph_file


class RefusedError(InvalidValueError):
    """TensorFlow does not take these inputs."""


_CANNOT_LOAD = (OSError, RuntimeError, ValueError, LookupError, TypeError, tf.errors.OpError)


def load(
    source: object,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> Any:
    """The graph that our reader would choose, cut where it would."""
    with graph_file(source) as path:
        meta_graph = graph_files.read_meta_graph(path, tags)
        signatures = cutting.declared_signatures(meta_graph)
        has_objects = bool(meta_graph.object_graph_def.nodes)
        is_cut = bool(inputs or outputs or not (signatures or has_objects))
        if is_cut:
            if has_objects:
                flatten(meta_graph)
            signatures = {cutting.SERVING: cutting.cut(meta_graph, inputs or (), outputs or ())}
        # TensorFlow takes only messages of its own classes.
        meta_graph = tf.compat.v1.MetaGraphDef.FromString(meta_graph.SerializeToString())
        try:
            with silenced():
                if is_cut or path.suffix == ".meta":
                    return SessionModel(meta_graph, path, signatures)
                return _load_saved_model(meta_graph, path, signatures)
        except _CANNOT_LOAD as error:
            raise InvalidValueError(f"TensorFlow cannot load the model: {error}") from error


def _load_saved_model(meta_graph: Any, path: Path, signatures: Mapping[str, Any]) -> Any:
    try:
        with loadable_folder(meta_graph, path.parent) as folder:
            return tf.saved_model.load(str(folder), list(meta_graph.meta_info_def.tags))
    except Exception:  # It makes a function of each TF1 signature, and one may lack an input.
        if meta_graph.object_graph_def.nodes:
            raise
        return SessionModel(meta_graph, path, signatures)


def run(model: Any, call: Call) -> list[NDArray[Any]]:
    try:
        with silenced():
            returned = composites.call(call.bind(model, [*map(tf.constant, call.inputs)]))
            return [as_array(each) for each in call.results(returned)]
    except (TypeError, ValueError, tf.errors.OpError) as error:
        lines = getattr(error, "message", str(error)).splitlines()
        reason = [each.strip() for each in lines if each.strip()[:2] not in ("", "[[")]
        raise RefusedError(f"TensorFlow refuses the inputs: {''.join(reason[-1:])}") from error


@contextlib.contextmanager
def unoptimized(model: Any) -> Iterator[None]:
    """Turns TensorFlow's graph optimizer off. The variables must be assigned after each switch."""
    if isinstance(model, SessionModel):
        with model.unoptimized():
            yield
        return
    was_off = tf.config.optimizer.get_experimental_options()["disable_meta_optimizer"]
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": was_off})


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
