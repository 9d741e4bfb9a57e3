"""Tries the kernels on a module, those that fuse the most first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from iree.compiler import ir

from tf2iree.ir import statistics
from tf2iree.ir.analysis.layouts import stretched_value
from tf2iree.ir.rewriter import Declined, Graph
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.channelwise import select_channelwise, select_narrow_groups
from tf2iree.passes.cpu.kernels.contraction import select_contraction
from tf2iree.passes.cpu.kernels.convolution import select_convolution
from tf2iree.passes.cpu.kernels.elementwise import reads_a_stretch, select_elementwise
from tf2iree.passes.cpu.kernels.expansion import select_expansion
from tf2iree.passes.cpu.kernels.isa import ISAS, Isa
from tf2iree.passes.cpu.kernels.lookup import select_lookup
from tf2iree.passes.cpu.kernels.narrow import select_narrow
from tf2iree.passes.cpu.kernels.recurrence import select_recurrence
from tf2iree.passes.cpu.kernels.rows import select_reduction, select_softmax
from tf2iree.passes.cpu.kernels.winograd import select_winograd
from tf2iree.passes.cpu.plan_buffers import share_buffers

Select: TypeAlias = Callable[[ir.Operation, Graph, Isa], None]


def select_kernels(
    module: ir.Module, isa: str, winograd: bool, explain: Callable[[ir.Operation, str, str], None]
) -> None:
    patterns: dict[str, list[Select]] = {
        "scf.for": [select_recurrence],
        "nn.contract": [select_contraction],
        "nn.conv": [
            select_narrow,
            select_narrow_groups,
            select_expansion,
            select_winograd,
            select_convolution,
        ],
        "nn.depthwise": [select_channelwise],
        "nn.pool": [select_channelwise],
        "nn.softmax": [select_softmax],
        "linalg.generic": [select_reduction],
    }
    if not winograd:
        patterns["nn.conv"].remove(select_winograd)
    graph = Graph(module)

    def attempt(op: ir.Operation, candidates: Sequence[Select]) -> None:
        for select in candidates:
            try:
                select(op, graph, ISAS[isa])
                return statistics.count(select)
            except Declined as reason:
                statistics.count(select, 0)
                explain(op, select.__name__.removeprefix("select_"), str(reason))
        return None

    for op in graph.find(*patterns):
        if op.name != "linalg.generic" or "reduction" in str(op.attributes["iterator_types"]):
            attempt(op, patterns[op.name])
    for op in filter(reads_a_stretch, graph.find("linalg.generic")):
        attempt(op, [select_elementwise])
    for op in graph.find("linalg.generic"):
        if ops.walk(op, "tensor.extract") and stretched_value(op) is None:
            attempt(op, [select_lookup])
    share_buffers(module)
