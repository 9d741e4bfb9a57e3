"""Loads a file of Keras 1 as a model of `tf_keras`.

`tf_keras` can convert old weights, but not those of inner models, wrappers and merged branches.
"""

from __future__ import annotations

import json
from collections import deque
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tf_keras
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.tf_bridge import keras_2
from tf2iree.tf_bridge.keras_1_config import Entry, Translator
from tf2iree.tf_bridge.keras_1_layers import LAYERS
from tf2iree.tf_bridge.keras_failures import BUILD_IT

_Arrays = deque[NDArray[Any]]
_Slots = list[tuple[Any, list[Any]]]
"""Layers, each with some of its variables."""

_GATES = {"GRU": (0, 1, 2), "LSTM": (0, 2, 1, 3), "ConvLSTM2D": (0, 2, 1, 3)}
"""For each gate of Keras 2, its place in a file that stores the gates apart."""


def load(path: Path, text: str, version: str, backend: str) -> Any:
    """Loads an HDF5 file whose config is `text`. It may be of a Keras 2 with dropped layers."""
    names, arrays = _read_weights(path)
    is_keras_1 = version.startswith("1")
    if is_keras_1:  # It does not record its backend, but TensorFlow's variables are named `W:0`.
        backend = "tensorflow" if all(name.endswith(":0") for name in names) else "theano"
    translator = Translator(is_keras_1=is_keras_1, is_theano=backend == "theano")
    entry = translator.translate(json.loads(text))
    with tf_keras.saving.custom_object_scope(LAYERS):
        config = keras_2.checked_config(json.dumps(entry))
        with keras_2.explaining(version):
            model = tf_keras.models.model_from_json(config)
    _assign(entry, model, arrays, is_keras_1)
    for layer in model.submodules:
        if isinstance(layer, tf_keras.layers.RNN):
            layer.zero_output_for_mask = False  # A masked step repeats the last result.
        elif isinstance(layer, tf_keras.layers.Conv2DTranspose) and is_keras_1:
            _check_output_shape(layer, translator.output_shapes[layer.name])
    if backend == "theano":
        keras_2.flip_filters(model)
    return model


def _read_weights(path: Path) -> tuple[list[str], _Arrays]:
    """The names and values of all weights, in the file's order."""
    with h5py.File(path) as file:
        layers = file["model_weights"]
        groups = [layers[name] for name in layers.attrs["layer_names"]]
        found = [group[name] for group in groups for name in group.attrs["weight_names"]]
        return [each.name for each in found], deque(each[()] for each in found)


def _assign(entry: Entry, model: Any, arrays: _Arrays, is_keras_1: bool) -> None:
    for inner in _inner_layers(entry, model):
        trainable, fixed = _slots(*inner)
        for layer, variables in trainable + fixed:
            values = _take(layer, len(variables), arrays, is_keras_1)
            wanted, found = [tuple(each.shape) for each in variables], list(map(np.shape, values))
            if found != wanted:
                raise InvalidValueError(
                    f"has weights of the shapes {found} for the layer {layer.name!r:.100}, which "
                    f"needs {wanted}. Save the model again"
                )
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)
    if arrays:
        raise InvalidValueError("has more weights than its layers take. Save the model again")


def _inner_layers(entry: Entry, layer: Any) -> list[tuple[Entry, Any]]:
    """The parts of a model or wrapper in the file's order, from which Keras 2's can differ."""
    options = entry["config"]
    if entry["class_name"] == "Bidirectional":
        return [(options["layer"], layer.forward_layer), (options["layer"], layer.backward_layer)]
    if "layer" in options:
        return [(options["layer"], layer.layer)]
    entries = [each for each in options.get("layers", ()) if each["class_name"] != "InputLayer"]
    return [(each, layer.get_layer(each["config"]["name"])) for each in entries]


def _slots(entry: Entry, layer: Any) -> tuple[_Slots, _Slots]:
    """A layer's trainable variables and its others. A file has all the first before the second."""
    if inner := [_slots(*each) for each in _inner_layers(entry, layer)]:
        trainable = [slot for slots, _ in inner for slot in slots]
        fixed = [slot for _, slots in inner for slot in slots]
    else:
        trainable = [(layer, layer.trainable_weights)] if layer.trainable_weights else []
        fixed = [(layer, layer.non_trainable_weights)] if layer.non_trainable_weights else []
    return (trainable, fixed) if layer.trainable else ([], trainable + fixed)


def _take(layer: Any, count: int, arrays: _Arrays, is_keras_1: bool) -> list[NDArray[Any]]:
    """Takes the values of `count` variables from the front, or fewer if they run out."""
    gates = _GATES.get(type(layer).__name__, ()) if is_keras_1 else ()
    is_split = bool(gates) and len(arrays) >= 3 * len(gates)
    # The third array is the bias of one gate, or of all.
    is_split = is_split and arrays[2].size * len(gates) == layer.weights[2].shape[0]
    stored = 3 * len(gates) if is_split else count
    values = [arrays.popleft() for _ in range(min(stored, len(arrays)))]
    if is_keras_1:
        values = [_in_keras_2_layout(layer, each) for each in values]
    if is_split:
        return [np.concatenate([values[3 * gate + i] for gate in gates], -1) for i in range(3)]
    return values


def _in_keras_2_layout(layer: Any, value: NDArray[Any]) -> NDArray[Any]:
    kind = type(layer).__name__
    if "Conv" not in kind or value.ndim < 4:
        return value
    if kind == "Conv1D":  # A filter of width 1, in Theano's layout in early releases.
        is_theano_layout = value.shape[:2] + value.shape[3:] != (
            *layer.kernel_size,
            1,
            layer.filters,
        )
    else:
        is_theano_layout = layer.data_format == "channels_first"
    if is_theano_layout:
        value = np.moveaxis(value, [0, 1], [-1, -2])
    if kind == "Conv1D":
        return value[:, 0]
    return value.swapaxes(-1, -2) if kind == "Conv2DTranspose" else value


def _check_output_shape(layer: Any, stated: list[int]) -> None:
    computed = list(layer.get_output_shape_at(0)[1:])
    if computed != stated:
        raise InvalidValueError(
            f"has a layer {layer.name!r:.100} that gives the shape {stated}, where Keras 2 gives "
            f"{computed}. {BUILD_IT}"
        )
