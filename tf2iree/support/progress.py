"""The line that shows what a long task is doing."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TextIO

from tf2iree.support.spelling import printable


@contextlib.contextmanager
def status_line(otherwise: TextIO | None = None) -> Iterator[Callable[[str], None]]:
    """Gives a function that shows a step, beside the time so far.

    Without a terminal, each step is a line in `otherwise`, if that is given.
    """
    if not sys.stderr.isatty():
        yield lambda step: print(printable(step), file=otherwise, flush=True) if otherwise else None
        return

    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as line:
        console.show_cursor()  # A kill would leave it hidden.
        task = line.add_task("", total=None)
        yield lambda step: line.update(task, description=printable(step))
