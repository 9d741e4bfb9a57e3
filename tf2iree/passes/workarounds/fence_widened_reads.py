"""`fence-widened-reads`: a tensor that a loop nest reads at computed indices is in memory."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis.nests import reduction_loops
from tf2iree.mlir import aliasing, ops, types


@register_pass
@dataclass(frozen=True)
class FenceWidenedReads(Pass):
    """Puts a barrier behind a widening op whose result is gathered from, where a loop is involved.

    IREE repeats an element-wise op with narrower inputs, such as a cast from `uint8`, in each
    dispatch that uses it. It merges that op with a `tensor.extract` only if neither has a loop.
    Otherwise it puts the whole tensor on the stack, and fails to compile.
    """

    name = "fence-widened-reads"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            fusions: dict[ir.Value, _Fusion] = {}
            for nest in [op for op in ops.host_ops(function) if op.name == "linalg.generic"]:
                _fence_reads(nest, fusions)
                if not reduction_loops(nest):
                    fusions.update(dict.fromkeys(nest.results, _Fusion.of(nest, fusions)))


@dataclass(frozen=True)
class _Fusion:
    """What an element-wise op may become, once IREE has fused its producers into it."""

    input_bits: int
    """The width of its widest input, at the least."""
    has_loop: bool

    @classmethod
    def of(cls, nest: ir.Operation, fusions: dict[ir.Value, _Fusion]) -> _Fusion:
        inputs = [x for x in nest.operands[: -len(nest.results)] if types.shape_of(x.type)]
        rank = max((x.type.rank for x in inputs), default=0)
        has_loop = any(len(op.regions) for op in ops.block_ops(ops.body(nest)))
        widest = 0
        for x in inputs:
            producer = fusions.get(_source(x), cls(_bits(x), has_loop=False))
            has_loop |= producer.has_loop
            if x.type.rank == rank:
                widest = max(widest, min(producer.input_bits, _bits(x)))
        return cls(widest, has_loop)


def _fence_reads(nest: ir.Operation, fusions: dict[ir.Value, _Fusion]) -> None:
    reads: dict[ir.Value, list[ir.Operation]] = {}
    for read in ops.walk(nest, "tensor.extract"):
        reads.setdefault(read.operands[0], []).append(read)
    for tensor, each_read in reads.items():
        fusion = fusions.get(_source(tensor))
        if fusion is None or not _may_widen(tensor, fusion):
            continue
        if fusion.has_loop or any(read.parent != nest for read in each_read):
            with arrays.building(ir.InsertionPoint(nest)), nest.location:
                fenced = arrays.values.fenced(tensor)
            for read in each_read:
                read.operands[0] = fenced


def _may_widen(tensor: ir.Value, fusion: _Fusion) -> bool:
    producer = _source(tensor).owner
    has_inputs = len(producer.operands) > len(producer.results)
    return has_inputs and fusion.input_bits < _bits(tensor)


def _source(tensor: ir.Value) -> ir.Value:
    while (op := ops.producer(tensor)) is not None and op.name in aliasing.VIEWS_AND_SLICES:
        tensor = op.operands[0]
    return tensor


def _bits(tensor: ir.Value) -> int:
    """Gives the width of a tensor's elements.

    It is 0 for complex numbers, to which nothing counts as widening.
    """
    return getattr(tensor.type.element_type, "width", 0)
