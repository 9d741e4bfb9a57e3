"""Writes the reference pages of the API and of the dialects, from the code.

python -m tf2iree.tools.reference docs
"""

from __future__ import annotations

import dataclasses
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tf2iree.arrays.formulas import Primitive
from tf2iree.framework import registry
from tf2iree.framework.reference import field_docstrings
from tf2iree.ir import definitions

_GENERATED = "<!-- Generated from the docstrings: python -m tf2iree.tools.reference docs -->"
_MODULES = ["", ".ir", ".dialects.tf", ".dialects.nn", ".arrays", ".arrays.sizes", ".helpers"]
_DIALECTS = f"""\
# Dialects

{_GENERATED}

Besides IREE's own ops, the IR holds `tf` ops until the stage `lower`, and `nn` ops until `kernels`.
The pass manager checks both against their definitions, as a pipeline starts and after each pass of
a plug-in.

## `tf`

An op is named as in `tf.raw_ops`, and has the same inputs and attributes; [Ops](ops.md) lists those
that compile. Its result types are only hints, and may lack their shapes. `tf2iree.dialects.tf`
[builds](api.md#tf2ireedialectstf) any of them.

The check covers the number of operands and results, their dtypes, and the kind of each attribute.
An unknown op passes. So does an unknown attribute, unless it looks like a misspelling of one that
is absent.

Once simplified, control flow is `tf.IfRegion`, `tf.CaseRegion` and `tf.WhileRegion`, whose regions
end in `tf.Yield`.

## `nn`

Each op takes ranked tensors, and then an empty tensor with the type and the sizes of its one
result. The operands and the result may differ in dtype, and integers count as signed. Only
`float32` ops get generated kernels. The [functions](api.md#tf2ireedialectsnn) of
`tf2iree.dialects.nn` build them.

```mlir
%empty = tensor.empty() : tensor<2x5xi32>
%y = "nn.contract"(%x, %w, %empty) {{subscripts = "mk,kn->mn", accumulator = i32}}
    : (tensor<2x3xi8>, tensor<3x5xi8>, tensor<2x5xi32>) -> tensor<2x5xi32>
```
"""


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    return {"api.md": "\n".join(_api()), "dialects.md": "\n".join(_dialects())}


def _dialects() -> Iterator[str]:
    registry.entries()  # The built-in passes bring the definitions with them.
    yield _DIALECTS
    for name, definition in sorted(definitions.all_definitions().items()):
        if name.startswith("nn."):
            yield from _op_section(definition)


def _op_section(definition: type[definitions.Op]) -> Iterator[str]:
    yield f"### `{definition.name}`\n\n{_own_doc(definition)}\n"
    yield f"Operands: {', '.join(f'`{each}`' for each in definitions.operand_names(definition))}.\n"
    if hints := definitions.attribute_hints(definition):
        meanings = dict(field_docstrings(definition))
        yield "| Attribute | Type | Meaning |\n|---|---|---|"
        for name, hint in hints.items():
            yield f"| `{name}` | {definitions.spell_hint(hint)} | {meanings[name]} |"
        yield ""


def _api() -> Iterator[str]:
    yield f"# API\n\n{_GENERATED}\n"
    yield "These names are public, and so are [`attributes`, `compiler_ir`](tf-functions.md) and"
    yield "[`compat`](iree-tools.md). Every other module is private.\n"
    for suffix in _MODULES:
        module = importlib.import_module(f"tf2iree{suffix}")
        yield f"## `{module.__name__}`\n\n{_own_doc(module)}\n"
        names = getattr(module, "__all__", None) or _defined_in(module)
        members = {name: getattr(module, name) for name in sorted(names, key=str.lower)}
        if simple := [name for name, each in members.items() if isinstance(each, Primitive)]:
            listed = ", ".join(f"`{name}`" for name in simple)
            yield f"These are element-wise, on operands of one dtype: {listed}.\n"
        for name, member in members.items():
            if _is_ours(member):
                yield from _entry(name, member)


def _entry(name: str, member: Any) -> Iterator[str]:
    if not inspect.isclass(member):
        yield f"### `{name}{_parameters(member)}`\n\n{_as_markdown(_own_doc(member))}\n"
        return
    if (op_name := getattr(member, "name", "")) in definitions.all_definitions():
        link = f"[`{op_name}`](dialects.md#{op_name.replace('.', '')})"
        yield f"### `{name}`\n\nThe definition of {link}.\n"
        return
    yield f"### `{name}`\n\n{_own_doc(member)}\n"
    rows = [*_class_members(member)]
    if rows:
        yield "\n".join(rows) + "\n"


def _class_members(owner: type) -> Iterator[str]:
    if dataclasses.is_dataclass(owner):
        own = inspect.get_annotations(owner)
        for name, text in field_docstrings(owner):
            if name in own and not name.startswith("_"):
                yield f"- `{name}`: {text}"
    for name in vars(owner):
        member = getattr(owner, name)
        if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
            call = "" if isinstance(member, property) else _parameters(member)
            yield f"- `{name}{call}`: {' '.join(_own_doc(member).split())}"


def _parameters(function: Any) -> str:
    """Spells a function's public parameters, without annotations."""
    shown = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    return re.sub(r"<class '(?:numpy\.)?(\w+)'>", r"\1", str(inspect.Signature(shown)))


def _as_markdown(docstring: str) -> str:
    text, _, arguments = docstring.partition("\nArgs:\n")
    items = re.sub(
        r"^    (\w+):", r"- `\1`:", arguments.replace("\n        ", " "), flags=re.MULTILINE
    )
    return f"{text}\n{items}".rstrip()


def _own_doc(member: Any) -> str:
    if not member.__doc__:
        raise ValueError(f"{member} is public, and has no docstring")
    return inspect.cleandoc(member.__doc__)


def _defined_in(module: Any) -> list[str]:
    members = vars(module).items()
    return [name for name, each in members if name[0] != "_" and inspect.getmodule(each) is module]


def _is_ours(member: Any) -> bool:
    is_named = inspect.isfunction(member) or inspect.isclass(member)
    return is_named and member.__module__.startswith("tf2iree.")


if __name__ == "__main__":
    for file, page in pages().items():
        Path(sys.argv[1], file).write_text(page, encoding="utf-8")
