"""The stages of a compilation, the ops that are legal in each, and where a pass may stand."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf.functions import has_tf_ops
from tf2iree.errors import CompileError, Diagnostic, InvalidValueError
from tf2iree.framework.base import Pass
from tf2iree.ir import definitions
from tf2iree.mlir import ops
from tf2iree.support.spelling import did_you_mean

_MOST_OPS_SHOWN = 5
_REMEDIES = {
    "tf": "the pipeline needs tf-lower-to-linalg, then iree-tf-saved-model-adopt-exports",
    "tf_saved_model": "the pipeline needs iree-tf-saved-model-adopt-exports",
    "nn": "the pipeline needs nn-expand-to-linalg",
}
_LOWERED = ("linalg.", "flow.", "tensor.", "scf.")


@dataclass(frozen=True)
class Stage:
    """A part of the pipeline, with the ops that are legal in it.

    IREE's own ops are legal in every stage. So is an op that only a plug-in knows.
    """

    name: str
    outcome: str
    """The IR once the stage is over."""
    allows_tf_ops: bool = False
    allows_defined_ops: bool = True
    """Those of `nn`, and those that plug-ins define."""

    def is_legal(self, op_name: str) -> bool:
        if op_name.startswith(("tf.", "tf_saved_model.")):
            return self.allows_tf_ops
        return self.allows_defined_ops or not definitions.is_defined(op_name)


STAGES = (
    Stage(
        "simplify",
        "`tf` ops with calls inlined, control flow as regions, and weights as constants",
        allows_tf_ops=True,
    ),
    Stage(
        "lower",
        "`linalg`, `tensor`, `scf` and `nn` ops; of `tf`, only reads and writes of variables",
        allows_tf_ops=True,
    ),
    Stage(
        "exports",
        "The same, with IREE's globals, exported names and signatures",
        allows_tf_ops=True,
    ),
    Stage("optimize", "The same, with folds made and work hoisted from loops"),
    Stage("kernels", "Generated CPU kernels, and plain `linalg` for the rest"),
    Stage("finish", "IREE's input, guarded against its faults", allows_defined_ops=False),
)
NAMES = [stage.name for stage in STAGES]


def declared_stage(step: Pass | type[Pass]) -> str | None:
    """Gives the stage that a pass declares, if any. An option named `stage` declares nothing."""
    is_option = any(field.name == "stage" for field in dataclasses.fields(step))
    return None if is_option else step.stage


def check_declared(entry: type[Pass]) -> None:
    if (name := declared_stage(entry)) is not None and name not in NAMES:
        hint = did_you_mean(str(name), NAMES) or f"; the stages are {', '.join(NAMES)}"
        raise InvalidValueError(f"{entry.__name__} names the unknown stage '{name}'{hint}")


def span(name: str, passes: Sequence[Pass]) -> range:
    """The positions of a stage. Passes that declare none belong to the stage before them."""
    members = [index for index, each in enumerate(passes) if declared_stage(each) == name]
    if not members:
        raise InvalidValueError(f"the pipeline does not have the stage '{name}'")
    later = (n for n in range(members[-1] + 1, len(passes)) if declared_stage(passes[n]))
    return range(members[0], next(later, len(passes)))


def check_place(passes: Sequence[Pass], index: int, module: ir.Module) -> None:
    """Refuses a pass, about to run, unless the module is at the stage that it declares."""
    step = passes[index]
    check_declared(type(step))
    if (own := _number(step)) is None:
        return
    before, after = _numbers(passes[:index])[-1:], _numbers(passes[index + 1 :])[:1]
    if is_built_in(step) and before == [own]:
        return
    summary = f"pass '{step.name}' belongs to the stage '{NAMES[own]}'"
    if illegal := _illegal_ops(STAGES[own], module):
        may_serve = _is_partly_lowered(module) or _may_lower(passes[index + 1 :], own)
        if not is_built_in(step) or not may_serve:
            raise CompileError(f"{summary}, and comes too early", illegal)
        # Such pipelines are older than stages, and must keep working.
        warnings.warn(f"{summary}, and leaves {illegal[0].op} and its like alone", stacklevel=1)
    elif not is_built_in(step):
        _check_neighbours(summary, own, [*before, own, *after], module)


def check_outcome(passes: Sequence[Pass], index: int, module: ir.Module) -> None:
    """Refuses the ops that a plug-in's pass has made, if nothing is left to lower them."""
    reached = _numbers(passes[: index + 1])
    if not reached or _may_lower(passes[index + 1 :], reached[-1]):
        return
    if illegal := _illegal_ops(STAGES[reached[-1]], module):
        raise CompileError(f"pass '{passes[index].name}' left illegal ops", illegal)


def remedy(op: ir.Operation) -> str:
    """Says which pass lowers an op that IREE does not know."""
    dialect = "nn" if definitions.is_defined(op.name) else op.name.partition(".")[0]
    return _REMEDIES.get(dialect, "no pass lowers it")


def is_built_in(step: Pass) -> bool:
    return type(step).__module__.startswith("tf2iree.")


def _check_neighbours(summary: str, own: int, order: list[int], module: ir.Module) -> None:
    is_lowered = _is_partly_lowered(module) and not has_tf_ops(module)
    if order == sorted(order) and not (NAMES[own] == "simplify" and is_lowered):
        return
    when = "early" if order[0] <= own and order[-1] < own else "late"
    way_out = (
        f"insert it with --insert-after {NAMES[own]}=..., or insert_after('{NAMES[own]}', ...)"
    )
    valued = [op for op in ops.host_ops(module.operation) if len(op.results)]
    problems = [ops.diagnose(op, way_out) for op in valued[-1:]]
    raise CompileError(f"{summary}, and comes too {when}", problems)


def _is_partly_lowered(module: ir.Module) -> bool:
    names = (op.name for op in ops.host_ops(module.operation))
    return any(name.startswith(_LOWERED) or definitions.is_defined(name) for name in names)


def _illegal_ops(stage: Stage, module: ir.Module) -> list[Diagnostic]:
    if stage.allows_tf_ops:
        return []
    illegal = [op for op in ops.host_ops(module.operation) if not stage.is_legal(op.name)]
    telling = [op for op in illegal if op.name != "tf.Const"] or illegal
    why = f"it is not legal in the stage '{stage.name}'"
    return [ops.diagnose(op, f"{why}; {remedy(op)}") for op in telling[:_MOST_OPS_SHOWN]]


def _may_lower(later: Sequence[Pass], number: int) -> bool:
    """Whether one of the passes may still lower what is illegal in the stage."""
    is_unknown = any(not is_built_in(each) and _number(each) is None for each in later)
    return is_unknown or any(each < number for each in _numbers(later))


def _number(step: Pass) -> int | None:
    name = declared_stage(step)
    return NAMES.index(name) if name in NAMES else None


def _numbers(passes: Sequence[Pass]) -> list[int]:
    return [number for number in map(_number, passes) if number is not None]
