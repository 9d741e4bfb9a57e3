"""`tf-lower-to-linalg`: applies the op rules, and decides which exports survive."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.artifact.manifest import split_symbol
from tf2iree.dialects.tf import functions
from tf2iree.dialects.tf.saved_model import OPTIONAL, RANK_VARIANT
from tf2iree.errors import CompileError, Diagnostic, SkippedExportWarning
from tf2iree.framework.base import Pass, Pipeline
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports
from tf2iree.passes.lower.algorithms import parallel
from tf2iree.passes.lower.functions import FunctionLowering


@register_pass
@dataclass(frozen=True)
class LowerToLinalg(Pass):
    """Lowers `tf` ops to `linalg`, `tensor`, `arith`, `math` and `scf`, by each op's rule.

    Convolutions, contractions, pooling and softmax stay whole, as `nn` ops, unless they are of
    unsigned or complex numbers. Reads and writes of variables stay too, for
    `tf-global-tensors-to-flow-variables`. Result types are refined.

    All ops that cannot be lowered are reported at once. An export that nobody asked for by name is
    left out with a warning instead, unless none would be left.
    """

    name = "tf-lower-to-linalg"
    stage = "lower"

    parallel: bool = False
    """Scans, sorts, searches and scatters with many threads, as suits a GPU."""

    def run(self, module: ir.Module) -> None:
        if not functions.has_tf_ops(module):
            return
        old, lowering = functions.defined(module), FunctionLowering(module)
        traces: dict[str, list[_Trace]] = {}
        for function, names in exports.exports(module):
            trace = _Trace(function)
            try:
                with parallel.wanted(self.parallel):
                    lowering.lower_export(function)
            except CompileError as error:
                trace.problems = error.diagnostics
            for name in names:
                traces.setdefault(split_symbol(name)[0], []).append(trace)
        _report(traces)
        for function in old.values():
            function.erase()


@register_pass
@dataclass(frozen=True)
class XlaLegalizeTf(Pipeline):
    """The 2019 name for the lowering. It gives plain `linalg`, and leaves no `tf` op behind.

    The 2019 pipeline has no pass that adds the exports behind `model.variables`, so this does.
    """

    name = "xla-legalize-tf"
    steps = ("tf-export-variables", "tf-lower-to-linalg", "nn-expand-to-linalg")

    allow_partial_conversion: bool = True
    """Ignored: reads and writes of variables may always remain, and no other `tf` op may."""


@dataclass
class _Trace:
    function: ir.Operation
    problems: Sequence[Diagnostic] = ()

    def has(self, mark: str) -> bool:
        return mark in self.function.attributes


def _report(traces: dict[str, list[_Trace]]) -> None:
    lost = {name: group for name, group in traces.items() if all(t.problems for t in group)}
    needed = [name for name, group in lost.items() if not all(t.has(OPTIONAL) for t in group)]
    if fatal := needed or (list(lost) if len(lost) == len(traces) else []):
        raise _error(fatal, [trace for name in fatal for trace in _telling(lost[name])])
    for name, group in traces.items():
        failed = [trace for trace in group if trace.problems and not trace.has(RANK_VARIANT)]
        if name in lost or failed:
            what = f"'{name}'" if name in lost else f"a trace of '{name}'"
            reasons = _error([name], _telling(group) if name in lost else failed)
            warnings.warn(SkippedExportWarning(f"{what} is left out: {reasons}"), stacklevel=1)


def _telling(group: list[_Trace]) -> list[_Trace]:
    """Picks the traces whose problems are worth reporting.

    Of the guesses at a rank, the one with the fewest problems is likeliest to be meant.
    """
    guesses = [trace for trace in group if trace.has(RANK_VARIANT)]
    best = sorted(guesses, key=lambda trace: len(trace.problems))[:1]
    return [trace for trace in group if not trace.has(RANK_VARIANT)] + best


def _error(names: Sequence[str], traces: Sequence[_Trace]) -> CompileError:
    problems = list(dict.fromkeys(problem for trace in traces for problem in trace.problems))
    count = "1 op" if len(problems) == 1 else f"{len(problems)} ops"
    listed = " and ".join(f"'{name}'" for name in names)
    return CompileError(f"{count} in {listed} cannot be compiled", problems)
