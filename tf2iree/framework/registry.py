"""The names that pipeline strings can use: built-in passes and pipelines, and plug-ins'."""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Mapping
from typing import TypeVar, overload

from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework import options, plugins, stages
from tf2iree.framework.base import Pass, Pipeline
from tf2iree.framework.syntax import NAME

Entry = TypeVar("Entry", bound="type[Pass | Pipeline]")

_BUILT_IN_PACKAGES = ("tf2iree.passes", "tf2iree.backend", "tf2iree.pipelines")
_ENTRIES: dict[str, type[Pass | Pipeline]] = {}


@overload
def register_pass(entry: Entry, /) -> Entry: ...
@overload
def register_pass(*, override: bool = False) -> Callable[[Entry], Entry]: ...
def register_pass(
    entry: Entry | None = None, /, *, override: bool = False
) -> Entry | Callable[[Entry], Entry]:
    """Makes a `Pass` or `Pipeline` class available under its `name`.

    A name that is taken is an error, unless the decorator is `@register_pass(override=True)`.
    """

    def register(entry: Entry) -> Entry:
        _check(entry)
        if not entry.__module__.startswith(_BUILT_IN_PACKAGES):
            _import_built_ins()  # They come first, so that a clash is the plug-in's error.
        if entry.name in _ENTRIES and not override:
            raise InvalidValueError(
                f"a pass named '{entry.name}' is already registered, by "
                f"{_ENTRIES[entry.name].__module__}; choose another name, or replace it with "
                "@register_pass(override=True)"
            )
        _ENTRIES[entry.name] = entry
        return entry

    return register if entry is None else register(entry)


def entries() -> Mapping[str, type[Pass | Pipeline]]:
    """Every registered pass and pipeline, by name."""
    _import_built_ins()
    plugins.load_entry_points()
    return _ENTRIES


def _check(entry: type[Pass | Pipeline]) -> None:
    if not (isinstance(entry, type) and issubclass(entry, Pass | Pipeline)):
        raise InvalidTypeError(f"{entry!r} must be a subclass of tf2iree.Pass or tf2iree.Pipeline")
    if inspect.isabstract(entry):
        raise InvalidTypeError(f"{entry.__name__} needs a method `run(self, module)`")
    if not re.fullmatch(NAME, getattr(entry, "name", "")):
        raise InvalidValueError(f'{entry.__name__} needs a name such as `name = "fold-scales"`')
    options.check_declared(entry)
    if issubclass(entry, Pass):
        stages.check_declared(entry)


@functools.cache
def _import_built_ins() -> None:
    """Imports the built-in passes.

    Importing a module registers what it defines, so nobody keeps a list.
    """
    for package in _BUILT_IN_PACKAGES:
        for name, is_package in _modules(package):
            importlib.import_module(name)
            if is_package:
                _import_files(name)


def _import_files(package: str) -> None:
    """Leaves out the folders within it. Rules and kernels are many, and load when needed."""
    for name, is_package in _modules(package):
        if not is_package:
            importlib.import_module(name)


def _modules(package: str) -> list[tuple[str, bool]]:
    found = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    return [(each.name, each.ispkg) for each in found]
