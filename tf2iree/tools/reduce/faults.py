"""What is wrong with a module under a pipeline, found in a child process that may crash."""

from __future__ import annotations

import multiprocessing
import os
import re
import signal
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from iree.compiler import ir

from tf2iree.backend.targets import TargetOptions
from tf2iree.errors import CompileError, Error
from tf2iree.framework.base import Pass
from tf2iree.framework.instruments import Instruments
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import ops
from tf2iree.tools.pass_check import PassCheck

_PATIENCE = 3
"""A smaller module that takes this many times as long as the first has an endless loop."""
_LEAST_SECONDS = 30


@dataclass(frozen=True)
class Fault:
    """What goes wrong with a module. Two faults are the same if their summaries are."""

    summary: str
    detail: str = field(default="", compare=False)
    changing_pass: int | None = field(default=None, compare=False)
    """The position of the pass, if the fault is that it changes the answers."""
    is_in_passes: bool = field(default=False, compare=False)
    """IREE need not run to show it."""

    def __str__(self) -> str:
        return self.detail or self.summary


class FaultFinder:
    def __init__(self, passes: Sequence[Pass], target: str = "cpu") -> None:
        self._passes, self._target = passes, target
        self._limit: float | None = None

    def find(self, module: ir.Module, like: Fault | None = None) -> Fault | None:
        """Gives the first fault. With `like`, it does only what is needed to see that one."""
        start = time.perf_counter()
        fault = _in_child(lambda on_step: self._find(module, like, on_step), self._limit)
        if self._limit is None:
            self._limit = max(_PATIENCE * (time.perf_counter() - start), _LEAST_SECONDS)
        return fault

    def _find(
        self, module: ir.Module, like: Fault | None, on_step: Callable[[str], None]
    ) -> Fault | None:
        if like is None or like.is_in_passes:
            try:
                manager = PassManager(self._passes, Instruments(on_step=on_step))
                manager.run(ops.clone_module(module))
            except Error as error:
                return Fault(_summary(error), str(error), is_in_passes=True)
            if like is not None:
                return None
        on_step("")
        check = PassCheck(module, self._passes, target=self._target)
        try:
            if like is None:
                change = check.first_change()
                return self._wrong_answers(change.position, change.detail) if change else None
            if (position := like.changing_pass) is None:
                check.answers(len(self._passes))
            elif detail := check.difference(position, position + 1):
                return self._wrong_answers(position, detail)
        except CompileError as error:
            return Fault(_summary(error), str(error))
        return None

    def _wrong_answers(self, position: int, detail: str) -> Fault:
        summary = f"pass '{self._passes[position].name}' changes the answers"
        return Fault(summary, f"{summary}: {detail}", position)


def _summary(error: Error) -> str:
    """The message without its places and numbers, which change as the module shrinks."""
    text = str(error)
    if isinstance(error, CompileError):
        first = error.diagnostics[0].message if error.diagnostics else ""
        text = f"{re.sub(r'^.* cannot be compiled', '', error.summary)} {first}"
    return re.sub(r"\w*<.*>|\[.*\]|\d+", "", text)


def _in_child(
    work: Callable[[Callable[[str], None]], Fault | None], limit: float | None
) -> Fault | None:
    """Looks for a fault in a child process.

    A fork keeps the plug-ins and shares the weights. A crash is a fault; a timeout is none.
    """
    TargetOptions().find_target()  # Cached here, so that no child asks IREE again.
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        child = multiprocessing.get_context("fork").Process(
            target=_serve, args=(work, sender, folder)
        )
        child.start()
        sender.close()
        step = ""
        try:
            while receiver.poll(limit):
                if not isinstance(message := receiver.recv(), str):
                    return _raise_or_give(message, is_first=limit is None)
                step = message
        except EOFError:
            child.join()
            status = child.exitcode or 0
            how = signal.strsignal(-status) if status < 0 else f"it exits with {status}"
            where = f"pass '{step}'" if step else "the compiled model"
            return Fault(f"{where} crashes ({how})", is_in_passes=bool(step))
        finally:
            child.kill()
            child.join()
    return None


def _raise_or_give(outcome: Fault | Exception | None, *, is_first: bool) -> Fault | None:
    """A smaller module that cannot be tried is of no use, but the user's own must be."""
    if isinstance(outcome, Exception) and is_first:
        raise Error(str(outcome))
    return outcome if isinstance(outcome, Fault) else None


def _serve(
    work: Callable[[Callable[[str], None]], Fault | None], sender: Connection, folder: str
) -> None:
    tempfile.tempdir = folder  # For the reproducers that IREE's failures leave.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    warnings.simplefilter("ignore")
    try:
        sender.send(work(sender.send))
    except Exception as error:
        sender.send(Exception(str(error)))
