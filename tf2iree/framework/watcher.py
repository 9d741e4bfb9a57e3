"""Does around each pass what the instruments ask for."""

from __future__ import annotations

import contextlib
import hashlib
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from iree.compiler import ir

from tf2iree.errors import FileError
from tf2iree.framework.base import Pass
from tf2iree.framework.instruments import Instruments, announce
from tf2iree.framework.reproducers import reproducing
from tf2iree.framework.stages import is_built_in
from tf2iree.ir import statistics
from tf2iree.mlir import printing
from tf2iree.support.files import write_atomically
from tf2iree.support.spelling import printable


class Watcher:
    """Watches one run. `find` gives the positions of a pass or a stage, by its name."""

    def __init__(
        self, instruments: Instruments, passes: Sequence[Pass], find: Callable[[str], Sequence[int]]
    ) -> None:
        self._instruments, self._passes, self._find = instruments, passes, find
        is_dump_alone = instruments.dump_to is not None and not instruments.print_before
        covers_all = is_dump_alone or instruments.print_changed
        self._before = self._select(instruments.print_before, of_stage=slice(1))
        self._after = self._select(instruments.print_after or covers_all, of_stage=slice(-1, None))
        self._explained = self._select(instruments.explain, of_stage=slice(None))

    @contextlib.contextmanager
    def around(self, index: int, module: ir.Module) -> Iterator[statistics.Record]:
        instruments, step = self._instruments, self._passes[index]
        announce(instruments, step.name)
        if index in self._before:
            self._show(module, index, "before")
        needs_change = instruments.print_changed and index in self._after
        old = _fingerprint(module) if needs_change else None
        with (
            reproducing(step, module, instruments.reproducer),
            statistics.recording(keeps_reasons=index in self._explained) as record,
        ):
            yield record
        for pattern, reason in dict.fromkeys(record.reasons):  # Exports repeat the same layers.
            line = f"{pattern} declined {reason.op} at {reason.place}: {reason.message}"
            print(printable(line), file=sys.stderr)
        if index in self._after and not (needs_change and old == _fingerprint(module)):
            self._show(module, index, "after")

    def finish(self, rewrites: Mapping[str, Counter[str]]) -> None:
        if not self._instruments.statistics:
            return
        plugins = {each.name for each in self._passes if not is_built_in(each)}
        for name, counts in rewrites.items():
            shown = counts if name in plugins else +counts
            if shown:
                lines = (f"{count:8}  {pattern}" for pattern, count in shown.items())
                print(name, *lines, sep="\n", file=sys.stderr)

    def _select(self, selection: bool | Collection[str], of_stage: slice) -> set[int]:
        if isinstance(selection, bool):
            return set(range(len(self._passes))) if selection else set()
        selected: set[int] = set()
        for name in [selection] if isinstance(selection, str) else selection:
            positions = self._find(name)
            is_pass = self._passes[positions[0]].name == name
            selected.update(positions if is_pass else positions[of_stage])
        return selected

    def _show(self, module: ir.Module, index: int, when: str) -> None:
        step = self._passes[index]
        text = f"// -----// IR {when} {step} //----- //\n{printing.outline(module)}\n"
        if self._instruments.dump_to is None:
            sys.stderr.write(text)
            return
        folder = Path(self._instruments.dump_to)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"cannot make the folder '{folder}': {error.strerror}") from None
        write_atomically(folder / f"{index:02}-{when}-{step.name}.mlir", text.encode())


def _fingerprint(module: ir.Module) -> bytes:
    """Hashes the module's text."""
    return hashlib.sha256(module.operation.get_asm(binary=True, use_local_scope=True)).digest()
