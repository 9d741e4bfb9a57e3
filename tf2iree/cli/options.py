"""The arguments and flags that several commands share."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tf2iree.errors import FileError, InvalidValueError
from tf2iree.files import write_atomically

if TYPE_CHECKING:
    from tf2iree.passes.instruments import Instruments

STANDARD_STREAM = Path("-")


def _load_plugins(files: list[Path] | None) -> None:
    from tf2iree import plugins

    for file in files or ():
        plugins.load_file(file)


def names_flag(flag: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar="NAME,...", help=help)


Model = Annotated[Path, typer.Argument(help="A SavedModel, a Keras file or a frozen graph.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--load-plugin",
        metavar="FILE",
        callback=_load_plugins,
        help="A Python file that registers passes or rules.",
    ),
]
Target = Annotated[str, typer.Option("--target", metavar="NAME", help="cpu, vulkan or cuda.")]
ExportedNames = Annotated[
    list[str] | None, names_flag("--exported-names", "The functions to compile. By default, all.")
]
Tags = Annotated[list[str] | None, names_flag("--tags", "Chooses among a SavedModel's graphs.")]
Outputs = Annotated[
    list[str] | None, names_flag("--graph-outputs", "The results of a frozen graph.")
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
Device = Annotated[
    str | None,
    typer.Option("--device", metavar="NAME", help="Such as cuda:1. By default, as compiled."),
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")
]
PassPipeline = Annotated[
    str | None, typer.Option(metavar="PASSES", help="The passes to run, in MLIR's syntax.")
]
PrintBefore = Annotated[
    list[str] | None,
    names_flag("--print-ir-before", "Print the IR ahead of these passes, or 'all'."),
]
PrintAfter = Annotated[
    list[str] | None, names_flag("--print-ir-after", "Print the IR after these passes, or 'all'.")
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
    return [name.strip() for each in lists or () for name in each.split(",") if name] or None


def parse_shapes(texts: list[str] | None) -> dict[str, tuple[int | None, ...]]:
    shapes = {}
    for text in texts or ():
        name, _, shape = text.rpartition("=")
        sizes = re.findall(r"[^x,\s]+", shape.strip("()[] "))
        if not name or not all(re.fullmatch(r"[0-9]+|\?|None|-1", size) for size in sizes):
            raise InvalidValueError(f"--shape takes the form image=1x224x?x3, not '{text}'")
        shapes[name] = tuple(int(size) if size.isdigit() else None for size in sizes)
    return shapes


def instruments(
    before: list[str] | None,
    after: list[str] | None,
    dump_to: Path | None,
    reproducer: Path | None,
    on_step: Callable[[str], None],
    *,
    verify: bool = True,
) -> Instruments:
    from tf2iree.passes.instruments import Instruments

    return Instruments(
        print_before=before == ["all"] or split_names(before) or False,
        print_after=after == ["all"] or split_names(after) or False,
        dump_to=dump_to,
        verify=verify,
        reproducer=reproducer,
        on_step=on_step,
    )


def check_output(path: Path) -> None:
    """Finds a wrong path before the long work, not after."""
    if path.is_dir():
        raise FileError(f"cannot write '{path}': it is a folder")
    if not path.parent.is_dir():
        raise FileError(f"cannot write '{path}': there is no folder '{path.parent}'")


def read_input(path: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    except OSError as error:
        raise FileError(f"cannot read '{path}': {error.strerror}") from None


def write_output(path: Path, data: bytes) -> None:
    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    else:
        write_atomically(path, data)
