"""Reads TensorFlow's models. Only this package imports TensorFlow, and only once it is needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tf2iree.support.quiet import import_tensorflow

if TYPE_CHECKING:
    from iree.compiler import ir

    from tf2iree.artifact.description import ModelDescription

__all__ = ["describe_model", "graph_file", "import_tensorflow", "read_model"]


def read_model(
    source: object,
    context: ir.Context,
    *,
    exported_names: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> ir.Module:
    """The `tf` IR of a model's exports, with only the functions and variables that they reach.

    `source` is a path or a live object. `tags` picks one of a SavedModel's graphs, and `outputs`
    names the results of a graph that has no signature.
    """
    import_tensorflow()
    from tf2iree.frontend import reader

    with reader.open_program(source, tags, outputs) as program:
        return reader.write_module(program, context, exported_names)


def describe_model(
    source: object, *, tags: Sequence[str] | None = None, outputs: Sequence[str] | None = None
) -> ModelDescription:
    """The model's default exports and its variables. It reads no weights."""
    import_tensorflow()
    from tf2iree.frontend import reader

    with reader.open_program(source, tags, outputs) as program:
        return reader.describe(program)


@contextmanager
def graph_file(source: object) -> Iterator[Path]:
    """The file with the model's graph. A Keras file or live object is saved there meanwhile."""
    import_tensorflow()
    from tf2iree.frontend import graph_files

    with graph_files.graph_file(source) as path:
        yield path
