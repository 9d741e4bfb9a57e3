"""The pass manager: an editable list of Python and native passes, and the loop that runs it."""

from __future__ import annotations

import copy
import time
from collections.abc import Iterator
from typing import Any, Self

from iree.compiler import ir

from tf2iree.errors import CompileError, Error, InvalidValueError, describe_exception
from tf2iree.framework import options, registry
from tf2iree.framework.base import Pass, Pipeline
from tf2iree.framework.instruments import Instruments, around, named_passes
from tf2iree.framework.native import NativePass
from tf2iree.framework.resolution import Steps, resolve
from tf2iree.mlir.diagnostics import native_diagnostics
from tf2iree.support.spelling import did_you_mean


class PassManager:
    """Runs passes on a module, in order.

    It is built from a pipeline string, a pass, or a list of those. Named pipelines are expanded
    at once, so that their passes can be edited. `str` gives a string that builds it again.
    """

    def __init__(self, steps: Steps = (), instruments: Instruments | None = None) -> None:
        self.passes: list[Pass] = list(resolve(steps))
        self.instruments = instruments or Instruments()
        self.timings: list[tuple[str, float]] = []
        """The name of each pass of the latest run, with its time in seconds."""

    def __iter__(self) -> Iterator[Pass]:
        return iter(self.passes)

    def __len__(self) -> int:
        return len(self.passes)

    def __contains__(self, name: object) -> bool:
        return any(each.name == name for each in self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PassManager) and self.passes == other.passes

    def __str__(self) -> str:
        return f"builtin.module({','.join(map(str, self))})"

    def __repr__(self) -> str:
        return f"PassManager({str(self)!r})"

    def append(self, steps: Steps) -> Self:
        return self._splice(len(self), len(self), steps)

    def insert_before(self, name: str, steps: Steps) -> Self:
        """Inserts ahead of the first pass of that name."""
        index = self._positions(name)[0]
        return self._splice(index, index, steps)

    def insert_after(self, name: str, steps: Steps) -> Self:
        """Inserts behind the last pass of that name."""
        index = self._positions(name)[-1] + 1
        return self._splice(index, index, steps)

    def replace(self, name: str, steps: Steps) -> Self:
        """Replaces every pass of that name."""
        passes = list(resolve(steps))
        for index in reversed(self._positions(name)):
            self._splice(index, index + 1, passes)
        return self

    def remove(self, name: str) -> Self:
        """Removes every pass of that name."""
        return self.replace(name, ())

    def configure(self, name: str, /, **values: Any) -> Self:
        """Sets options of every pass of that name."""
        for index in self._positions(name):
            if isinstance(self.passes[index], NativePass):
                raise InvalidValueError(f"'{name}' is native: replace it by '{name}{{option=...}}'")
            self.passes[index] = options.changed(self.passes[index], values)
        return self

    def copy(self) -> Self:
        """A manager with the same passes and instruments, to edit apart from this one."""
        twin = copy.copy(self)
        twin.passes, twin.timings = list(self.passes), []
        return twin

    def run(self, module: ir.Module) -> None:
        """Changes the module in place. A pass that fails raises an `Error` that names it."""
        for name in named_passes(self.instruments):
            self._positions(name)
        self.timings.clear()
        with module.context, ir.Location.unknown():
            for index, each in enumerate(self.passes):
                with around(self.instruments, index, each, module):
                    start = time.perf_counter()
                    _run_pass(each, module, verify=self.instruments.verify)
                    self.timings.append((each.name, time.perf_counter() - start))

    def _positions(self, name: str) -> list[int]:
        names = [each.name for each in self]
        if name in names:
            return [index for index, each in enumerate(names) if each == name]
        if issubclass(registry.entries().get(name, Pass), Pipeline):
            hint = f"; it was expanded, so name one of its passes (`tf2iree passes {name}`)"
        else:
            hint = did_you_mean(name, names) or f"; it has {', '.join(names) or 'none'}"
        raise InvalidValueError(f"the pipeline has no pass '{name}'{hint}")

    def _splice(self, start: int, stop: int, steps: Steps) -> Self:
        self.passes[start:stop] = list(resolve(steps))
        return self


def _run_pass(step: Pass, module: ir.Module, *, verify: bool) -> None:
    try:
        step.run(module)
    except CompileError as error:
        summary = f"{error.summary} (in pass '{step.name}')"
        raise CompileError(summary, error.diagnostics) from error
    except Error as error:
        error.add_note(f"in pass '{step.name}'")
        raise
    except ir.MLIRError as error:
        raise CompileError(f"pass '{step.name}' failed", native_diagnostics(error)) from None
    except Exception as error:
        raise CompileError(f"pass '{step.name}' failed with {describe_exception(error)}") from error
    try:
        if verify:
            module.operation.verify()
    except ir.MLIRError as error:
        summary = f"pass '{step.name}' left invalid IR"
        raise CompileError(summary, native_diagnostics(error)) from None
