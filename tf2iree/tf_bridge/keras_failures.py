"""Says why Keras could not load a file: the layer, the cause and the way out."""

from __future__ import annotations

import inspect
import re
import traceback
from collections.abc import Iterator
from typing import Any

from tf2iree.errors import InvalidValueError

BUILD_IT = "Build the model in code, load these weights into it, and pass it to tf2iree.compile"
_LOAD_IT = "load it yourself and pass the model to tf2iree.compile"

_CODE = re.compile(r"safe.mode|unsafe.deserialization")
_UNKNOWN_NAME = re.compile(
    r"(?:Could not (?:locate|deserialize) \w+|Unknown [\w ]+:|Could not interpret [\w ]+:) "
    r"'?([\w.>]+)"
)
_WEIGHTS = re.compile(r"could not be loaded|(count|Shape) mismatch|expected \d+ variables")
_DUMPS = re.compile(r"Full object config|(Call a|A)rguments received|List of objects that")


def refusal(error: Exception, version: str, installed: str) -> InvalidValueError:
    """The error for a file of Keras `version`, on which Keras `installed` raised `error`.

    Its message continues a sentence whose subject is the file.
    """
    cause, layer = _cause(error), _failed_layer(error)
    part = f"a layer {layer!r:.100}" if layer else "a part"
    if _CODE.search(cause):
        message = (
            f"has {part} that stores Python code, as a Lambda does; Keras's safe mode never runs "
            f"it. If you trust the file, {_LOAD_IT}"
        )
    elif unknown := _UNKNOWN_NAME.search(cause):
        message = (
            f"has {part} that needs {unknown[1]!r:.100}, which Keras {installed} does not know. "
            f"If you have its code, register it with Keras, or {_LOAD_IT}"
        )
    elif "Model expected 0 layers" in cause:
        message = f"gives no input shape, so Keras cannot make room for its weights. {BUILD_IT}"
    elif _WEIGHTS.search(cause):
        message = f"has weights that do not fit its layers: {cause:.400}\nSave the model again"
    else:
        where = f" at the layer {layer!r:.100}" if layer else ""
        is_newer = _release(version) > _release(installed)
        message = (
            f"is from Keras {version:.20}, and Keras {installed} fails{where}: {cause:.400}\n"
            f"{'Upgrade Keras' if is_newer else BUILD_IT}"
        )
    return InvalidValueError(message)


def _release(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"[0-9]{1,9}", version)[:2]]


def _cause(error: Exception) -> str:
    """The error's own words on one line. Keras wraps them in dumps of the config."""
    innermost = str(error).rpartition("Exception encountered: ")[2]
    plain = re.sub(r"\x1b\[\d+m", "", _DUMPS.split(innermost)[0])
    return " ".join(plain.split()) or type(error).__name__


def _failed_layer(error: Exception) -> str | None:
    """The innermost layer that Keras was building or calling. Its messages seldom name it."""
    names = [name for argument in _arguments(error) if (name := _layer_name(argument))]
    return names[-1] if names else None


def _arguments(error: BaseException | None) -> Iterator[Any]:
    """The arguments of the calls that an error and its causes came through, outermost first."""
    while error is not None:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            call = inspect.getargvalues(frame)
            yield from (call.locals.get(name) for name in call.args)
        error = error.__cause__ or error.__context__


def _layer_name(value: Any) -> str | None:
    """The name of a layer, or in a layer's config. A model is too large a place to point at."""
    if isinstance(value, dict):
        options = value.get("config")
        is_layer = isinstance(options, dict) and "trainable" in options and "layers" not in options
        return value["config"].get("name") if is_layer else None
    kinds = {base.__name__ for base in type(value).__mro__}
    return getattr(value, "name", None) if "Layer" in kinds and "Model" not in kinds else None
