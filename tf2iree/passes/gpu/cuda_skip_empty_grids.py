"""`cuda-skip-empty-grids`: empty tensors on CUDA."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops
from tf2iree.mlir.predicates import CmpIPredicate

_COUNTS = slice(3, 6)
"""A dispatch's counts of workgroups follow its command buffer, executable and entry point."""


@register_pass
@dataclass(frozen=True)
class SkipEmptyGrids(Pass):
    """Launches a kernel only if its grid has a workgroup.

    CUDA refuses an empty grid, as IREE's copy of an empty tensor has, and after that every call of
    the process fails. The pass runs after IREE's `hal` phase.
    """

    name = "cuda-skip-empty-grids"

    def run(self, module: ir.Module) -> None:
        for dispatch in ops.walk(module.operation, "hal.command_buffer.dispatch"):
            if counts := list(filter(_may_be_zero, list(dispatch.operands)[_COUNTS])):
                with ir.InsertionPoint(dispatch), dispatch.location:
                    _skip_if_empty(dispatch, counts)


def _may_be_zero(count: ir.Value) -> bool:
    return not ops.is_result_of(count, "arith.constant") or not ops.attribute(count.owner, "value")


def _skip_if_empty(dispatch: ir.Operation, counts: list[ir.Value]) -> None:
    least = functools.reduce(functools.partial(ops.binary, "minui"), counts)
    has_work = ops.compare(CmpIPredicate.ne, least, ops.integer(0))
    with ir.InsertionPoint(ops.create("scf.if", [has_work], regions=2).regions[0].blocks.append()):
        dispatch.move_before(ops.create("scf.yield"))
