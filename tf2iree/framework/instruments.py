"""What a pass manager does around each pass: printing, dumping, and keeping a reproducer."""

from __future__ import annotations

import contextlib
import os
import shlex
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from iree.compiler import ir

from tf2iree.errors import Error, FileError, InvalidValueError
from tf2iree.framework.base import Pass
from tf2iree.mlir import printing
from tf2iree.support.files import write_atomically

_REPRODUCER_HEADER = "// Fails in: "


@dataclass(frozen=True, kw_only=True)
class Instruments:
    """Ways to watch a pipeline. None of them changes the result."""

    print_before: bool | Collection[str] = False
    """Prints the IR ahead of the passes with these names, or of all, without large weights."""
    print_after: bool | Collection[str] = False
    dump_to: str | os.PathLike[str] | None = None
    """A folder for that IR, in place of standard error. Alone, it gets the IR after each pass."""
    verify: bool = True
    """Checks the IR after each pass."""
    reproducer: str | os.PathLike[str] | None = None
    """Where a failing pass writes its input, for `tf2iree opt --run-reproducer`."""
    on_step: Callable[[str], None] | None = None
    """Called with the name of each step as it starts, to show progress."""


def named_passes(instruments: Instruments) -> list[str]:
    return [*_names(instruments.print_before), *_names(instruments.print_after)]


def announce(instruments: Instruments, step: str) -> None:
    if instruments.on_step:
        instruments.on_step(step)


@contextlib.contextmanager
def around(instruments: Instruments, index: int, step: Pass, module: ir.Module) -> Iterator[None]:
    announce(instruments, step.name)
    dumps_all = instruments.dump_to is not None and not instruments.print_before
    if _selects(instruments.print_before, step):
        _show(instruments, module, index, "before", step)
    with _reproducing(step, module, instruments.reproducer):
        yield
    if _selects(instruments.print_after or dumps_all, step):
        _show(instruments, module, index, "after", step)


def _show(instruments: Instruments, module: ir.Module, index: int, when: str, step: Pass) -> None:
    text = f"// -----// IR {when} {step} //----- //\n{printing.outline(module)}\n"
    if instruments.dump_to is None:
        sys.stderr.write(text)
        return
    folder = Path(instruments.dump_to)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder '{folder}': {error.strerror}") from None
    write_atomically(folder / f"{index:02}-{when}-{step.name}.mlir", text.encode())


def reproduced_pipeline(reproducer: bytes) -> str:
    """The pipeline string that a reproducer's first line holds."""
    header = reproducer.partition(b"\n")[0].decode(errors="replace")
    if not header.startswith(_REPRODUCER_HEADER):
        raise InvalidValueError("this is no reproducer; --reproducer FILE writes one")
    return header.removeprefix(_REPRODUCER_HEADER)


@contextlib.contextmanager
def _reproducing(
    step: Pass, module: ir.Module, path: str | os.PathLike[str] | None
) -> Iterator[None]:
    if path is None:
        yield
        return
    before = module.operation.clone(ip=False)  # Cheap: the two share their weights.
    try:
        yield
    except Error as error:
        header = _REPRODUCER_HEADER + " ".join(str(step).splitlines())
        write_atomically(path, f"{header}\n{before.get_asm(enable_debug_info=True)}".encode())
        error.add_note(f"replay it with: tf2iree opt --run-reproducer {shlex.quote(str(path))}")
        raise
    finally:
        before.erase()


def _selects(selection: bool | Collection[str], step: Pass) -> bool:
    return selection is True or step.name in _names(selection)


def _names(selection: bool | Collection[str]) -> Collection[str]:
    if isinstance(selection, bool):
        return ()
    return (selection,) if isinstance(selection, str) else selection
