"""Which tensor values IREE may keep in one buffer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from iree.compiler import ir

from tf2iree.mlir import ops

VIEWS = (
    "flow.tensor.bitcast",
    "flow.tensor.reshape",
    "tensor.bitcast",
    "tensor.cast",
    "tensor.collapse_shape",
    "tensor.expand_shape",
    "tensor.reshape",
)
VIEWS_AND_SLICES = (*VIEWS, "tensor.extract_slice")
LOOPS = ("scf.for", "scf.while")
FORWARDERS = (*LOOPS, "scf.condition", "scf.yield")
"""Ops that hand their operands on under new names."""
_BOUNDS_AND_STEP = 3
"""The operands of an `scf.for` ahead of its initial values."""
_LENDING = ("arith.select", "flow.tensor.tie_shape", "func.call", "util.optimization_barrier")
"""A result of these may be any of their operands."""


class Use(NamedTuple):
    op: ir.Operation
    position: int

    @property
    def value(self) -> ir.Value:
        return self.op.operands[self.position]


def is_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType)


def is_remade_for_each_write(value: ir.Value) -> bool:
    """Whether each update of the tensor gets its own buffer, as when all elements are equal."""
    if ops.is_result_of(value, "arith.constant"):
        return getattr(value.owner.attributes["value"], "is_splat", False)
    return ops.is_result_of(value, "linalg.fill", "tensor.empty")


def tensor_control_flow(function: ir.Operation) -> list[ir.Operation]:
    """The loops and branches that hand tensors on."""
    found = ops.walk(function, "scf.if", *LOOPS)
    return [op for op in found if any(isinstance(t, ir.ShapedType) for t in op.results.types)]


def origin(value: ir.Value) -> ir.Value:
    """The value of which this is a view."""
    while (op := ops.producer(value)) is not None and _is_view(op):
        value = op.operands[0]
    return value


def uses(value: ir.Value) -> Iterator[Use]:
    """The uses of the elements, also through views."""
    for use in value.uses:
        op = use.owner.operation
        if _is_view(op):
            yield from uses(op.result)
        elif op.name != "tensor.dim":
            yield Use(op, use.operand_number)


def size_fixing_uses(value: ir.Value) -> Iterator[Use]:
    """The uses, also through views, that take one of the unknown sizes for a constant."""
    if not isinstance(value.type, ir.RankedTensorType) or value.type.has_static_shape:
        return
    for each in value.uses:
        use = Use(each.owner.operation, each.operand_number)
        if _fixes_a_size(use):
            yield use
        elif _is_view(use.op):
            yield from size_fixing_uses(use.op.result)


def overwritten(op: ir.Operation) -> list[Use]:
    """The operands that IREE may update in place."""
    if op.name == "tensor.insert_slice":
        return [Use(op, 1)]
    if op.name == "flow.dispatch":
        first = ops.attribute(op, "operandSegmentSizes")[0]
        return [Use(op, first + n) for n in ops.attribute(op, "tied_operands", ()) if n >= 0]
    if op.name.startswith("linalg.") and len(op.regions):
        return [Use(op, len(op.operands) - 1 - n) for n in range(len(op.results))]
    return []


def sources(value: ir.Value) -> list[Use]:
    """Where a loop's or a branch's argument or result gets its contents; nothing for others."""
    producer = ops.producer(value)
    op = producer or value.owner.owner.operation
    if op.name not in (*LOOPS, "scf.if"):
        return []
    n = list(value.owner.arguments if producer is None else op.results).index(value)
    ends = [ops.terminator(region.blocks[0]) for region in op.regions]
    if op.name == "scf.if":
        return [Use(end, n) for end in ends]
    if op.name == "scf.for":
        if producer is None:
            n -= 1  # The body's first argument is the index.
        return [Use(op, _BOUNDS_AND_STEP + n), Use(ends[0], n)]
    is_tested = producer is None and value.owner == ops.body(op, 0)
    return [Use(op, n), Use(ends[1], n)] if is_tested else [Use(ends[0], 1 + n)]


def buffers(values: Iterable[ir.Value]) -> set[ir.Value]:
    """The first values of all the buffers that these may lie in."""
    firsts, seen, unseen = set(), set(), list(values)
    while unseen:
        if (value := unseen.pop()) not in seen:
            seen.add(value)
            if lenders := _lenders(value):
                unseen += lenders
            else:
                firsts.add(value)
    return firsts


def _lenders(value: ir.Value) -> list[ir.Value]:
    """The values whose buffers this one may take over."""
    op = ops.producer(value)
    if op is not None and op.name in VIEWS_AND_SLICES:
        return [op.operands[0]]
    if op is not None and op.name in _LENDING:
        return [each for each in op.operands if isinstance(each.type, ir.ShapedType)]
    return [use.value for use in sources(value) or (overwritten(op) if op else ())]


def _is_view(op: ir.Operation) -> bool:
    if op.name != "tensor.extract_slice":
        return op.name in VIEWS
    whole, part = op.operands[0].type.shape, ops.attribute(op, "static_sizes")
    may_be_whole = all(a == b or min(a, b) < 0 for a, b in zip(whole, part, strict=True))
    return may_be_whole and not any(ops.attribute(op, "static_offsets"))


def _fixes_a_size(use: Use) -> bool:
    """Whether a use takes an unknown size for a constant.

    A cast does, and so does a loop nest in which another operand fixes the loop's length.
    """
    if use.op.name == "tensor.cast":
        pairs = zip(use.value.type.shape, use.op.result.type.shape, strict=True)
        return any(old < 0 <= new for old, new in pairs)
    if use.op.name != "linalg.generic":
        return False
    axes = [
        list(zip(indexing.value.results, getattr(operand.type, "shape", ()), strict=True))
        for indexing, operand in zip(
            use.op.attributes["indexing_maps"], use.op.operands, strict=True
        )
    ]
    fixed = [loop for each in axes for loop, size in each if size >= 0]
    return any(size < 0 and loop in fixed for loop, size in axes[use.position])
