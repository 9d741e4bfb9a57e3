"""Names the first pass that changes a module's answers.

IR runs only once it is fully compiled. So the module "after a pass" is compiled with that pass and
all before it, and of the later ones only with those that no compilation can do without.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.backend.jobs import prepare_job
from tf2iree.backend.targets import TargetOptions
from tf2iree.errors import CompileError, Error, InvalidValueError
from tf2iree.framework import stages
from tf2iree.framework.base import Pass
from tf2iree.framework.manager import PassManager
from tf2iree.framework.native import NativePass
from tf2iree.mlir import ops
from tf2iree.pipelines.default import TfToIree, fit_to_target
from tf2iree.runtime.calls import Call
from tf2iree.runtime.model import Model
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.support.dtypes import as_array
from tf2iree.tools.comparison import compare
from tf2iree.tools.sampling import Sampler

Answers: TypeAlias = list[tuple[Call, list[NDArray[Any]] | Error]]

_OPTIONAL_PASSES = (
    "deduplicate-weights",
    "plan-cpu-buffers",
    "select-cpu-kernels",
    "store-constant-results",
    "tf-fuse-dilated-convolutions",
    "tf-merge-identical-exports",
)
"""Besides those of the stage `optimize`."""
_SAMPLERS = (
    Sampler(1, 16),
    Sampler(3, 7, has_negatives=True),
    # These are large enough to reach a clip.
    Sampler(2, 33, range(2), has_negatives=True, scale=30),
    Sampler(2, 2, range(3), scale=100),
)


@dataclass(frozen=True)
class Change:
    pass_name: str
    position: int
    """Of the pass, in the completed pipeline."""
    detail: str

    def __str__(self) -> str:
        return f"pass '{self.pass_name}' changes the answers: {self.detail}"


class PassCheck:
    """Compiles a module with ever more of a pipeline's passes, and makes the same calls."""

    def __init__(
        self,
        module: ir.Module,
        passes: Sequence[Pass],
        calls: Sequence[Call] = (),
        *,
        target: str = "cpu",
        tolerance: float | None = None,
    ) -> None:
        """Prepares the check.

        `passes` come from `completed`. Without `calls`, each export gets generated ones.
        """
        self._module, self._passes, self._calls = module, passes, list(calls)
        self._options, self._tolerance = TargetOptions(target), tolerance
        self.answers = functools.cache(self._answers)

    def first_change(self) -> Change | None:
        """Bisects, so a change that a later pass undoes is not seen."""
        optional = [n for n, each in enumerate(self._passes) if _is_optional(each)]
        ends = [*optional, len(self._passes)]
        while len(ends) > 1 and not self._compiles(ends[0]):  # A plug-in may be what lowers an op.
            del ends[0]
        if all(isinstance(outcome, Error) for _, outcome in self.answers(ends[0])):
            reason = next((outcome for _, outcome in self.answers(ends[0])), "it has no function")
            raise InvalidValueError(f"the model takes none of the inputs: {reason}")
        good, bad = 0, len(ends) - 1
        if not self.difference(ends[0], ends[bad]):
            return None
        while bad - good > 1:
            middle = (good + bad) // 2
            if self._compiles(ends[middle]) and self.difference(ends[0], ends[middle]):
                bad = middle
            else:
                good = middle
        return Change(
            self._passes[ends[good]].name, ends[good], self.difference(ends[0], ends[bad])
        )

    def difference(self, fewer: int, more: int) -> str:
        """How the answers with the first `more` passes differ from those with `fewer`."""
        for (call, old), (_, new) in zip(self.answers(fewer), self.answers(more), strict=True):
            if isinstance(old, Error):
                continue
            if isinstance(new, Error):
                return f"{call} now fails: {new}"
            for number, (before, after) in enumerate(zip(old, new, strict=True)):
                found = compare(after, before, self._tolerance, "the model without it")
                if not found.is_acceptable:
                    return f"in result {number} of {call}, {found.detail}"
        return ""

    def _compiles(self, count: int) -> bool:
        try:
            self.answers(count)
        except CompileError:
            return False
        return True

    def _answers(self, count: int) -> Answers:
        needed = [each for each in self._passes[count:] if not _is_optional(each)]
        manager, module = (
            PassManager([*self._passes[:count], *needed]),
            ops.clone_module(self._module),
        )
        with (
            warnings.catch_warnings(action="ignore"),
            prepare_job(module, manager, self._options) as job,
        ):
            vmfb = Vmfb(job.run())
        if not self._calls:
            random, traces = np.random.default_rng(0), vmfb.describe().functions
            self._calls = [each.call(trace, random) for each in _SAMPLERS for trace in traces]
        model = Model(vmfb, None, None)
        return [(call, _outcome(call, model)) for call in self._calls]


def completed(manager: PassManager, target: str = "cpu") -> list[Pass]:
    """The manager's passes, and then those of `tf-to-iree` from the stage where they leave off."""
    whole = PassManager(manager.passes)
    if "record-target" not in whole:
        reached = [stages.declared_stage(each) for each in whole if stages.is_built_in(each)]
        rest = PassManager(TfToIree(target)).passes
        last = max(filter(None, reached), key=stages.NAMES.index, default=stages.NAMES[0])
        whole.append(rest[stages.span(last, rest).start :])
    fit_to_target(whole, TargetOptions(target))
    return whole.passes


def _is_optional(step: Pass) -> bool:
    if not stages.is_built_in(step) or isinstance(step, NativePass):
        return True
    return step.stage == "optimize" or step.name in _OPTIONAL_PASSES


def _outcome(call: Call, model: Model) -> list[NDArray[Any]] | Error:
    try:
        results = call.results(call.bind(model)())
    except Error as error:
        return error
    return [as_array(each) for each in results]
