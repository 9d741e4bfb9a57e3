"""Putting a kernel in the place of the ops that it computes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.ir import Rewriter
from tf2iree.ir.analysis.fusion import epilogue
from tf2iree.ir.analysis.groups import Group
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.formulas import Epilogue
from tf2iree.passes.cpu.kernels.isa import Isa


class FusedKernel(Kernel):
    """One whose single result is that of a group."""

    def __init__(self, name: str, isa: Isa, group: Group) -> None:
        super().__init__(name.replace("?", "D"), isa)
        self._group = group

    def epilogue(self) -> Epilogue:
        return Epilogue(self, self._group)


def fused(
    rewriter: Rewriter, op: ir.Operation, width: Size, name: str, isa: Isa
) -> AbstractContextManager[FusedKernel]:
    """A kernel for an op whose rows are `width` wide, and for the element-wise ops after it."""
    return replacing(epilogue(rewriter, op.result, width), op, name, isa)


@contextmanager
def replacing(group: Group, op: ir.Operation, name: str, isa: Isa) -> Iterator[FusedKernel]:
    """A kernel that gives the group's result. It has the location of `op`, its layer's name."""
    with group.rewriter.before(ops.producer(group.result), op.location):
        kernel = FusedKernel(name, isa, group)
        yield kernel
        group.rewriter.replace(group.result, kernel.results[0], reshapes=True)
