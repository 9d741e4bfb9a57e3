"""Reproducers: the input of a pass that failed, in a file that says which pass it was."""

from __future__ import annotations

import contextlib
import os
import shlex
from collections.abc import Iterator

from iree.compiler import ir

from tf2iree.errors import Error, InvalidValueError
from tf2iree.framework.base import Pass
from tf2iree.support.files import write_atomically

_REPRODUCER_HEADER = "// Fails in: "


def reproduced_pipeline(reproducer: bytes) -> str:
    """The pipeline string that a reproducer's first line holds."""
    header = reproducer.partition(b"\n")[0].decode(errors="replace")
    if not header.startswith(_REPRODUCER_HEADER):
        raise InvalidValueError("this is no reproducer; --reproducer FILE writes one")
    return header.removeprefix(_REPRODUCER_HEADER)


@contextlib.contextmanager
def reproducing(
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
