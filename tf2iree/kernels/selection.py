"""Tries the kernels on a module, those that fuse the most first."""

from __future__ import annotations

from collections.abc import Callable

from iree.compiler import ir

from tf2iree.kernels.channelwise import select_channelwise
from tf2iree.kernels.contraction import select_contraction
from tf2iree.kernels.convolution import select_convolution
from tf2iree.kernels.expansion import select_expansion
from tf2iree.kernels.isa import ISAS
from tf2iree.kernels.recurrence import select_recurrence
from tf2iree.kernels.rows import select_reduction, select_softmax
from tf2iree.kernels.winograd import select_winograd
from tf2iree.patterns.graph import Declined, Graph


def select_kernels(
    module: ir.Module, isa: str, winograd: bool, explain: Callable[[ir.Operation, str, str], None]
) -> None:
    patterns = {
        "scf.for": [select_recurrence],
        "nn.contract": [select_contraction],
        "nn.conv": [select_expansion, *[select_winograd] * winograd, select_convolution],
        "nn.depthwise": [select_channelwise],
        "nn.pool": [select_channelwise],
        "nn.softmax": [select_softmax],
        "linalg.generic": [select_reduction],
    }
    graph = Graph(module)
    for op in graph.find(*patterns):
        if op.name == "linalg.generic" and "reduction" not in str(op.attributes["iterator_types"]):
            continue
        for select in patterns[op.name]:
            try:
                select(op, graph, ISAS[isa])
                break
            except Declined as reason:
                explain(op, select.__name__.removeprefix("select_"), str(reason))
    graph.sweep()
