"""Loads the files of Keras 2 with `tf_keras`, and makes up for what it has forgotten of them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

from tf2iree.tf_bridge.keras_2_safety import check_entry
from tf2iree.tf_bridge.keras_failures import refusal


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
    with explaining(version):
        model = tf_keras.saving.load_model(path, _newer_activations(), compile=False)
    if backend == "theano":
        flip_filters(model)
    return model


@contextmanager
def explaining(version: str) -> Iterator[None]:
    """Turns what `tf_keras` raises on a file of this version into a refusal."""
    try:
        yield
    except Exception as error:  # Keras lets through whatever its layers and parsers raise.
        raise refusal(error, version or "2", tf_keras.__version__) from error


def _newer_activations() -> dict[str, Any]:
    """Gives the activations that only Keras 3 defines.

    Old files name some, as MobileNet's do `relu6`.
    """
    import keras

    names = set(dir(keras.activations)) - set(dir(tf_keras.activations))
    return {name: getattr(keras.activations, name) for name in names}


def flip_filters(model: Any) -> None:
    """Flips the filters of a model from Theano. Theano convolves where TensorFlow correlates."""
    layers = [each for each in model.submodules if "Conv" in type(each).__name__]
    weights = {id(weight): weight for layer in layers for weight in layer.weights}
    for weight in weights.values():
        weight.assign(tf.reverse(weight, np.arange(weight.shape.rank - 2)))
