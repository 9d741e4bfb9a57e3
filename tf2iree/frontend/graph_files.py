"""Finds and parses the graph of a SavedModel, a frozen model or a checkpoint."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from tf2iree.errors import FileError, InvalidValueError
from tf2iree.frontend import file_kinds, schema
from tf2iree.frontend.v1_checkpoints import find_meta_file

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_MODEL_SUFFIXES = (".pb", ".keras", ".h5", ".hdf5")
_MAX_GRAPH_BYTES = 2**31 - 1
"""The most that protobuf can hold."""
_TEXT_GRAPH = re.compile(rb"\s*(node|meta_info_def) \{\s")
_BINARY_GRAPH = re.compile(rb"\x08\x01\x12|\n[\x80-\xff]{0,4}[\0-\x7f]\n")
"""How a SavedModel begins, and a graph's first node."""


def find_graph(path: Path) -> Path:
    """The file with the graph of a SavedModel or a checkpoint, or else the file itself."""
    try:
        if path.is_dir():
            return _graph_file_in(path)
        if meta_file := find_meta_file(path):
            return meta_file
        if not path.exists():
            raise FileError(f"'{path}' does not exist")
    except PermissionError as error:
        raise FileError(f"'{path}' cannot be read: {error.strerror}") from error
    if what := file_kinds.kind_by_name(path):
        raise InvalidValueError(f"'{path}' {what}")
    return path


def find_unpacked_graph(folder: Path, archive: Path) -> Path:
    """The graph of the one model in an archive: a SavedModel, a frozen graph or a checkpoint."""
    files = sorted(each for each in folder.rglob("*") if each.is_file())
    saved = {each.parent for each in files if each.name in _SAVED_MODEL_FILES}
    models = (
        {each.parent if each.name.isdecimal() else each for each in saved}
        or {each for each in files if each.suffix == ".pb" and not file_kinds.kind_by_name(each)}
        or {each.parent for each in files if each.suffix in (".meta", ".index")}
    )
    if len(models) == 1:
        return find_graph(models.pop())
    names = ", ".join(str(each.relative_to(folder)) for each in sorted(models or files)[:8])
    problem = "several models" if models else "no SavedModel, frozen graph or checkpoint"
    raise InvalidValueError(
        f"'{archive}' has {problem}; unpack it, and give the model's own path. "
        f"It holds {names or 'nothing'}"
    )


def _graph_file_in(folder: Path) -> Path:
    """The folder's own SavedModel, or its highest version as TensorFlow Serving numbers them."""
    versions = [child for child in folder.glob("[0-9]*") if child.name.isdecimal()]
    versions.sort(key=lambda version: int(version.name), reverse=True)
    for candidate in (folder, *versions):
        for name in _SAVED_MODEL_FILES:
            if (candidate / name).is_file():
                return candidate / name
    inner = sorted(folder.glob("*/saved_model.pb"))
    if not inner and (meta_file := find_meta_file(folder)):
        return meta_file
    files = (each for each in sorted(folder.glob("*")) if each.suffix in _MODEL_SUFFIXES)
    others = [each.parent for each in inner] or [x for x in files if not file_kinds.kind_by_name(x)]
    hint = (
        f"did you mean '{others[0]}'?"
        if others
        else "write one with tf.saved_model.save(model, path) or Keras's model.export(path)"
    )
    raise InvalidValueError(f"'{folder}' is not a SavedModel: it has no saved_model.pb; {hint}")


def read_meta_graph(path: Path, tags: Sequence[str] | None) -> Any:
    """The chosen graph of a SavedModel, or the only one of a frozen model or a checkpoint."""
    try:
        if path.stat().st_size > _MAX_GRAPH_BYTES:
            raise InvalidValueError(f"'{path}' is larger than the limit of 2 GiB for a graph")
        data = path.read_bytes()
    except OSError as error:
        raise FileError(f"'{path}' cannot be read: {error.strerror}") from error
    is_text = path.suffix == ".pbtxt" or bool(_TEXT_GRAPH.match(data))
    kinds = "SavedModel", "MetaGraphDef", "MetaGraphDef"
    saved_model, frozen, exported = (schema.message(kind)() for kind in kinds)
    as_model = _parse(saved_model, data, is_text)
    if not as_model and any(each.graph_def.node for each in saved_model.meta_graphs):
        return _choose(saved_model.meta_graphs, tags)
    if path.suffix == ".meta" and not _parse(exported, data, is_text) and exported.graph_def.node:
        return exported
    as_graph = _parse(frozen.graph_def, data, is_text)
    if not as_graph and path.suffix != ".meta" and frozen.graph_def.node:
        return frozen
    if what := file_kinds.kind_by_contents(data):
        raise InvalidValueError(f"'{path}' {what}")
    fault = as_model if saved_model.meta_graphs else as_graph
    if isinstance(fault, text_format.ParseError | UnicodeDecodeError):
        raise InvalidValueError(f"'{path}' is not a valid text graph: {fault!s:.200}")
    if fault and _BINARY_GRAPH.match(data):
        raise InvalidValueError(
            f"'{path}' begins as a TensorFlow graph, but is cut short or corrupt at "
            f"{len(data)} bytes; copy or download it again"
        )
    raise InvalidValueError(
        f"'{path}' holds no TensorFlow graph: it is cut short, corrupt or another kind of file; "
        "a model is a SavedModel, a frozen GraphDef, a TF1 checkpoint, or a .keras or .h5 file"
    )


def _parse(message: Any, data: bytes, is_text: bool) -> Exception | None:
    """Fills the message, and gives the fault that stopped it, if any."""
    try:
        if is_text:
            lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
            text_format.ParseLines(lines, message, descriptor_pool=schema.POOL)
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
