"""How the command shows errors, warnings and progress, and lets itself be stopped."""

from __future__ import annotations

import contextlib
import itertools
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from tf2iree.support.progress import status_line
from tf2iree.support.spelling import printable

if TYPE_CHECKING:
    from tf2iree.runtime.program import Program

_LARGE_UNITS = ((10**9, "GB"), (10**6, "MB"))


def print_error(error: BaseException) -> None:
    _report("error", str(error) or type(error).__name__)
    for note in getattr(error, "__notes__", ()):
        _report("note", note)


def print_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Stands in for `warnings.showwarning`."""
    _report("warning", str(message))


@contextlib.contextmanager
def progress(*, timing: bool = False) -> Iterator[Callable[[str], None]]:
    """Gives the function to call as each step starts. A terminal shows the current one."""
    starts: list[tuple[str, float]] = []
    with status_line() as show:

        def start(step: str) -> None:
            starts.append((step, time.perf_counter()))
            show(step)

        yield start
    if timing and starts:
        _print_times([*starts, ("", time.perf_counter())])


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Lets Ctrl-C end the process at once. Python would wait for a call that may never return."""
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def describe_contents(program: Program) -> Iterator[str]:
    """Says what an artifact's bytes are, and which CPUs can run it."""
    from tf2iree.runtime.processor import describe_needs

    weights, kernels, _ = map(format_size, program.contents)
    stored = f" in {program.rounding.weights}" if program.rounding.weights else ""
    computed = f" in {program.rounding.precision}" if program.rounding.precision else ""
    more = f", {format_size(program.contents.program)} more" if program.contents.program else ""
    yield f"Bytes: {weights} of weights{stored}, {kernels} of kernels{computed}{more}"
    if needs := [describe_needs(each) for each in program.targets if each.name in ("cpu", "c")]:
        yield f"Needs: {'; or '.join(needs)}"


def format_size(size: int) -> str:
    unit, name = next((each for each in _LARGE_UNITS if size >= each[0]), (10**3, "kB"))
    return f"{size / unit:.1f} {name}"


def _print_times(starts: list[tuple[str, float]]) -> None:
    total = starts[-1][1] - starts[0][1]
    rows = [(step, stop - start) for (step, start), (_, stop) in itertools.pairwise(starts)]
    for step, seconds in [*rows, ("total", total)]:
        print(f"{seconds:9.3f} s {seconds / total:7.1%}  {step}", file=sys.stderr)


def _report(severity: str, text: str) -> None:
    print(f"{severity}:", "\n".join(map(printable, text.split("\n"))), file=sys.stderr)
