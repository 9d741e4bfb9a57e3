"""Turns what users hand us, a TensorFlow model or an MLIR file, into a module."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from iree.compiler import ir

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import read_model
from tf2iree.mlir.context import new_context
from tf2iree.mlir.parsing import parse
from tf2iree.tf_bridge.keras_file import is_keras_file

_TENSORFLOW_SUFFIXES = (".pb", ".pbtxt", ".keras", ".h5", ".hdf5")
_MLIR_SUFFIXES = (".mlir", ".mlirbc")
_BYTECODE_MAGIC = b"ML\xefR"


def read_source(
    source: object,
    *,
    exported_names: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> ir.Module:
    """A module in a context of its own."""
    if isinstance(source, str | os.PathLike) and _is_mlir(Path(source)):
        if exported_names or tags or outputs:
            raise InvalidValueError(
                f"'{source}' is MLIR, so exports, tags and outputs cannot be chosen"
            )
        module = parse(Path(source), new_context())
        if not module.body.operations:
            raise InvalidValueError(f"'{source}' is empty")
        return module

    return read_model(
        source, new_context(), exported_names=exported_names, tags=tags, outputs=outputs
    )


def is_tensorflow_path(path: Path) -> bool:
    """For the tools whose usual input is MLIR, whatever its file is called."""
    return path.is_dir() or path.suffix.lower() in _TENSORFLOW_SUFFIXES or is_keras_file(path)


def _is_mlir(path: Path) -> bool:
    if not os.access(path, os.R_OK) or not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() in _MLIR_SUFFIXES or file.read(4) == _BYTECODE_MAGIC
