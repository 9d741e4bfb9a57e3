"""Passes that run inside IREE's compilation, which is stopped after a phase and then resumed."""

from __future__ import annotations

import itertools
import shutil
from pathlib import Path

from iree.compiler import ir

from tf2iree.framework.manager import PassManager
from tf2iree.mlir import ops
from tf2iree.mlir.context import new_context

_WEIGHTS_START = b"{-#\n"


def hands_values_on(module: ir.Module) -> bool:
    """Whether a loop or a branch of the host does, so that it needs `stream-guard-sizes`."""
    return any(
        op.results if op.name.startswith("scf.") else any(each.arguments for each in op.successors)
        for op in ops.host_ops(module.operation)
    )


def for_module(module: ir.Module) -> dict[str, str]:
    """The pipelines that the module needs on every target, by the phase that each follows."""
    branches = any(op.name.startswith(("cf.", "scf.")) for op in ops.host_ops(module.operation))
    return {"vm": "vm-guard-branches"} if branches else {}


def rewrite(source: Path, target: Path, pipeline: str) -> None:
    """Bytecode loses packed weights, so this is text. They are at its end, and pass by unread."""
    with source.open("rb") as old, target.open("wb") as new:
        code = b"".join(itertools.takewhile(lambda line: line != _WEIGHTS_START, old))
        module = ir.Module.parse(code, new_context())
        PassManager(pipeline).run(module)
        # Without locations, the artifact would name the temporary file as its source.
        text = module.operation.get_asm(binary=True, enable_debug_info=True)
        new.write(text.partition(_WEIGHTS_START)[0])
        if weights := old.read(1):
            new.write(_WEIGHTS_START + weights)
            shutil.copyfileobj(old, new)
