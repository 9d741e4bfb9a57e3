"""The ways to watch a pass manager at work."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Instruments:
    """Ways to watch a pipeline. None of them changes the result."""

    print_before: bool | Collection[str] = False
    """Prints the IR ahead of the passes or stages with these names, or of every pass."""
    print_after: bool | Collection[str] = False
    """Prints the IR after them. Large weights are left out."""
    print_changed: bool = False
    """Prints the IR after a pass only if it has changed. Alone, it covers every pass."""
    statistics: bool = False
    """Prints how often each pattern applied. Built-in ones that never did are left out."""
    explain: bool | Collection[str] = False
    """Prints why the patterns of these passes or stages declined each op that they left."""
    dump_to: str | os.PathLike[str] | None = None
    """A folder for that IR, in place of standard error. Alone, it gets the IR after each pass."""
    verify: bool = True
    """Checks the IR after each pass."""
    reproducer: str | os.PathLike[str] | None = None
    """Where a failing pass writes its input, for `tf2iree opt --run-reproducer`."""
    on_step: Callable[[str], None] | None = None
    """Called with the name of each step as it starts, to show progress."""


def also_on_step(instruments: Instruments, listener: Callable[[str], None]) -> Instruments:
    def on_step(step: str) -> None:
        announce(instruments, step)
        listener(step)

    return dataclasses.replace(instruments, on_step=on_step)


def announce(instruments: Instruments, step: str) -> None:
    if instruments.on_step:
        instruments.on_step(step)
