"""`tf-unwrap-optionals`: what a branch keeps for its gradient becomes a plain result."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.mlir import ops, types
from tf2iree.passes.base import Pass, register_pass
from tf2iree.tf_ir import functions, regions
from tf2iree.tf_ir.expressions import constant, unranked

_WRAP, _NONE = "tf.OptionalFromValue", "tf.OptionalNone"


@register_pass
@dataclass(frozen=True)
class UnwrapOptionals(Pass):
    """Removes the optionals through which `tf.cond` hands values to its gradient.

    One branch yields `tf.OptionalFromValue(%x)` and the other `tf.OptionalNone`. They now yield
    `%x` and zeros that nothing reads, and `tf.OptionalGetValue` gives way to the result.
    `tf.FakeParam`, which stands for such zeros under `jit_compile`, becomes them.
    """

    name = "tf-unwrap-optionals"

    def run(self, module: ir.Module) -> None:
        if not ops.walk(module.operation, _WRAP, "tf.FakeParam"):
            return
        for op in ops.walk(module.operation, "tf.FakeParam"):
            type_ = types.tensor_type(ops.attribute(op, "shape"), op.result.type.element_type)
            if _has_filler(type_):
                ops.replace(op, [_filler(type_, op)])
        changed = True
        while changed:
            changed = False
            for op in reversed(ops.walk(module.operation, *regions.BRANCHES)):
                for position in range(len(op.results)):
                    changed |= _unwrap_result(op, position)
            for op in ops.walk(module.operation, "tf.OptionalGetValue"):
                if (source := ops.producer(op.operands[0])) and source.name == _WRAP:
                    ops.replace(op, list(source.operands))
                    changed = True
        functions.match_types(module)


def _unwrap_result(op: ir.Operation, position: int) -> bool:
    """Moves the wrapping from within the branches to after them."""
    ends = [ops.terminator(block) for block in regions.blocks(op)]
    sources = [source for end in ends if (source := ops.producer(end.operands[position]))]
    wraps = [each for each in sources if each.name == _WRAP and len(each.operands) == 1]
    empty = [each for each in sources if each.name == _NONE]
    if not wraps or len(wraps) + len(empty) < len(ends):
        return False
    if not _has_filler(type_ := wraps[0].operands[0].type):
        return False
    for end, source in zip(ends, sources, strict=True):
        end.operands[position] = _filler(type_, end) if source.name == _NONE else source.operands[0]
    result = op.results[position]
    with ir.InsertionPoint.after(op), op.location:
        wrapped = ops.create(_WRAP, [result], [result.type])
    result.replace_all_uses_except(wrapped.result, wrapped)
    result.set_type(type_ if len(wraps) == 1 else unranked(type_.element_type))
    return True


def _has_filler(type_: ir.Type) -> bool:
    is_plain = types.dtype_of(type_) is not None and types.shape_of(type_) is not None
    return is_plain or types.is_variant(type_)


def _filler(type_: ir.Type, before: ir.Operation) -> ir.Value:
    with ir.InsertionPoint(before), before.location:
        if (dtype := types.dtype_of(type_)) is None:  # Nested conditions nest their optionals.
            return ops.create(_NONE, [], [type_]).result
        shape = [size or 0 for size in types.shape_of(type_) or ()]
        return constant(np.broadcast_to(np.zeros((), dtype), shape), dtype).value
