"""MLIR's and IREE's own passes, as steps of our pipelines."""

from __future__ import annotations

import functools
import re
import subprocess
from dataclasses import dataclass

from iree.compiler import ir, passmanager
from iree.compiler.tools.binaries import find_tool

from tf2iree.errors import InvalidValueError
from tf2iree.framework import syntax
from tf2iree.framework.base import Pass
from tf2iree.mlir.context import new_context
from tf2iree.support.spelling import did_you_mean


@dataclass(frozen=True)
class NativePass(Pass):
    """A native pass, or a nest of them such as `func.func(cse)`."""

    element: syntax.Element

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.element.name

    def run(self, module: ir.Module) -> None:
        run_native(str(self), module)

    def __str__(self) -> str:
        return str(self.element)


def run_native(pipeline: str, module: ir.Module) -> None:
    """Runs native passes only, even where a Python pass has the same name."""
    manager = passmanager.PassManager.parse(f"builtin.module({pipeline})", module.context)
    manager.run(module.operation)


def exists(name: str) -> bool:
    return not _complaint(syntax.Element(name))


def check(element: syntax.Element) -> None:
    """Raises an error if MLIR refuses the options of a pass that exists, or a nest."""
    if not (complaint := _complaint(element)):
        return
    if unknown := re.search(r"no such option (\S+)", complaint):
        hint = did_you_mean(unknown[1], catalogue().get(element.name, ()))
        raise InvalidValueError(f"'{element.name}' has no option '{unknown[1]}'{hint}")
    raise InvalidValueError(f"MLIR refuses '{element}': {complaint.strip().splitlines()[0]}")


@functools.cache
def catalogue() -> dict[str, list[str]]:
    """The options of each native pass. The bindings cannot list them, but `iree-opt` can."""
    usage = subprocess.run([find_tool("iree-opt"), "--help"], capture_output=True, text=True).stdout
    passes = re.findall(r"^ {6}--([\w.-]+).*\n((?: {8}.*\n)*)", usage, re.MULTILINE)
    return {name: re.findall(r"^ {8}--([\w-]+)", rest, re.MULTILINE) for name, rest in passes}


def _complaint(element: syntax.Element) -> str:
    try:
        passmanager.PassManager.parse(f"any({element})", _scratch_context())
    except ValueError as error:
        return str(error)
    return ""


_scratch_context = functools.cache(new_context)
