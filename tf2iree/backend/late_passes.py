"""Passes that run inside IREE's compilation, which is stopped after a phase and then resumed."""

from __future__ import annotations

import collections
import itertools
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from iree.compiler import ir

from tf2iree.backend.stream_phase import flag_values
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import ops
from tf2iree.mlir.context import new_context

_WEIGHTS_START = b"{-#\n"
_PHASES_BEFORE_FLOW = ("start", "input", "abi", "preprocessing", "global-optimization")


@dataclass(frozen=True)
class Stops:
    """Where a compilation is stopped for our passes."""

    guards_sizes: bool
    """Within the `stream` phase, for `stream-guard-sizes`."""
    pipelines: Mapping[str, str]
    """By the phase that each follows."""

    @classmethod
    def of(cls, module: ir.Module, flags: Sequence[str], of_target: Mapping[str, str]) -> Stops:
        """Finds the stops that a module needs.

        There are none if the flags end the compilation early.
        """
        given = flag_values(flags)
        if "--compile-to" in given or given.get("--compile-mode", "std") != "std":
            return cls(False, {})
        host_ops = ops.host_ops(module.operation)
        branches = [op for op in host_ops if op.name.startswith(("cf.", "scf."))]
        starts_early = given.get("--compile-from", "start") in _PHASES_BEFORE_FLOW
        pipelines = {**of_target, "vm": "vm-guard-branches"} if branches else of_target
        return cls(starts_early and any(map(_hands_values_on, branches)), pipelines)


def _hands_values_on(branch: ir.Operation) -> bool:
    return len(branch.results) > 0 or any(len(each.arguments) for each in branch.successors)


def rewrite(source: Path, target: Path, pipeline: str) -> None:
    """Runs a pipeline on a file of IREE's intermediate IR.

    Bytecode loses packed weights, so this is text. They are at its end, and pass by unread.
    """
    module = ir.Module.parse(read_code(source), new_context())
    PassManager(pipeline).run(module)
    # Without locations, the artifact would name the temporary file as its source.
    text = module.operation.get_asm(binary=True, enable_debug_info=True)
    write_with_weights(target, text.partition(_WEIGHTS_START)[0], source)


def read_code(source: Path) -> bytes:
    with source.open("rb") as file:
        return b"".join(_lines_of_code(file))


def write_with_weights(target: Path, code: bytes, source: Path) -> None:
    """Writes code, and after it the weights of another file."""
    with source.open("rb") as old, target.open("wb") as new:
        collections.deque(_lines_of_code(old), maxlen=0)
        new.write(code)
        if weights := old.read(1):
            new.write(_WEIGHTS_START + weights)
            shutil.copyfileobj(old, new)


def _lines_of_code(file: BinaryIO) -> Iterator[bytes]:
    return itertools.takewhile(lambda line: line != _WEIGHTS_START, file)
