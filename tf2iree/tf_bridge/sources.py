"""Turns what users hand us, a TensorFlow model or an MLIR file, into a module."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from iree.compiler import ir

from tf2iree.artifact.description import ModelDescription
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import archives
from tf2iree.mlir.context import new_context
from tf2iree.mlir.parsing import parse
from tf2iree.support.quiet import import_tensorflow
from tf2iree.tf_bridge.keras_file import is_keras_file, load_keras_file

_TENSORFLOW_SUFFIXES = (".pb", ".pbtxt", ".keras", ".h5", ".hdf5", ".meta", ".zip", ".tgz", ".gz")
_MLIR_SUFFIXES = (".mlir", ".mlirbc")
_BYTECODE_MAGIC = b"ML\xefR"


def read_source(
    source: object,
    *,
    exported_names: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> ir.Module:
    """A module in a context of its own."""
    if isinstance(source, str | os.PathLike) and _is_mlir(Path(source)):
        if exported_names or tags or inputs or outputs:
            raise InvalidValueError(
                f"'{source}' is MLIR, so exports, tags, inputs and outputs cannot be chosen"
            )
        module = parse(Path(source), new_context())
        if not module.body.operations:
            raise InvalidValueError(f"'{source}' is empty")
        return module

    return read_model(
        source,
        new_context(),
        exported_names=exported_names,
        tags=tags,
        inputs=inputs,
        outputs=outputs,
    )


def read_model(
    source: object,
    context: ir.Context,
    *,
    exported_names: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> ir.Module:
    """The `tf` IR of a model's exports, with only the functions and variables that they reach.

    `source` is a path or a live object. `tags` picks one of a SavedModel's graphs, and `inputs`
    and `outputs` name the tensors at which to cut it.
    """
    from tf2iree.frontend import reader

    with graph_file(source) as path, reader.open_program(path, tags, inputs, outputs) as program:
        return reader.write_module(program, context, exported_names)


def describe_model(
    source: object,
    *,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> ModelDescription:
    """The model's default exports and its variables. It reads no weights."""
    from tf2iree.frontend import reader

    with graph_file(source) as path, reader.open_program(path, tags, inputs, outputs) as program:
        return reader.describe(program)


@contextmanager
def graph_file(source: object) -> Iterator[Path]:
    """The file with the model's graph.

    An archive is unpacked, and a Keras file or a live object saved, for the time being.
    """
    from tf2iree.frontend.graph_files import find_graph, find_unpacked_graph

    if isinstance(source, str | os.PathLike) and _is_packed(Path(source)):
        with archives.unpacked(Path(source)) as unpacked:
            yield find_unpacked_graph(unpacked, Path(source))
        return

    if isinstance(source, str | os.PathLike) and not is_keras_file(Path(source)):
        yield find_graph(Path(source))
        return

    is_file = isinstance(source, str | os.PathLike)
    import_tensorflow("reading a Keras file" if is_file else "compiling a live object")
    from tf2iree.tf_bridge import live

    model = load_keras_file(Path(source)) if isinstance(source, str | os.PathLike) else source
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        live.save(model, folder, is_keras_file=is_file)
        yield find_graph(Path(folder))


def is_tensorflow_path(path: Path) -> bool:
    """Whether a path names a TensorFlow model.

    It serves the tools whose usual input is MLIR, whatever its file is called.
    """
    return path.is_dir() or path.suffix.lower() in _TENSORFLOW_SUFFIXES or is_keras_file(path)


def _is_packed(path: Path) -> bool:
    return os.access(path, os.R_OK) and archives.is_archive(path) and not is_keras_file(path)


def _is_mlir(path: Path) -> bool:
    if not os.access(path, os.R_OK) or not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() in _MLIR_SUFFIXES or file.read(4) == _BYTECODE_MAGIC
