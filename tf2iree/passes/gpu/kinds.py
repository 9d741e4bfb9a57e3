"""What kind of work a loop nest is, as far as it matters to a GPU."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import ops

_IDENTITIES = {"arith.addf": 0, "arith.addi": 0, "arith.mulf": 1, "arith.muli": 1}
_IDEMPOTENT = (
    *("arith.andi", "arith.ori", "arith.maxsi", "arith.minsi", "arith.maxui", "arith.minui"),
    *("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"),
)


def is_product(nest: Nest) -> bool:
    """Whether it sums products of two floats in `float32`, as a convolution does."""
    if len(nest.inputs) != 2 or (total := combiner_of(nest)) is None or total.name != "arith.addf":
        return False
    *factors, so_far = nest.body.arguments
    product = ops.producer(next(each for each in total.operands if each != so_far))
    if product is None or product.name != "arith.mulf" or str(so_far.type) != "f32":
        return False
    return set(map(_before_widening, product.operands)) == set(factors)


def _before_widening(value: ir.Value) -> ir.Value:
    return value.owner.operands[0] if ops.is_result_of(value, "arith.extf") else value


def combiner_of(nest: Nest) -> ir.Operation | None:
    """The op that folds each element into the result, if the order of folding is free."""
    if len(nest.outputs) != 1:
        return None
    last = ops.producer(ops.terminator(nest.body).operands[0])
    is_free = last is not None and (last.name in _IDENTITIES or last.name in _IDEMPOTENT)
    return last if is_free and ops.users(nest.body.arguments[-1]) == [last] else None


def identity_of(combiner: ir.Operation) -> int | None:
    """What a partial result starts from; `None` if it can start from the reduction's own start."""
    return _IDENTITIES.get(combiner.name)
