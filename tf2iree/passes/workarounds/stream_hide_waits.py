"""`stream-hide-waits`: IREE's search for needless waits stays within each block."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops


@register_pass
@dataclass(frozen=True)
class HideWaits(Pass):
    """Puts each timepoint that a jump hands on behind a barrier.

    IREE works out which timepoints imply which in a fixed number of steps. On some large loops,
    such as the Object Detection API's over images, it has "failed to solve for timepoint coverage".
    The pass runs within IREE's `stream` phase, and only after that failure, since it keeps some
    waits that are not needed.
    """

    name = "stream-hide-waits"

    def run(self, module: ir.Module) -> None:
        for jump in ops.host_ops(module.operation):
            for position, value in enumerate(jump.operands if len(jump.successors) else ()):
                if str(value.type) == "!stream.timepoint":
                    with ir.InsertionPoint(jump), jump.location:
                        barrier = ops.create("util.optimization_barrier", [value], [value.type])
                    jump.operands[position] = barrier.result
