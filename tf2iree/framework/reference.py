"""The manual of the registered passes, made from their docstrings and fields."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import itertools
import textwrap
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tf2iree.framework import options
from tf2iree.framework.base import Pass, Pipeline
from tf2iree.framework.stages import STAGES, declared_stage

Entry: TypeAlias = type[Pass] | type[Pipeline]

_INTRODUCTION = """\
# Passes and pipelines

<!-- Generated from the docstrings: tf2iree passes --markdown > docs/passes.md -->

Any of these names can stand in a pipeline string, beside MLIR's and IREE's own passes.
Options go in braces: `name{option=1 list=a,b}`.
[Pipelines](pipelines.md) shows how to run and edit them.
"""


def listing(entries: Iterable[Entry]) -> str:
    """A line for each entry, and one each for its options and its steps."""
    lines = []
    for title, group in _groups(entries):
        lines.append(f"{title}:")
        for entry in group:
            lines += [f"  {entry.name}", f"      {_manual(entry).partition(chr(10))[0]}"]
            if issubclass(entry, Pass) and (stage := declared_stage(entry)):
                lines.append(f"      stage: {stage}")
            if found := options.declared(entry).values():
                kinds = ", ".join(f"{option.name} ({option.kind})" for option in found)
                lines.append(f"      options: {kinds}")
            if steps := _steps(entry):
                lines.append(f"      runs: {', '.join(steps)}")
        lines.append("")
    return "\n".join(lines)


def page(entries: Iterable[Entry]) -> str:
    parts = [_INTRODUCTION, _stage_table()]
    for title, group in _groups(entries):
        parts += [f"## {title}\n", *map(section, group)]
    return "\n".join(parts)


def section(entry: Entry) -> str:
    """All that there is to say of one entry, in Markdown."""
    parts = [f"### `{entry.name}`", _manual(entry)]
    if issubclass(entry, Pass) and (stage := declared_stage(entry)):
        parts.append(f"Stage: `{stage}`.")
    if steps := _steps(entry):
        parts.append(f"Runs {', '.join(f'`{step}`' for step in steps)}.")
    if found := options.declared(entry).values():
        meanings = dict(field_docstrings(entry))
        rows = [
            f"| `{each.name}` | {each.kind} | {_default(each)} | {meanings.get(each.field, '')} |"
            for each in found
        ]
        parts.append("\n".join(["| Option | Type | Default | Meaning |", "|---" * 4 + "|", *rows]))
    return "\n\n".join(parts) + "\n"


def _stage_table() -> str:
    lines = [
        "## Stages\n",
        "| Stage | Legal in it, besides IREE's ops | The IR afterwards |",
        "|---|---|---|",
    ]
    for stage in STAGES:
        legal = ["`tf`, `tf_saved_model`"] if stage.allows_tf_ops else []
        if stage.allows_defined_ops:
            legal.append("`nn`, plug-ins' ops")
        lines.append(f"| `{stage.name}` | {', '.join(legal)} | {stage.outcome} |")
    return "\n".join(lines) + "\n"


def _groups(entries: Iterable[Entry]) -> list[tuple[str, list[Entry]]]:
    ordered = sorted(entries, key=lambda entry: entry.name)
    return [
        (title, [entry for entry in ordered if issubclass(entry, base)])
        for title, base in (("Pipelines", Pipeline), ("Passes", Pass))
    ]


def _manual(entry: Entry) -> str:
    return inspect.cleandoc(entry.__doc__ or "")


def _steps(entry: Entry) -> list[str]:
    """What a pipeline runs with its default options. Theirs may depend on the machine."""
    needs_options = any(_default(each) == "required" for each in options.declared(entry).values())
    if not issubclass(entry, Pipeline) or needs_options:
        return []
    return [str(step).partition("{")[0] for step in entry().expand()]


def _default(option: options.Option) -> str:
    if option.default is dataclasses.MISSING:
        return "required"
    return "none" if option.default in (None, (), "") else f"`{option.spell(option.default)}`"


def field_docstrings(entry: type) -> Iterator[tuple[str, str]]:
    """The string that follows each field. Python drops it, so it comes from the source."""
    for base in filter(dataclasses.is_dataclass, reversed(entry.__mro__)):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(base))).body
        for pair in itertools.pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield name, " ".join(text.split())
