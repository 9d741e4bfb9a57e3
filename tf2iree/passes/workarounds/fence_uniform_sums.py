"""`fence-uniform-sums`: a sum of equal terms counts every one of them."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import fence_operand
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import aliasing, ops

_COUNTING = ("arith.addf", "arith.addi", "arith.mulf", "arith.muli", "arith.xori")
"""Unlike a maximum, these give another result if a term is repeated."""
_CASTS = ("arith.bitcast", "arith.ext", "arith.fpto", "arith.trunc")
"""How the names of the casts to integers begin."""
_MOVERS = (*aliasing.VIEWS_AND_SLICES, "tensor.pad")
_OPAQUE = ("flow.dispatch", "flow.tensor.tie_shape", "util.optimization_barrier")


@register_pass
@dataclass(frozen=True)
class FenceUniformSums(Pass):
    """Puts a barrier ahead of a sum or a product whose terms IREE may fold to one scalar.

    Its vectoriser adds such a term once for each vector, so a sum of 16 ones gives 2.
    """

    name = "fence-uniform-sums"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            varying = set(ops.body(function).arguments) if ops.blocks(function) else set()
            for op in ops.host_ops(function):
                if op.name != "linalg.generic":
                    varying.update(op.results if _hands_on_variety(op, varying) else ())
                elif (nest := Nest.of(op)).reductions:
                    if _needs_fence(nest, varying):
                        fence_operand(op, 0)
                        varying.add(op.operands[0])
                    if any(_varies(x, varying) for x in Nest.of(op).inputs):
                        varying.update(op.results)
                else:
                    varying.update(_varying_results(nest, varying))


def _needs_fence(nest: Nest, varying: set[ir.Value]) -> bool:
    counts = any(ops.is_result_of(x, *_COUNTING) for x in ops.terminator(nest.body).operands)
    return counts and bool(nest.inputs) and not any(_varies(x, varying) for x in nest.inputs)


def _varies(tensor: ir.Value, varying: set[ir.Value]) -> bool:
    """Whether IREE is sure not to find all the elements equal."""
    if tensor in varying or not (sources := aliasing.sources(tensor)):
        return tensor in varying
    # Inside a loop, a value varies if it does so at first.
    deciding = sources[:1] if ops.producer(tensor) is None else sources
    if all(_varies(use.value, varying) for use in deciding):
        varying.add(tensor)
    return tensor in varying


def _hands_on_variety(op: ir.Operation, varying: set[ir.Value]) -> bool:
    if op.name == "tensor.insert_slice":
        part, whole = op.operands[0], op.operands[1]
        is_blank = ops.is_result_of(whole, "tensor.empty")
        return _varies(part, varying) and (is_blank or _varies(whole, varying))
    return op.name in _OPAQUE or (op.name in _MOVERS and _varies(op.operands[0], varying))


def _varying_results(nest: Nest, tensors: set[ir.Value]) -> list[ir.Value]:
    pairs = zip(nest.inputs, nest.body.arguments, strict=False)
    scalars = {element for x, element in pairs if _varies(x, tensors)}
    *steps, end = ops.block_ops(nest.body)
    for op in steps:
        if op.name == "tensor.extract":
            scalars.update(op.results if _varies(op.operands[0], tensors) else ())
        elif len(op.regions) or _keeps_variety(op, [x in scalars for x in op.operands]):
            scalars.update(op.results)  # A body with a loop or a branch is not vectorised.
    return [x for x, each in zip(nest.op.results, end.operands, strict=True) if each in scalars]


def _keeps_variety(op: ir.Operation, operands_vary: list[bool]) -> bool:
    """Most arithmetic on floats does. On integers, IREE reasons too well to be foreseen."""
    if op.name == "arith.select":
        return all(operands_vary[1:])
    if op.name in ("math.powf", "math.fpowi"):
        return operands_vary[1]
    is_float = all(isinstance(x.type, ir.FloatType | ir.ComplexType) for x in op.results)
    return any(operands_vary) and (is_float or op.name.startswith(_CASTS))
