"""Saves live objects and Keras files as SavedModels, so that there is one reader."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tf2iree.errors import Error, InvalidTypeError, InvalidValueError
from tf2iree.frontend.quiet import silenced
from tf2iree.mlir.exports import unused_symbol

_FUNCTIONS = (tf.types.experimental.PolymorphicFunction, tf.types.experimental.ConcreteFunction)
_CHANGED_LAYERS = (
    *("DepthwiseConv1D", "DepthwiseConv2D", "SeparableConv1D", "SeparableConv2D"),
    *("Conv1DTranspose", "Conv2DTranspose", "Conv3DTranspose", "SimpleRNN", "LSTM", "GRU"),
)
_IDLE_OPTIONS = (("groups", 1), ("time_major", False))
"""Keras 2 saved these for layers that Keras 3 refuses them for."""


def load_keras_file(path: Path) -> Any:
    """Loads with Keras's safe mode on, which refuses code that is stored in the file."""
    try:
        with silenced():
            layers = {name: _lenient(getattr(tf.keras.layers, name)) for name in _CHANGED_LAYERS}
            return tf.keras.models.load_model(path, layers, compile=False, safe_mode=True)
    except Exception as error:  # Keras lets through whatever its layers and parsers raise.
        raise InvalidValueError(
            f"Keras cannot load '{path}' in safe mode: {_first_line(error)}\n"
            "If the model has custom layers or lambdas and you trust it, load it yourself and "
            "pass the object to tf2iree.compile"
        ) from error


def _lenient(layer: Any) -> Any:
    """The layer's class, taking the options of Keras 2 that do not change what it computes."""
    has_kernel = "kernel_initializer" in inspect.signature(layer).parameters
    unused = () if has_kernel else ("kernel_initializer", "kernel_regularizer", "kernel_constraint")

    def from_config(cls: Any, config: dict[str, Any]) -> Any:
        items = (item for item in config.items() if item not in _IDLE_OPTIONS)
        return layer.from_config({key: value for key, value in items if key not in unused})

    return type(layer.__name__, (layer,), {"from_config": classmethod(from_config)})


def save(model: Any, folder: str) -> None:
    if not isinstance(model, (tf.__internal__.tracking.Trackable, *_FUNCTIONS)):
        raise InvalidTypeError(
            "a model is a path, a tf.Module, a Keras model or a tf.function, "
            f"not {type(model).__name__}"
        )
    try:
        with silenced():
            if isinstance(model, _FUNCTIONS):
                tf.saved_model.save(_module_of(model), folder, signatures={})
            elif hasattr(model, "write_out"):  # Keras's ExportArchive.
                model.write_out(folder, verbose=False)
            elif _is_keras_3(model):
                _export_keras(model, folder)
            else:
                tf.saved_model.save(model, folder)
    except Error:
        raise
    except Exception as error:  # Tracing runs the user's code.
        raise InvalidValueError(
            f"TensorFlow cannot save the model: {_first_line(error)}"
        ) from error


def _module_of(function: Any) -> Any:
    """A module that is called as the function is, and tracks its variables and tables."""
    is_concrete = isinstance(function, tf.types.experimental.ConcreteFunction)
    traces = [function] if is_concrete else function._list_all_concrete_functions()
    if not traces:
        raise InvalidValueError(
            "the tf.function has no trace: give it an input_signature, or call it once"
        )
    module = tf.Module()
    module.__call__ = function
    variables = {id(each): each for trace in traces for each in trace.variables}
    for variable in variables.values():
        name = variable.name.removesuffix(":0")
        setattr(module, unused_symbol(name, {"signatures", *dir(module)}), variable)
    handles = [handle for trace in traces for handle in trace.captured_inputs]
    # The handle of a table has a weak reference to it.
    module._tables = [h._parent_trackable() for h in handles if hasattr(h, "_parent_trackable")]
    return module


def _is_keras_3(model: Any) -> bool:
    return any(base.__module__.startswith("keras.src.models") for base in type(model).__mro__)


def _export_keras(model: Any, folder: str) -> None:
    """Keras names the function `serve`. It is `__call__` too, as the live model's is."""
    model.export(folder, verbose=False)
    path = Path(folder) / "saved_model.pb"
    saved = SavedModel.FromString(path.read_bytes())
    children = saved.meta_graphs[0].object_graph_def.nodes[0].children
    (serve,) = (child for child in children if child.local_name == "serve")
    children.add(local_name="__call__", node_id=serve.node_id)
    path.write_bytes(saved.SerializeToString())


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:400]
