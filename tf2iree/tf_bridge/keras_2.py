"""Loads the files of Keras 2 with `tf_keras`, and makes up for what it has forgotten of them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

from tf2iree.errors import InvalidValueError
from tf2iree.support.quiet import first_line
from tf2iree.tf_bridge.keras_2_safety import check_entry


def checked_config(text: str | bytes) -> str:
    """The model's config for `load`. It is an error if loading it could run code."""
    config = json.loads(text)
    unvisited = [config]
    while unvisited:
        value = unvisited.pop()
        if isinstance(value, dict):
            value.pop("compile_config", None)  # Keras would build an inner model's loss.
            check_entry(value)
            _add_old_defaults(value)
            unvisited += value.values()
        elif isinstance(value, list):
            unvisited += value
    return json.dumps(config)


def _add_old_defaults(entry: dict[str, Any]) -> None:
    if entry.get("class_name") in ("GRU", "GRUCell"):
        entry["config"].setdefault("reset_after", False)  # The only form before Keras 2.1.5.


def load(path: Path, version: str, backend: str = "tensorflow") -> Any:
    """Loads a file whose config is from `checked_config`."""
    try:
        model = tf_keras.saving.load_model(path, _newer_activations(), compile=False)
    except Exception as error:  # Keras lets through whatever its layers and parsers raise.
        raise InvalidValueError(
            f"is from Keras {version or 1}, and tf_keras cannot load it: {first_line(error)}\n"
            "Build the model in code, load these weights into it, and pass it to tf2iree.compile"
        ) from error
    if backend == "theano":
        _flip_filters(model)
    return model


def _newer_activations() -> dict[str, Any]:
    """Gives the activations that only Keras 3 defines.

    Old files name some, as MobileNet's do `relu6`.
    """
    import keras

    names = set(dir(keras.activations)) - set(dir(tf_keras.activations))
    return {name: getattr(keras.activations, name) for name in names}


def _flip_filters(model: Any) -> None:
    """Flips the filters of a model from Theano. Theano convolves where TensorFlow correlates."""
    layers = [each for each in model.submodules if "Conv" in type(each).__name__]
    weights = {id(weight): weight for layer in layers for weight in layer.weights}
    for weight in weights.values():
        weight.assign(tf.reverse(weight, np.arange(weight.shape.rank - 2)))
