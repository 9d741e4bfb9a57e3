"""The time and memory of a command, from Linux's `/proc`."""

from __future__ import annotations

import contextlib
import mmap
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The most that the process and its children held at one time."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s and {self.megabytes:.0f} MB"


def resident_megabytes(process: int | str = "self") -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def cost(tool: str, *arguments: object, **variables: str) -> Cost:
    """Runs a tool that is installed beside this Python. The cache is off, unless it is chosen."""
    environment = {**os.environ, "TF2IREE_CACHE": "off", **variables}
    command = [str(Path(sys.executable).with_name(tool)), *map(str, arguments)]
    start, peak = time.perf_counter(), 0.0
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
            while process.poll() is None:
                peak = max(peak, _tree_megabytes(process.pid))
                time.sleep(_POLL_SECONDS)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{tool} failed:\n{os.fsdecode(log.read()[-2000:])}")
    return Cost(time.perf_counter() - start, peak)


def median_costs(jobs: Sequence[Callable[[], Cost]], rounds: int) -> list[Cost]:
    """The jobs take turns, so that a slow minute falls on them all."""
    turns = [[job() for job in jobs] for _ in range(rounds)]
    return [
        Cost(
            statistics.median(each.seconds for each in costs),
            statistics.median(each.megabytes for each in costs),
        )
        for costs in zip(*turns, strict=True)
    ]


def _tree_megabytes(process: int | str) -> float:
    with contextlib.suppress(OSError):  # It has just ended.
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
        # Until a child has started its own program, the memory that it shows is its parent's.
        children = [each for each in " ".join(lists).split() if _command(each) != _command(process)]
        return resident_megabytes(process) + sum(map(_tree_megabytes, children))
    return 0


def _command(process: int | str) -> bytes:
    return Path(f"/proc/{process}/cmdline").read_bytes()
