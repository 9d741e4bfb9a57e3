"""Which tensors IREE may find to be constants."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.ir.analysis import effects
from tf2iree.mlir import ops
from tf2iree.mlir.aliasing import is_tensor


def may_be_constant(value: ir.Value) -> bool:
    """Whether IREE may find the value to be a constant.

    IREE computes at load what depends on no argument, variable or opaque number.
    """
    pending, seen = [value], {value}
    while pending:
        op = ops.producer(value := pending.pop())
        is_hidden_tensor = ops.is_result_of(value, "util.optimization_barrier") and is_tensor(value)
        if op is None or op.name.startswith("scf."):
            return False
        if not is_hidden_tensor and not effects.is_pure(op):
            return False
        used = set(ops.used_values(op))
        fresh = {each for each in used - seen if not ops.is_inside(each, op)}
        seen |= fresh
        pending += fresh
    return True
