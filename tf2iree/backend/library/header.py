"""Writes a C library's header."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from tf2iree.artifact.description import TargetDescription
from tf2iree.backend.library.interface import Entry, Field
from tf2iree.backend.library.templates import comment_text, filled
from tf2iree.backend.targets.libraries import LibraryTarget
from tf2iree.runtime.processor import describe_needs

_ELEMENTS = {
    "bool": ("bool", ""),
    "float16": ("uint16_t", ", as its bits"),
    "bfloat16": ("uint16_t", ", as its bits"),
    "float32": ("float", ""),
    "float64": ("double", ""),
    "complex64": ("float", ", as real and imaginary parts"),
    "complex128": ("double", ", as real and imaginary parts"),
    "string": ("uint8_t", ", packed; the shape is the number of bytes"),
}
"""The C type of each dtype but the integers, and a remark."""
_WIDTH = 100


def write_header(name: str, target: LibraryTarget, entries: Sequence[Entry]) -> str:
    fields = [field for entry in entries for field in (*entry.inputs, *entry.results)]
    has_strings = any(field.type.dtype == "string" for field in fields)
    return filled(
        "header.h",
        name=name,
        guard=f"TF2IREE_MODEL_{name}",
        needs=describe_needs(TargetDescription("c", target.architecture, target.features, "")),
        system=target.system,
        string_helpers=filled("strings.h") if has_strings else "",
        functions="".join(f"{line}\n" for entry in entries for line in _declaration(name, entry)),
    )


def _declaration(library: str, entry: Entry) -> Iterator[str]:
    name, parameters = f"{library}_{entry.name}", [f"{library}_context *context"]
    yield ""
    text = f"{comment_text(str(entry.description))} */"
    yield textwrap.fill(text, _WIDTH, initial_indent="/* ", subsequent_indent=" *     ")
    for kind, fields, constness in (
        ("inputs", entry.inputs, "const "),
        ("results", entry.results, ""),
    ):
        if fields:
            yield from ["typedef struct {", *map(_member, fields), f"}} {name}_{kind};"]
            parameters.append(f"{constness}{name}_{kind} *{kind}")
    line = f"tf2iree_status {name}({parameters[0]},"
    for parameter in [*(f"{each}," for each in parameters[1:]), "const char **message);"]:
        if len(f"{line} {parameter}") > _WIDTH:
            yield line
            line = "   "
        line += f" {parameter}"
    yield line


def _member(field: Field) -> str:
    element, remark = _ELEMENTS.get(field.type.dtype, (f"{field.type.dtype}_t", ""))
    rank = len(field.held.shape or ())
    shape = f" int64_t shape[{rank}];" if rank else ""
    return f"  struct {{ const {element} *data;{shape} }} {field.name}; /* {field.type}{remark} */"
