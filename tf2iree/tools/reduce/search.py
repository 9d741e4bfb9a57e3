"""Tries ever smaller edits on a module, and keeps those that keep its fault."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from iree.compiler import ir

from tf2iree.errors import Error, InvalidValueError
from tf2iree.framework import stages
from tf2iree.framework.base import Pass
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import exports, ops
from tf2iree.tools.reduce import edits
from tf2iree.tools.reduce.faults import Fault, FaultFinder


def reduce(
    module: ir.Module,
    passes: Sequence[Pass],
    target: str = "cpu",
    on_progress: Callable[[str], None] = lambda _: None,
) -> tuple[ir.Module, Fault]:
    """Gives a small module on which a complete pipeline has the same fault, and that fault."""
    finder = FaultFinder(passes, target)
    on_progress("looking for a fault")
    if (fault := finder.find(module)) is None:
        raise InvalidValueError(
            "there is nothing to reduce: the module compiles, and no pass changes its answers"
        )
    search = _Search(module, fault, finder, on_progress)
    with module.context, ir.Location.unknown():
        search.run([each for each in passes if _simplifies(each)])
    return search.module, search.fault


def count_ops(module: ir.Module) -> int:
    """Counts the ops that compute. The body of a loop nest counts with its op."""
    structure = ("func.func", "func.return", "tf.Yield", "scf.yield")
    return sum(op.name not in structure for op in ops.host_ops(module.operation))


def _simplifies(step: Pass) -> bool:
    """Whether the pass is one of those that simplify `tf` IR.

    Inlining and constant weights put all ops within reach of the edits.
    """
    return stages.is_built_in(step) and step.stage == "simplify"


class _Search:
    def __init__(
        self,
        module: ir.Module,
        fault: Fault,
        finder: FaultFinder,
        on_progress: Callable[[str], None],
    ) -> None:
        self.module, self.fault = module, fault
        self._finder, self._on_progress = finder, on_progress

    def run(self, simplification: Sequence[Pass]) -> None:
        self._try(PassManager(simplification).run)
        for number in range(len(exports.exports(self.module))):
            if self._try(_on_export(edits.keep_only, export=number)):
                break
        else:
            return  # The fault needs several exports, or their signatures.
        if len(ops.functions(self.module)) > 1:
            self._try(_on_export(edits.inline_calls))
        size = None
        while size != count_ops(self.module):
            size = count_ops(self.module)
            self._cut_runs()
            self._each(edits.drop_result, lambda function: exports.function_type(function).results)
            self._each(edits.give_way, edits.nested_choices)

    def _cut_runs(self) -> None:
        """Halves first, then quarters, down to single ops. The last ops go first."""
        length = len(edits.working_ops(_export(self.module)))
        while length > 1:
            length = (min(length, len(edits.working_ops(_export(self.module)))) + 1) // 2
            stop = len(edits.working_ops(_export(self.module)))
            while stop > 0 and length:
                start = max(stop - length, 0)
                self._try(_on_export(edits.cut, start, stop))
                stop = min(start, len(edits.working_ops(_export(self.module))))

    def _each(
        self, edit: Callable[..., None], choices: Callable[[ir.Operation], Sequence[object]]
    ) -> None:
        number = 0
        while number < len(choices(_export(self.module))):
            if not self._try(_on_export(edit, number)):
                number += 1

    def _try(self, edit: Callable[[ir.Module], None]) -> bool:
        self._on_progress(f"{count_ops(self.module)} ops")
        candidate = ops.clone_module(self.module)
        try:
            edit(candidate)
            candidate.operation.verify()
        except (Error, ir.MLIRError):
            return False
        if not count_ops(candidate):
            return False
        fault = self._finder.find(candidate, like=self.fault)
        if fault is None or fault != self.fault:
            return False
        self.module, self.fault = candidate, fault
        return True


def _export(module: ir.Module, number: int = 0) -> ir.Operation:
    return exports.exports(module)[number][0]


def _on_export(
    edit: Callable[..., None], *arguments: int, export: int = 0
) -> Callable[[ir.Module], None]:
    return lambda module: edit(module, _export(module, export), *arguments)
