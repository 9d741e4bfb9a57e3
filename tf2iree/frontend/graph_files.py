"""Finds and parses the graph of a SavedModel or a frozen model."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import DecodeError
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tf2iree.errors import FileError, InvalidValueError

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_NO_MODELS = {
    ".vmfb": "is compiled already; give the TensorFlow model that it came from",
    ".tflite": "is a LiteRT model; give the TensorFlow model that it came from",
}
_MAX_GRAPH_BYTES = 2**31 - 1
"""The most that protobuf can hold."""


def find_graph(path: Path) -> Path:
    """The file with the graph of a SavedModel, or the path itself if it is a file."""
    if not path.exists():
        raise FileError(f"'{path}' does not exist")
    if path.is_dir():
        return _graph_file_in(path)
    _refuse_other_kinds(path)
    return path


def _refuse_other_kinds(path: Path) -> None:
    for ending, what in _NO_MODELS.items():
        if path.name.lower().endswith(ending):
            raise InvalidValueError(f"'{path}' {what}")


def _graph_file_in(folder: Path) -> Path:
    """The folder's own SavedModel, or its highest version as TensorFlow Serving numbers them."""
    versions = [child for child in folder.glob("[0-9]*") if child.name.isdecimal()]
    versions.sort(key=lambda version: int(version.name), reverse=True)
    for candidate in (folder, *versions):
        for name in _SAVED_MODEL_FILES:
            if (candidate / name).is_file():
                return candidate / name
    inner = sorted(folder.glob("*/saved_model.pb"))
    hint = (
        f"did you mean '{inner[0].parent}'?"
        if inner
        else "write one with tf.saved_model.save(model, path) or Keras's model.export(path)"
    )
    raise InvalidValueError(f"'{folder}' is not a SavedModel: it has no saved_model.pb; {hint}")


def read_meta_graph(path: Path, tags: Sequence[str] | None) -> Any:
    """The chosen graph of a SavedModel, or a frozen `GraphDef` as the only one."""
    try:
        if path.stat().st_size > _MAX_GRAPH_BYTES:
            raise InvalidValueError(f"'{path}' is larger than the limit of 2 GiB for a graph")
        data = path.read_bytes()
    except OSError as error:
        raise FileError(f"'{path}' cannot be read: {error.strerror}") from error
    saved_model, frozen = SavedModel(), MetaGraphDef()
    as_model = _parse(saved_model, data, path.suffix)
    if not as_model and any(each.graph_def.node for each in saved_model.meta_graphs):
        return _choose(saved_model.meta_graphs, tags)
    as_graph = _parse(frozen.graph_def, data, path.suffix)
    if not as_graph and frozen.graph_def.node:
        return frozen
    fault = as_model if saved_model.meta_graphs else as_graph
    if isinstance(fault, text_format.ParseError | UnicodeDecodeError):
        raise InvalidValueError(f"'{path}' is not a valid text graph: {fault!s:.200}")
    raise InvalidValueError(
        f"'{path}' holds no TensorFlow graph: it is cut short, corrupt or another kind of file; "
        "a model is a SavedModel, a frozen GraphDef, or a .keras or .h5 file"
    )


def _parse(message: SavedModel | GraphDef, data: bytes, suffix: str) -> Exception | None:
    """Fills the message, and gives the fault that stopped it, if any."""
    try:
        if suffix == ".pbtxt":
            text_format.ParseLines(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig"), message)
        else:
            message.ParseFromString(data)
    except (DecodeError, text_format.ParseError, UnicodeDecodeError, RecursionError) as fault:
        return fault
    return None


def _choose(meta_graphs: Sequence[Any], tags: Sequence[str] | None) -> Any:
    """The graph with these tags; by default the plainest one for serving."""
    by_tags = {frozenset(each.meta_info_def.tags): each for each in meta_graphs}
    if not tags:
        return by_tags[min(by_tags, key=lambda own: ("serve" not in own, len(own)))]
    if frozenset(tags) not in by_tags:
        real = " and ".join(str(sorted(own)) for own in by_tags)
        raise InvalidValueError(f"no graph has the tags {sorted(tags)}; the model has {real}")
    return by_tags[frozenset(tags)]
