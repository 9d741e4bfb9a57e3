"""Putting a kernel in the place of the ops that it computes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.kernels.builder import Kernel
from tf2iree.kernels.isa import Isa
from tf2iree.mlir import ops
from tf2iree.patterns.fusion import Group, epilogue
from tf2iree.patterns.graph import Graph


@contextmanager
def fused(
    graph: Graph, op: ir.Operation, width: Size, name: str, isa: Isa
) -> Iterator[tuple[Kernel, Group]]:
    """A kernel for an op whose rows are `width` wide, and for the element-wise ops after it."""
    group = epilogue(graph, op.result, width)
    with replacing(group, op, name, isa) as kernel:
        yield kernel, group


@contextmanager
def replacing(group: Group, op: ir.Operation, name: str, isa: Isa) -> Iterator[Kernel]:
    """A kernel that gives the group's result. It has the location of `op`, its layer's name."""
    with group.graph.before(ops.producer(group.result), op.location):
        kernel = Kernel(name.replace("?", "D"), isa)
        yield kernel
        group.graph.replace(group.result, kernel.results[0])
