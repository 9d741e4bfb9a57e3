"""Lets TensorFlow load a SavedModel that names types of other libraries, as TF-Agents' do."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.saved_model.nested_structure_coder import decode_proto


@contextmanager
def loadable_folder(meta_graph: Any, folder: Path) -> Iterator[Path]:
    """The model's folder, or a copy whose signatures have `None` for each unknown type.

    The functions with such a signature cannot be called then, and are not compiled either.
    """
    functions = meta_graph.object_graph_def.concrete_functions.values()
    signatures = (
        x for f in functions for x in (f.canonicalized_input_signature, f.output_signature)
    )
    unknown = [each for signature in signatures for each in _unknown_types(signature)]
    if not unknown:
        yield folder
        return
    for value in unknown:
        value.none_value.SetInParent()
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as name:
        copy = Path(name)
        model = SavedModel(saved_model_schema_version=1, meta_graphs=[meta_graph])
        (copy / "saved_model.pb").write_bytes(model.SerializeToString())
        for part in ("variables", "assets"):
            (copy / part).symlink_to(folder.absolute() / part)
        yield copy


def _unknown_types(value: Any) -> Iterator[Any]:
    if value.HasField("type_spec_value"):
        try:
            decode_proto(value)
        except ValueError:
            yield value
    items = [*value.list_value.values, *value.tuple_value.values, *value.dict_value.fields.values()]
    for item in (*items, *(pair.value for pair in value.named_tuple_value.values)):
        yield from _unknown_types(item)
