"""What a `linalg.generic` loops over, and what kind of work it is."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.mlir import ops, types

_IDENTITIES = {"arith.addf": 0, "arith.addi": 0, "arith.mulf": 1, "arith.muli": 1}
_IDEMPOTENT = (
    *("arith.andi", "arith.ori", "arith.maxsi", "arith.minsi", "arith.maxui", "arith.minui"),
    *("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"),
)


@dataclass(frozen=True)
class Nest:
    op: ir.Operation
    inputs: list[ir.Value]
    outputs: list[ir.Value]
    maps: list[list[ir.AffineExpr]]
    """For each input and then each output, the index along each of its axes."""
    reductions: list[int]
    loops: int

    @classmethod
    def of(cls, op: ir.Operation) -> Nest:
        operands, count = list(op.operands), ops.attribute(op, "operandSegmentSizes")[0]
        maps = [list(each.value.results) for each in op.attributes["indexing_maps"]]
        kinds = [str(kind) for kind in op.attributes["iterator_types"]]
        reductions = [number for number, kind in enumerate(kinds) if "reduction" in kind]
        return cls(op, operands[:count], operands[count:], maps, reductions, len(kinds))

    @property
    def body(self) -> ir.Block:
        return ops.body(self.op)

    def loops_of(self, operand: int) -> list[int | None]:
        """The loop that runs over each axis of an operand; `None` for any other expression."""
        return [
            index.position if isinstance(index, ir.AffineDimExpr) else None
            for index in self.maps[operand]
        ]

    def visits_once(self, operand: int) -> bool:
        loops = self.loops_of(operand)
        return len(loops) == self.loops and set(loops) == set(range(self.loops))

    @property
    def is_copy(self) -> bool:
        """Whether it only moves elements, as a transpose or a broadcast does."""
        return not self.reductions and len(self.body.operations) == 1

    @property
    def is_product(self) -> bool:
        """Whether it is a matrix product or a convolution of floats that GPUs have units for."""
        arithmetic = [op.name for op in ops.block_ops(self.body) if op.name != "arith.extf"]
        is_multiply_add = arithmetic == ["arith.mulf", "arith.addf", "linalg.yield"]
        contracts = len(self.inputs) == 2 and bool(self.reductions)
        return is_multiply_add and contracts and self._is_float

    @property
    def is_plain_map(self) -> bool:
        """Whether it is element-wise arithmetic on floats, such as a bias or an activation."""
        names = [op.name for op in ops.walk(self.op)]
        is_arithmetic = all(name.startswith(("arith.", "math.", "linalg.yield")) for name in names)
        return is_arithmetic and not self.reductions and len(self.outputs) == 1 and self._is_float

    @property
    def is_static(self) -> bool:
        return all(value.type.has_static_shape for value in self.op.operands)

    @property
    def combiner(self) -> ir.Operation | None:
        """The op that folds each element into the result, if the order of folding is free."""
        if len(self.outputs) != 1:
            return None
        last = ops.producer(ops.terminator(self.body).operands[0])
        is_free = last is not None and (last.name in _IDENTITIES or last.name in _IDEMPOTENT)
        return last if is_free and ops.users(self.body.arguments[-1]) == [last] else None

    @property
    def _is_float(self) -> bool:
        return all(types.dtype_of(each.type) in ("float32", "float16") for each in self.op.operands)


def identity_of(combiner: ir.Operation) -> int | None:
    """What a partial result starts from; `None` if it can start from the reduction's own start."""
    return _IDENTITIES.get(combiner.name)
