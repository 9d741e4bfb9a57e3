"""What kind of work a loop nest is, as far as it matters to a GPU."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import ops, types

_IDENTITIES = {"arith.addf": 0, "arith.addi": 0, "arith.mulf": 1, "arith.muli": 1}
_IDEMPOTENT = (
    *("arith.andi", "arith.ori", "arith.maxsi", "arith.minsi", "arith.maxui", "arith.minui"),
    *("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"),
)


def is_product(nest: Nest) -> bool:
    """Whether it is a matrix product or a convolution of floats that GPUs have units for."""
    arithmetic = [op.name for op in ops.block_ops(nest.body) if op.name != "arith.extf"]
    is_multiply_add = arithmetic == ["arith.mulf", "arith.addf", "linalg.yield"]
    contracts = len(nest.inputs) == 2 and bool(nest.reductions)
    return is_multiply_add and contracts and _is_float(nest)


def is_plain_map(nest: Nest) -> bool:
    """Whether it is element-wise arithmetic on floats, such as a bias or an activation."""
    names = [op.name for op in ops.walk(nest.op)]
    is_arithmetic = all(name.startswith(("arith.", "math.", "linalg.yield")) for name in names)
    return is_arithmetic and not nest.reductions and len(nest.outputs) == 1 and _is_float(nest)


def is_static(nest: Nest) -> bool:
    return all(value.type.has_static_shape for value in nest.op.operands)


def combiner_of(nest: Nest) -> ir.Operation | None:
    """The op that folds each element into the result, if the order of folding is free."""
    if len(nest.outputs) != 1:
        return None
    last = ops.producer(ops.terminator(nest.body).operands[0])
    is_free = last is not None and (last.name in _IDENTITIES or last.name in _IDEMPOTENT)
    return last if is_free and ops.users(nest.body.arguments[-1]) == [last] else None


def _is_float(nest: Nest) -> bool:
    return all(types.dtype_of(each.type) in ("float32", "float16") for each in nest.op.operands)


def identity_of(combiner: ir.Operation) -> int | None:
    """What a partial result starts from; `None` if it can start from the reduction's own start."""
    return _IDENTITIES.get(combiner.name)
