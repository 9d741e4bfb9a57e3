"""The files in a SavedModel's `assets` folder, such as vocabularies."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from iree.compiler import ir

from tf2iree.dialects.tf import saved_model
from tf2iree.dialects.tf.expressions import string_constant
from tf2iree.frontend import schema
from tf2iree.mlir import ops

_LARGEST = 2**30


def asset_constant(model_folder: Path, name: str) -> ir.Value:
    """Gives the file's name, as a constant that carries its contents, or why it has none."""
    constant, path = string_constant(name).value, model_folder / "assets" / name
    key, value = saved_model.ASSET_PROBLEM, b""
    try:
        if not path.resolve().is_relative_to(model_folder.resolve()):
            value = b"it lies outside the model's folder"
        elif not path.is_file():
            value = b"it is missing from the model's assets folder"
        elif path.stat().st_size > _LARGEST:
            value = b"it is larger than the limit of 1 GiB"
        else:
            key, value = saved_model.ASSET_CONTENTS, path.read_bytes()
    except (OSError, ValueError) as error:
        value = str(error).encode()
    ops.set_attribute(constant.owner, key, value)
    return constant


def asset_tensors(meta_graph: Any) -> dict[str, str]:
    """Gives the file's name for each tensor of a TF1 graph that loading feeds with a path."""
    collections = meta_graph.collection_def
    old = (
        collections["saved_model_assets"].any_list.value
        if "saved_model_assets" in collections
        else ()
    )
    assets = meta_graph.asset_file_def or [
        schema.message("AssetFileDef").FromString(each.value) for each in old
    ]
    return {each.tensor_info.name: each.filename for each in assets}
