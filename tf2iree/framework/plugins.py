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
def load_entry_points() -> None:
    for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP):
        with _blaming(entry_point.value):
            entry_point.load()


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
