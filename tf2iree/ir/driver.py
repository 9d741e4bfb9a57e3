"""Applies patterns until none applies any more.

MLIR's own greedy driver cannot serve: it leaves dead `tf` ops behind, knows nothing of symbolic
sizes, and has no place for the reason why a pattern declines.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from iree.compiler import ir

from tf2iree.arrays import Shape
from tf2iree.errors import (
    CompileError,
    Diagnostic,
    describe_exception,
)
from tf2iree.ir import statistics
from tf2iree.ir.analysis.sizes import SizeAnalysis
from tf2iree.ir.matching import Declined, Pattern, checked
from tf2iree.ir.rewriter import Rewriter, is_retired
from tf2iree.mlir import ops
from tf2iree.mlir.signatures import match_types
from tf2iree.support.spelling import did_you_mean

_MOST_ROUNDS = 200
"""Control flow may be nested 64 deep, and take a few rounds for each level."""
_EARLY_ROUNDS = 10
_MOST_LATE_REWRITES = 1000
"""In a later round that has more than the one before. A pattern that doubles its op would
fill memory long before the last round."""
_SCALAR_DIALECTS = ("arith.", "complex.", "math.", "memref.", "spirv.", "vector.")

Place: TypeAlias = tuple[ir.Location, str]
"""An op's location and name, which outlive it."""


def apply_patterns(
    module: ir.Module, patterns: Iterable[Pattern], *, backwards: bool = False, once: bool = False
) -> int:
    """Applies the patterns until all of them decline every op, and gives the number of rewrites.

    Each round erases dead code, and then visits the ops in order, or `backwards`. An op gets the
    first pattern that takes it. The ops that a round creates wait for the next, unless `once`
    makes it the only one. A pattern that fails or never settles raises `CompileError`.
    """
    driver = _Driver(list(map(checked, patterns)), backwards)
    with module.context, ir.Location.unknown():
        rewriter = Rewriter(module, _enters_kernels=driver.matches_scalars)
        rewrites = 0
        for number in range(1, _MOST_ROUNDS + 1):
            earlier, rewrites = rewrites, driver.run_round(rewriter)
            if driver.was_tried:  # Even a pattern that declines may have built something.
                rewriter._sweep()
            if once or not rewrites:
                break
            if number == _MOST_ROUNDS or (
                number > _EARLY_ROUNDS and rewrites > max(earlier, _MOST_LATE_REWRITES)
            ):
                raise driver.unsettled(number)
        if driver.rewrites.total() and driver.matches_tf_ops:
            match_types(module)
    driver.explain_absence(rewriter)
    statistics.report(driver.rewrites, driver.reasons)
    return driver.rewrites.total()


class _Driver:
    def __init__(self, patterns: Sequence[Pattern], backwards: bool) -> None:
        self._by_op: dict[str, list[Pattern]] = {}
        for each in patterns:
            for name in each._op_names:
                self._by_op.setdefault(name, []).append(each)
        self._patterns, self._backwards = patterns, backwards
        self._replaced: list[tuple[Pattern, Place, ir.Value, Shape | None]] = []
        self._keeps_reasons = statistics.wants_reasons()
        self._latest: dict[str, Place] = {}
        """The last op that each pattern rewrote in this round."""
        self.matches_scalars = any(name.startswith(_SCALAR_DIALECTS) for name in self._by_op)
        self.matches_tf_ops = any(name.startswith("tf.") for name in self._by_op)
        self.rewrites = Counter({each.name: 0 for each in patterns})
        self.reasons: list[tuple[str, Diagnostic]] = []
        self.was_tried = False

    def run_round(self, rewriter: Rewriter) -> int:
        self._latest, self.reasons, self.was_tried = {}, [], False
        before, rewritten_depth = self.rewrites.total(), None
        for op, name, depth, _ in reversed(rewriter._ops) if self._backwards else rewriter._ops:
            if rewritten_depth is not None and depth > rewritten_depth:
                continue  # It lay within an op that may be gone.
            rewritten_depth = None
            if name in self._by_op and not is_retired(op):
                is_rewritten = any(self._try(each, op, rewriter) for each in self._by_op[name])
                if is_rewritten and not self._backwards:
                    rewritten_depth = depth
        self._check_shapes(rewriter._module)
        return self.rewrites.total() - before

    def _try(self, pattern: Pattern, op: ir.Operation, rewriter: Rewriter) -> bool:
        place = op.location, op.name  # The pattern may erase the op.
        changes = rewriter._changes
        # Inferring shapes takes a lowering, so it is left to the tests for the built-in patterns.
        rewriter._replaced_tf_values = None if pattern._is_built_in else []
        try:
            if pattern._where is not None and not pattern._where(op):
                return False
            self.was_tried = True
            with rewriter.before(op):
                pattern(op, rewriter)
        except Declined as reason:
            if rewriter._changes != changes:
                raise _failure(pattern, place, f"it declines after a change: {reason}") from None
            if self._keeps_reasons:
                self.reasons.append((pattern.name, ops.diagnose_at(*place, str(reason))))
            return False
        except CompileError:
            raise
        except Exception as error:
            raise _failure(pattern, place, describe_exception(error)) from error
        self.rewrites[pattern.name] += 1
        self._latest[pattern.name] = place
        self._replaced += ((pattern, place, *each) for each in rewriter._replaced_tf_values or ())
        return True

    def _check_shapes(self, module: ir.Module) -> None:
        """Checks that each replaced value has kept its shape.

        The types of `tf` ops are only hints, so no verifier would see a wrong shape.
        """
        analysis = SizeAnalysis(module)
        for pattern, place, value, old in self._replaced:
            new = analysis.inferred_shape(value)
            if old is not None and new is not None and _differ(old, new):
                why = f"it replaces a value of shape {list(old)} by one of shape {list(new)}"
                raise _failure(pattern, place, why)
        self._replaced.clear()

    def explain_absence(self, rewriter: Rewriter) -> None:
        """Gives a reason for each pattern of a plug-in whose op is nowhere, as after a typo."""
        present = {visit.name for visit in rewriter._ops}
        for pattern in self._patterns:
            names = pattern._op_names
            if (
                not pattern._is_built_in
                and not self.rewrites[pattern.name]
                and present.isdisjoint(names)
            ):
                why = f"the module has no such op{did_you_mean(names[0], present, cutoff=0.8)}"
                self.reasons.append(
                    (pattern.name, Diagnostic(why, " or ".join(names), "any place"))
                )

    def unsettled(self, rounds: int) -> CompileError:
        names = " and ".join(f"'{name}'" for name in self._latest)
        subject = f"pattern {names} never settles"
        if len(self._latest) > 1:
            subject = f"patterns {names} never settle"
        advice = "must decline, with `expect`, where there is nothing left to change"
        problems = [
            ops.diagnose_at(*place, f"'{name}' still rewrites it in round {rounds}; it {advice}")
            for name, place in self._latest.items()
        ]
        return CompileError(subject, problems)


def _failure(pattern: Pattern, place: Place, why: str) -> CompileError:
    return CompileError(f"pattern '{pattern.name}' failed", [ops.diagnose_at(*place, why)])


def _differ(old: Shape, new: Shape) -> bool:
    known = [
        (a, b) for a, b in zip(old, new, strict=False) if isinstance(a, int) and isinstance(b, int)
    ]
    return len(old) != len(new) or any(a != b for a, b in known)
