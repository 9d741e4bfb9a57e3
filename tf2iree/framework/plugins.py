"""Loads users' passes and rules. Importing a plug-in is all that it takes to register them."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import sys
from collections.abc import Iterator
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path

from tf2iree.errors import Error, FileError, describe_exception

ENTRY_POINT_GROUP = "tf2iree.plugins"


def load_file(path: Path) -> None:
    """Imports a Python file, once."""
    if not path.is_file():
        raise FileError(f"there is no plug-in file '{path}'")
    _import_file(path.resolve())


@functools.cache
def load_entry_points() -> int:
    """Imports the installed plug-ins, and gives their number."""
    entry_points = metadata.entry_points(group=ENTRY_POINT_GROUP)
    for entry_point in entry_points:
        with _blaming(entry_point.value):
            entry_point.load()
    return len(entry_points)


def quick_unless_loaded() -> contextlib.AbstractContextManager[None]:
    """Spares a command the imports that only a plug-in could need."""
    from tf2iree.mlir.context import without_op_classes  # `--help` needs no compiler.

    has_plugins = load_entry_points() or _import_file.cache_info().currsize
    return contextlib.nullcontext() if has_plugins else without_op_classes()


@functools.cache
def _import_file(path: Path) -> None:
    name = f"tf2iree_plugin_{_import_file.cache_info().currsize}_{path.stem}"
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)  # Dataclasses look there.
    with _blaming(str(path)):
        loader.exec_module(module)


@contextlib.contextmanager
def _blaming(plugin: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.add_note(f"in the plug-in '{plugin}'")
        raise
    except Exception as error:
        raise Error(f"the plug-in '{plugin}' failed with {describe_exception(error)}") from error
