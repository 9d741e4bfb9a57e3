"""Turns pipeline strings and lists into the flat list of passes that they stand for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework import native, options, registry, syntax
from tf2iree.framework.base import Pass, Pipeline
from tf2iree.support.spelling import did_you_mean

Steps: TypeAlias = "str | Pass | Pipeline | Iterable[Steps]"


def resolve(steps: Steps, within: tuple[str, ...] = ()) -> Iterator[Pass]:
    """The passes, with named pipelines expanded. `within` has the pipelines being expanded."""
    match steps:
        case Pass() | Pipeline() if not hasattr(steps, "name"):
            raise InvalidValueError(f"{type(steps).__name__} needs a `name`")
        case Pass():
            yield steps
        case Pipeline():
            if steps.name in within:
                raise InvalidValueError(f"the pipeline '{steps.name}' contains itself")
            yield from resolve(steps.expand(), (*within, steps.name))
        case str():
            yield from resolve(_instantiate(syntax.parse(steps)), within)
        case Iterable() if not isinstance(steps, bytes):
            for step in steps:
                yield from resolve(step, within)
        case _:
            raise InvalidTypeError(
                f"a pipeline holds pass strings and instances of tf2iree.Pass, not {steps!r}"
            )


def _instantiate(elements: Iterable[syntax.Element], depth: int = 0) -> Iterator[Pass | Pipeline]:
    for element in elements:
        entry = registry.entries().get(element.name)
        if element.children is not None and element.name in ("builtin.module", "any") and not depth:
            yield from _instantiate(element.children, depth + 1)
        # Our `canonicalize` and `inline` have no options, so with some the native one is meant.
        elif entry and element.children is None and not (element.options and _is_native(element)):
            yield options.build(entry, element.options)
        else:
            _check_native(element)
            yield native.NativePass(element)


def _is_native(element: syntax.Element) -> bool:
    return not options.declared(registry.entries()[element.name]) and native.exists(element.name)


def _check_native(element: syntax.Element) -> None:
    for child in element.children or ():
        _check_native(child)
    if element.children is None and not native.exists(element.name):
        if element.name in registry.entries():
            raise InvalidValueError(
                f"'{element.name}' runs on the whole module; move it out of the nested pipeline"
            )
        hint = did_you_mean(element.name, [*registry.entries(), *native.catalogue()])
        raise InvalidValueError(
            f"unknown pass '{element.name}'{hint or '; `tf2iree passes` lists them'}"
        )
    native.check(element)
