"""The arguments and flags that several commands share."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tf2iree.errors import InvalidValueError

if TYPE_CHECKING:
    from tf2iree.framework.manager import PassManager
    from tf2iree.framework.resolution import Steps


def _load_plugins(files: list[Path] | None) -> None:
    from tf2iree.framework import plugins

    for file in files or ():
        plugins.load_file(file)


def names_flag(flag: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar="NAME,...", help=help)


Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A SavedModel, a Keras file or a frozen graph.")
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--load-plugin",
        metavar="FILE",
        callback=_load_plugins,
        help="A Python file that registers passes or rules.",
    ),
]
Target = Annotated[
    str, typer.Option("--target", metavar="NAME", help="cpu, vulkan, cuda, c or wasm.")
]
Tags = Annotated[list[str] | None, names_flag("--tags", "Chooses among a SavedModel's graphs.")]
GraphInputs = Annotated[
    list[str] | None, names_flag("--graph-inputs", "Cuts the graph: the tensors to feed.")
]
GraphOutputs = Annotated[
    list[str] | None, names_flag("--graph-outputs", "Cuts the graph: the tensors to return.")
]
Shapes = Annotated[
    list[str] | None,
    typer.Option("--shape", metavar="NAME=1x224x224x3", help="Fixes an input's unknown sizes."),
]
Function = Annotated[
    str | None,
    typer.Option(
        "--function", metavar="NAME", help="By default, signatures/serving_default or the only one."
    ),
]
Inputs = Annotated[
    list[str] | None,
    typer.Option(
        "--input",
        metavar="[NAME=]VALUE",
        help="An .npy, .npz or .json file, or JSON text. Repeat it for each argument.",
    ),
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")
]
PassPipeline = Annotated[
    str | None, typer.Option(metavar="PASSES", help="The passes to run, in MLIR's syntax.")
]
InsertAfter = Annotated[
    list[str] | None,
    typer.Option(
        "--insert-after",
        metavar="STAGE=PASSES",
        help="Add passes at the end of a stage, or behind a pass, as in simplify=my-pass.",
    ),
]
PrintChanged = Annotated[
    bool, typer.Option("--print-ir-changed", help="Print the IR only after passes that change it.")
]
Statistics = Annotated[bool, typer.Option("--statistics", help="Count each pattern's rewrites.")]
Explain = Annotated[
    list[str] | None, names_flag("--explain", "Say why these passes' patterns decline, or 'all'.")
]
PrintBefore = Annotated[
    list[str] | None,
    names_flag("--print-ir-before", "Print the IR ahead of these passes or stages, or 'all'."),
]
PrintAfter = Annotated[
    list[str] | None,
    names_flag("--print-ir-after", "Print the IR after these passes or stages, or 'all'."),
]
DumpTo = Annotated[
    Path | None,
    typer.Option(
        "--dump-ir-to", metavar="DIR", help="Write that IR to files; alone, after every pass."
    ),
]
Reproducer = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Where a failing pass writes its input.")
]
Timing = Annotated[bool, typer.Option("--timing", help="Report the time of each step.")]


def split_names(lists: list[str] | None) -> list[str] | None:
    """A flag that takes names can be repeated, or given several with commas between."""
    names = (name.strip() for each in lists or () for name in each.split(","))
    return [name for name in names if name] or None


def select_names(lists: list[str] | None) -> bool | list[str]:
    """Splits the names of a flag that also takes `all`, which gives `True`."""
    return lists == ["all"] or split_names(lists) or False


def parse_shapes(texts: list[str] | None) -> dict[str, tuple[int | None, ...]]:
    shapes = {}
    for text in texts or ():
        name, _, shape = text.rpartition("=")
        sizes = re.findall(r"[^x,\s]+", shape.strip("()[] "))
        if not name or not all(re.fullmatch(r"[0-9]+|\?|None|-1", size) for size in sizes):
            raise InvalidValueError(f"--shape takes the form image=1x224x?x3, not '{text}'")
        shapes[name] = tuple(int(size) if size.isdigit() else None for size in sizes)
    return shapes


def pipeline(default: Steps, given: str | None, insertions: list[str] | None) -> PassManager:
    """The passes that `--pass-pipeline` and `--insert-after` ask for."""
    from tf2iree.framework.manager import PassManager

    manager = PassManager(default if given is None else given)
    for text in insertions or ():
        if not (match := re.fullmatch(r"\s*([\w.-]+)\s*=(.*\S.*)", text, re.DOTALL)):
            raise InvalidValueError(f"--insert-after takes the form simplify=my-pass, not '{text}'")
        manager.insert_after(match[1], match[2])
    return manager
