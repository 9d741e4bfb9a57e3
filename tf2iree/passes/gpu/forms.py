"""Which ops a kernel can stand for: those in a form that the lowering gives."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.mlir import ops, types

GENERATED = (
    "linalg.fill",
    "linalg.generic",
    "tensor.cast",
    "tensor.extract_slice",
    "tensor.insert_slice",
    "tensor.pad",
)


def can_generate(op: ir.Operation) -> bool:
    if op.name not in GENERATED or not op.results:
        return False
    inner, own = ops.walk(op), [*op.operands, *op.results]
    local = {result for each in inner for result in each.results}
    local.update(a for each in (op, *inner) for block in ops.blocks(each) for a in block.arguments)
    if any(each.name != "tensor.extract" and any(map(_is_tensor, each.operands)) for each in inner):
        return False
    used = {*own, *(value for each in inner for value in each.operands)}
    if not all(map(_can_capture, used - local)):
        return False
    if op.name == "linalg.generic":
        return all(map(_is_tensor, op.operands))
    if op.name == "tensor.pad":
        return ops.terminator(ops.body(op)).operands[0] not in local
    return len({value.type.rank for value in filter(_is_tensor, own)}) == 1


def _is_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.ShapedType)


def _can_capture(value: ir.Value) -> bool:
    """A signless tensor or an index becomes an argument, and a constant scalar is made again."""
    if _is_tensor(value):
        dtype = types.dtype_of(value.type)
        is_signless = dtype is not None and dtype.kind != "u"
        return is_signless and isinstance(value.type, ir.RankedTensorType)
    if isinstance(value.type, ir.IndexType):
        return True
    is_constant = ops.is_result_of(value, "arith.constant", "complex.create")
    return is_constant and all(map(_can_capture, value.owner.operands))
