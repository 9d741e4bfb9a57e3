"""Translates the config of a model from Keras 1 to Keras 2.

An *entry* is a dict with a layer's `class_name` and, under `config`, its options. Options that only
training uses are dropped. Unknown ones are kept, so that Keras refuses them.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import Any

from tf2iree.errors import InvalidValueError
from tf2iree.tf_bridge.keras_failures import BUILD_IT

Entry = dict[str, Any]

_DROPPED_CLASSES = ("Merge", "Highway", "MaxoutDense", "TimeDistributedDense")
"""Keras 2 kept these until 2.2, with the options of Keras 1."""
_CLASSES = {
    "Convolution1D": "Conv1D",
    "Convolution2D": "Conv2D",
    "Convolution3D": "Conv3D",
    "AtrousConvolution1D": "Conv1D",
    "AtrousConvolution2D": "Conv2D",
    "Deconvolution2D": "Conv2DTranspose",
    "SeparableConvolution2D": "SeparableConv2D",
    "TimeDistributedDense": "Dense",
}
_MERGES = {"sum": "Add", "mul": "Multiply", "ave": "Average", "max": "Maximum"}
_OPTIONS = {
    "atrous_rate": "dilation_rate",
    "bias": "use_bias",
    "border_mode": "padding",
    "filter_length": "kernel_size",
    "inner_activation": "recurrent_activation",
    "length": "size",
    "nb_filter": "filters",
    "output_dim": "units",
    "p": "rate",
    "pool_length": "pool_size",
    "sigma": "stddev",
    "stride": "strides",
    "subsample": "strides",
    "subsample_length": "strides",
}
_KERNEL_SIZES = ("nb_row", "nb_col", "kernel_dim1", "kernel_dim2", "kernel_dim3")
_UNUSED = re.compile(
    r"(\w+_)?(init|regularizer|constraint)|dropout(_[WU])?|consume_less|transform_bias"
    r"|batch_input_shape|input_(dim|dtype|length)|output_shape"
)


def has_dropped_layers(value: Any) -> bool:
    """Whether the config of an early Keras 2 has layers of Keras 1 that later ones lack."""
    if isinstance(value, dict):
        options = value.get("config")
        if value.get("class_name") in _DROPPED_CLASSES and isinstance(options, dict):
            return "mode_type" in options or "W_regularizer" in options  # Not a custom namesake.
        value = list(value.values())
    return isinstance(value, list) and any(map(has_dropped_layers, value))


class Translator:
    """Translates one model. With `is_keras_1` off, it touches only the dropped layers."""

    def __init__(self, *, is_keras_1: bool, is_theano: bool) -> None:
        self._is_keras_1, self._is_theano = is_keras_1, is_theano
        self._numbers = itertools.count(1)
        self.output_shapes: dict[str, list[int]] = {}
        """What each transposed convolution states, less the batch. Keras 2 works it out."""

    def translate(self, entry: Entry) -> Entry:
        """The entry of a layer or model in Keras 2. Each has a name, and keeps its place."""
        kind, options = entry["class_name"], entry["config"]
        if kind == "Sequential":
            kind, options = self._sequential(_layers_of(entry), entry.get("name"))
        elif kind == "Model":
            options = {**options, "layers": [self.translate(each) for each in options["layers"]]}
        elif kind == "Merge":
            kind, options = _merge(options)
        elif "layer" in options:
            options = {**_renamed(options), "layer": self.translate(options["layer"])}
        elif self._is_keras_1 or kind in _DROPPED_CLASSES:
            kind, options = self._layer(_CLASSES.get(kind) or kind, options)
        return {**entry, "class_name": kind, "config": options}

    def _sequential(self, entries: list[Entry], name: str | None) -> tuple[str, dict[str, Any]]:
        name = name or f"sequential_part_{next(self._numbers)}"  # The file has none.
        if entries[0]["class_name"] != "Merge":
            layers = [self.translate(each) for each in [*_input_of(entries[0]), *entries]]
            return "Sequential", {"name": name, "layers": layers}
        layers = []
        output = self._link(entries, layers)
        inputs = [[each["name"], 0, 0] for each in layers if each["class_name"] == "InputLayer"]
        ends = {"input_layers": inputs, "output_layers": [output]}
        return "Model", {"name": name, "layers": layers, **ends}

    def _link(self, entries: list[Entry], layers: list[Entry]) -> list[Any]:
        """Adds a chain to the `layers` of a functional model, and gives its result.

        A chain that starts with a `Merge` has a further chain for each operand.
        """
        if entries[0]["class_name"] == "Merge":
            operands = [self._link(each, layers) for each in _branches(entries[0]["config"])]
        else:
            operands, entries = [], [*_input_of(entries[0]), *entries]
        for entry in map(self.translate, entries):
            name = entry["config"]["name"]
            if any(each["name"] == name for each in layers):
                raise _refusal(name, "is shared between the branches of a Merge")
            layers.append({**entry, "name": name, "inbound_nodes": [operands] if operands else []})
            # An inner model's first call is the one on its own inputs.
            operands = [[name, int("layers" in entry["config"]), 0]]
        return operands[0]

    def _layer(self, kind: str, old: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        name, options = old["name"], _renamed(old)
        if sizes := [options.pop(key) for key in _KERNEL_SIZES if key in options]:
            options["kernel_size"] = sizes
        if ordering := options.pop("dim_ordering", None):
            options["data_format"] = "channels_first" if ordering == "th" else "channels_last"
        match kind:
            case "InputLayer":
                options["batch_input_shape"] = old["batch_input_shape"]
                options["dtype"] = old.get("input_dtype")
            case "Embedding":
                options.update(input_dim=old["input_dim"], output_dim=options.pop("units"))
            case "BatchNormalization" if options.pop("mode", 0) != 0:
                raise _refusal(name, f"has mode={old['mode']}, which Keras 2 dropped")
            case "ZeroPadding1D" | "ZeroPadding2D":
                options["padding"] = _zero_padding(old["padding"], is_1d=kind.endswith("1D"))
            case "Conv2DTranspose":
                self.output_shapes[name] = old["output_shape"][1:]
        if "border_mode" in old and not _pads_as_tensorflow(kind, options, self._is_theano):
            raise _refusal(name, "pads as Theano does, and TensorFlow cannot")
        return kind, options


def _layers_of(sequential: Entry) -> list[Entry]:
    options = sequential["config"]
    return options["layers"] if isinstance(options, dict) else options


def _branches(merge: dict[str, Any]) -> Iterator[list[Entry]]:
    for branch in merge["layers"]:
        if branch["class_name"] != "Sequential":
            raise _refusal(merge["name"], "merges a branch that is no Sequential")
        yield _layers_of(branch)


def _input_of(first: Entry) -> list[Entry]:
    """The input layer that the first layer of a chain implies, if any."""
    options = first["config"]
    if first["class_name"] == "InputLayer" or "batch_input_shape" not in options:
        return []
    shape = options["batch_input_shape"]
    ends = {"name": f"{options['name']}_input", "batch_input_shape": shape}
    key = "input_dtype" if "input_dtype" in options else "dtype"
    return [{"class_name": "InputLayer", "config": {**ends, key: options.get(key)}}]


def _renamed(options: dict[str, Any]) -> dict[str, Any]:
    return {_OPTIONS.get(key, key): options[key] for key in options if not _UNUSED.fullmatch(key)}


def _merge(options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    name, mode = options["name"], options["mode"]
    if mode == "concat":
        return "Concatenate", {"name": name, "axis": options["concat_axis"]}
    if mode in ("dot", "cos"):
        product = {"axes": options["dot_axes"], "is_cosine": mode == "cos"}
        return "MergeProduct", {"name": name, **product}
    if options.get("mode_type", "raw") != "raw":
        raise _refusal(name, "stores Python code, as a Lambda does; such code is never run")
    return _MERGES[mode], {"name": name}


def _zero_padding(padding: Any, *, is_1d: bool) -> Any:
    if isinstance(padding, dict):
        padding = [padding.get(f"{side}_pad", 0) for side in ("top", "bottom", "left", "right")]
        return padding[2:] if is_1d else [padding[:2], padding[2:]]
    return [padding[:2], padding[2:]] if not is_1d and len(padding) == 4 else padding


def _pads_as_tensorflow(kind: str, options: dict[str, Any], is_theano: bool) -> bool:
    """Whether a layer's windows lie where TensorFlow's do, whatever the size of its input."""
    if options["padding"] == "full" or (is_theano and kind == "Conv2DTranspose"):
        return False
    if options["padding"] != "same" or not is_theano:
        return True
    sizes = options.get("kernel_size") or options["pool_size"]
    sizes = sizes if isinstance(sizes, list) else [sizes]
    strides = options.get("strides") or (sizes if "pool_size" in options else 1)
    strides = strides if isinstance(strides, list) else [strides] * len(sizes)
    widest = 3 if "pool_size" in options else max(sizes)  # Theano pads wider pools by more.
    return all(
        size == 1 or (size % 2 == 1 and size <= widest and stride == 1)
        for size, stride in zip(sizes, strides, strict=True)
    )


def _refusal(name: str, fault: str) -> InvalidValueError:
    return InvalidValueError(f"has a layer {name!r:.100} that {fault}. {BUILD_IT}")
