"""The names that a library gives its functions, their arguments and their results."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tf2iree.artifact import manifest
from tf2iree.artifact.description import FunctionDescription, TensorType
from tf2iree.artifact.reflection import Tensor, children
from tf2iree.artifact.sip import IndexPath

_OWN_NAMES = ("create", "clone", "destroy", "context", "library_query", "then")
_ACCESSOR = re.compile(r"variables/(.*)/([gs]et)")
_KEYWORDS = """
    alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t
    char16_t char32_t class co_await co_return co_yield compl complex concept const const_cast
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum
    errno explicit export extern false float for friend goto if inline int linux long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    stderr stdin stdout struct switch template this thread_local throw true try typedef typeid
    typename typeof union unix unsigned using virtual void volatile wchar_t while xor xor_eq I NULL
"""
"""Those of C and C++, and the macros that they commonly have."""


@dataclass(frozen=True)
class Field:
    """A flat argument or result. It is a pointer and then each size, all of 8 bytes."""

    name: str
    type: TensorType

    @property
    def held(self) -> TensorType:
        return self.type.as_held()


@dataclass(frozen=True)
class Entry:
    """An exported function."""

    name: str
    symbol: str
    """Its name in the module."""
    reflection: Mapping[str, str]
    description: FunctionDescription
    inputs: Sequence[Field]
    results: Sequence[Field]


def entries_of(reflections: Mapping[str, Mapping[str, str]]) -> list[Entry]:
    """Names the functions, given the reflection data of each by its symbol."""
    taken, entries = set(_OWN_NAMES), []
    for symbol in sorted(reflections, key=lambda each: ("/" in each, manifest.split_symbol(each))):
        description = manifest.read_function(symbol, reflections[symbol])
        wanted = symbol.removeprefix(manifest.SIGNATURE_PREFIX)
        if accessor := _ACCESSOR.fullmatch(symbol):
            wanted = f"{accessor[2]}_{accessor[1]}"
        if wanted in reflections:
            wanted = symbol
        name = _unused(identifier(wanted, "function"), taken, ("", "_inputs", "_results"))
        paths = [_input_path(path, description) for path in description.inputs]
        inputs = _fields(paths, description.inputs.values(), "input")
        results = _fields(description.results, description.results.values(), "result")
        entries.append(Entry(name, symbol, reflections[symbol], description, inputs, results))
    return entries


def identifier(text: str, kind: str) -> str:
    """The letters and digits of a text, after `kind` if they would be no name by themselves."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = "_".join(re.findall("[A-Za-z0-9]+", plain))
    return name if name[:1].isalpha() else f"{kind}_{name}".rstrip("_")


def _input_path(path: IndexPath, function: FunctionDescription) -> IndexPath:
    """TensorFlow makes up the name of a Keras model's parameter, so its spec's is better."""
    named, structure = function.named_path(path), function.convention.inputs
    for step in path:
        structure = dict(children(structure))[step]
    own_name = structure.name if isinstance(structure, Tensor) else None
    return (own_name,) if own_name and re.fullmatch(r"args(_\d+)?", str(named[0])) else named


def _fields(paths: Iterable[IndexPath], types: Iterable[TensorType], kind: str) -> list[Field]:
    taken = set(_KEYWORDS.split())
    names = (_unused(identifier("_".join(map(str, path)), kind), taken) for path in paths)
    return list(map(Field, names, types))


def _unused(name: str, taken: set[str], endings: Iterable[str] = ("",)) -> str:
    while any(name + ending in taken for ending in endings):
        name += "_"
    taken.update(name + ending for ending in endings)
    return name
