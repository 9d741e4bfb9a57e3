"""Saves live objects as SavedModels, so that there is one reader."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf2iree.errors import Error, InvalidTypeError, InvalidValueError
from tf2iree.mlir.exports import unused_symbol
from tf2iree.support.quiet import first_line, silenced
from tf2iree.tf_bridge.keras_export import captured_resources, export_keras, is_keras_3

_FUNCTIONS = (tf.types.experimental.PolymorphicFunction, tf.types.experimental.ConcreteFunction)


def save(model: Any, folder: str, *, is_keras_file: bool = False) -> None:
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
            elif is_keras_file or is_keras_3(model):
                export_keras(model, folder)
            else:
                tf.saved_model.save(model, folder)
    except Error:
        raise
    except Exception as error:  # Tracing runs the user's code.
        raise InvalidValueError(f"TensorFlow cannot save the model: {first_line(error)}") from error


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
    module._tables = captured_resources(traces)
    return module
