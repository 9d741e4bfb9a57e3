"""The pass manager: an editable list of Python and native passes, and the loop that runs it."""

from __future__ import annotations

import copy
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Self

from iree.compiler import ir

from tf2iree.errors import CompileError, Error, InvalidValueError, describe_exception
from tf2iree.framework import options, registry, stages
from tf2iree.framework.base import Pass, Pipeline
from tf2iree.framework.instruments import Instruments
from tf2iree.framework.native import NativePass
from tf2iree.framework.resolution import Steps, resolve
from tf2iree.framework.verifier import verify_definitions, verify_native_ops
from tf2iree.framework.watcher import Watcher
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
        self.rewrites: dict[str, Counter[str]] = {}
        """How often each pattern applied in the latest run, by its pass's name and its own."""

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
        """Adds at the end."""
        return self._splice(len(self), len(self), steps)

    def insert_before(self, name: str, steps: Steps) -> Self:
        """Inserts ahead of a stage, or of the first pass of that name."""
        index = self._positions(name, may_be_stage=True)[0]
        return self._splice(index, index, steps)

    def insert_after(self, name: str, steps: Steps) -> Self:
        """Inserts at the end of a stage, or behind the last pass of that name."""
        index = self._positions(name, may_be_stage=True)[-1] + 1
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
        """Gives a manager with the same passes and instruments, to edit apart from this one."""
        other = copy.copy(self)
        other.passes, other.timings, other.rewrites = list(self.passes), [], {}
        return other

    def run(self, module: ir.Module) -> None:
        """Changes the module in place. A pass that fails raises an `Error` that names it."""
        registry.entries()  # Importing the built-in passes defines the `nn` ops too.
        watcher = Watcher(self.instruments, self.passes, self._positions_to_watch)
        self.timings.clear()
        self.rewrites.clear()
        with module.context, ir.Location.unknown():
            if self.instruments.verify:
                verify_definitions(module, "the input is not valid")
            for index, each in enumerate(self.passes):
                with watcher.around(index, module) as record:
                    start = time.perf_counter()
                    self._run_at(index, module)
                    self.timings.append((each.name, time.perf_counter() - start))
                if record.rewrites:
                    self.rewrites.setdefault(each.name, Counter()).update(record.rewrites)
        watcher.finish(self.rewrites)

    def _run_at(self, index: int, module: ir.Module) -> None:
        step = self.passes[index]
        stages.check_place(self.passes, index, module)
        _run_pass(step, module)
        if not self.instruments.verify:
            return
        summary = f"pass '{step.name}' left invalid IR"
        verify_native_ops(module, summary)
        if not stages.is_built_in(step):  # The tests do this for ours, to save users the time.
            verify_definitions(module, summary)
            stages.check_outcome(self.passes, index, module)

    def _positions_to_watch(self, name: str) -> Sequence[int]:
        return self._positions(name, may_be_stage=True)

    def _positions(self, name: str, *, may_be_stage: bool = False) -> Sequence[int]:
        names = [each.name for each in self]
        if name in names:
            return [index for index, each in enumerate(names) if each == name]
        if may_be_stage and name in stages.NAMES:
            return stages.span(name, self.passes)
        if issubclass(registry.entries().get(name, Pass), Pipeline):
            hint = f"; it was expanded, so name one of its passes (`tf2iree passes {name}`)"
        else:
            choices = [*names, *stages.NAMES] if may_be_stage else names
            hint = did_you_mean(name, choices) or f"; it has {', '.join(names) or 'none'}"
        if may_be_stage:
            hint += f"\nThe stages are {', '.join(stages.NAMES)}."
        raise InvalidValueError(f"the pipeline has no pass '{name}'{hint}")

    def _splice(self, start: int, stop: int, steps: Steps) -> Self:
        self.passes[start:stop] = list(resolve(steps))
        return self


def _run_pass(step: Pass, module: ir.Module) -> None:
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
