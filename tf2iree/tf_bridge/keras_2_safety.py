"""Refuses a config of Keras 2 that could run code or read files as it loads.

Keras 2 has no safe mode for `.h5`, and the one for zips stops only lambdas. It imports any module
that a config names and calls what it finds there, and an op layer calls any function of
TensorFlow's. So a config may name only what is known to just compute.
"""

from __future__ import annotations

import functools
import inspect
import re
import sys
from typing import Any

import tensorflow as tf
import tf_keras
from tensorflow.python.util.tf_export import get_symbol_from_name

from tf2iree.errors import InvalidValueError

_CODE_KEYS = ("function_type", "dropout_fn_type", "residual_fn_type")
"""Each says how a function is stored: in `Lambda`, and in two wrappers of recurrent cells."""
_OP_LAMBDAS = ("TFOpLambda", "SlicingOpLambda")
_UNEXPORTED_CLASSES = (
    *("Functional", "Model", "Sequential", "TensorFlowOpLayer", *_OP_LAMBDAS, "AddLoss"),
    *("AddMetric", "CuDNNGRU", "CuDNNLSTM", "BatchNormalizationV1", "BatchNormalizationV2"),
    *("RandomFourierFeatures", "SyncBatchNormalization", "Policy"),
)
_PLAIN_DATA = ("TensorShape", "__tuple__", "__ellipsis__", "__bytes__", "__numpy__", "__tensor__")
_COMPUTING_MODULES = re.compile(
    r"""tensorflow\.python\.(
        framework\.tensor_conversion
        | ops\.(gen_)?(
            array|bincount|bitwise|clip|embedding|image|linalg|manip|math|nn|random|sort
            |special_math|spectral|stateless_random|string
        )_ops
        | ops\.(array_ops_stack|image_ops_impl|nn_impl|tensor_getitem_override)
        | ops\.(linalg\.linalg_impl|signal\.\w+)
    )""",
    re.VERBOSE,
)
_FILE_READERS = ("raw_ops.ImmutableConst",)
"""Those in `_COMPUTING_MODULES`."""


def check_entry(entry: dict[str, Any]) -> None:
    """Checks one dict of the config. Every one must pass, since Keras builds objects anywhere."""
    if fault := _fault(entry):
        options = entry.get("config")
        name = options.get("name") if isinstance(options, dict) else entry.get("name")
        raise InvalidValueError(
            f"has {f'a layer {name!r:.100}' if name else 'a part'} that {fault}. If you trust the "
            "file, load it yourself with tf_keras and pass the model to tf2iree.compile"
        )


def _fault(entry: dict[str, Any]) -> str | None:
    kind, options = entry.get("class_name"), entry.get("config")
    if kind in ("Lambda", "__lambda__") or any(key in entry for key in _CODE_KEYS):
        return "stores Python code, as a Lambda does; such code is never run"
    if isinstance(entry.get("vocabulary"), str):
        return f"reads the file {entry['vocabulary']!r:.200}"
    is_an_end = isinstance(kind, list) and "config" not in entry  # An output named `class_name`.
    if "class_name" not in entry or is_an_end:
        return None
    if kind in _OP_LAMBDAS:
        symbol = entry["config"]["function"]
    elif kind == "TensorFlowOpLayer":
        symbol = f"raw_ops.{_op_of(entry['config']['node_def'])}"
    else:
        symbol = None
    if symbol is not None and not _only_computes(symbol):
        return f"calls tf.{symbol!s:.100}, which is not known to be safe"
    if not _is_known(entry):
        name = options if kind == "function" else kind
        return f"needs {name!r:.100}, which is custom, or not known to be safe"
    return None


def _is_known(entry: dict[str, Any]) -> bool:
    """Whether all the names that Keras may look up are its own, or registered by the user."""
    kind, module = entry["class_name"], entry.get("module")
    alias = entry.get("registered_name")
    if kind == "function":
        name, known = entry["config"], _activations()
        registered = name
    else:
        name, known = kind, _classes()
        registered = entry.get("registered_name", name)
    if custom := tf_keras.saving.get_registered_object(registered):
        # Keras then imports nothing, but its older loader goes by the name alone.
        return name in (registered, getattr(custom, "__name__", registered))
    if name not in known or alias not in (None, name, kind):
        return False
    if module is None or (module == "builtins" and kind == "function"):
        return True
    own = re.fullmatch(r"(?:tf_)?keras((?:\.\w+)*)", module)
    return own is not None and f"tf_keras{own[1]}" in sys.modules


@functools.cache
def _classes() -> set[str]:
    modules = (tf_keras.layers, tf_keras.initializers, tf_keras.regularizers, tf_keras.constraints)
    exported = {name for each in modules for name, _ in inspect.getmembers(each, inspect.isclass)}
    return {*exported, *_UNEXPORTED_CLASSES, *_PLAIN_DATA}


@functools.cache
def _activations() -> set[str]:
    functions = {name for name, _ in inspect.getmembers(tf_keras.activations, inspect.isfunction)}
    return functions - {"get", "serialize", "deserialize"}


def _op_of(node_def: dict[str, Any] | str) -> str:
    if isinstance(node_def, str):  # As TensorFlow 2.0 wrote it.
        return tf.compat.v1.NodeDef.FromString(node_def.encode()).op
    return node_def["op"]


def _only_computes(symbol: str) -> bool:
    module = getattr(get_symbol_from_name(symbol), "__module__", "")
    return bool(_COMPUTING_MODULES.fullmatch(module)) and not symbol.endswith(_FILE_READERS)
