"""The instructions that multiply codes, and the same in plain arithmetic."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.isa import DOTS, Dot
from tf2iree.passes.cpu.kernels.vectors import Vector


def add_dot(dot: Dot, words: Vector, weights: Vector, sums: Vector) -> Vector:
    """Adds the products of each lane's codes and weights to that lane's sum.

    `words` has the codes as 32-bit lanes, and `weights` has one element for each code.
    """
    if dot.intrinsic is None:
        return _in_plain_arithmetic(dot, words, weights, sums)
    codes = words.bitcast(f"int{32 // dot.group}")
    if dot.saturates:
        pairs = _call(dot.intrinsic, [codes.value, weights.value], sums.bitcast(np.int16))
        of_words = next(each for each in DOTS if (each.codes, each.lanes) == ("int16", dot.lanes))
        return add_dot(of_words, pairs, pairs.lanes.splat(1, np.int16), sums)
    if dot.codes == "int16":
        return sums + _call(dot.intrinsic, [codes.value, weights.value], sums)
    operands = [codes.value, weights.value]
    if dot.codes == "bfloat16":  # Ahead of LLVM's dialect, IREE would turn the type into `i16`.
        type_ = codes.lanes.type(ir.BF16Type.get())
        operands = [ops.create("llvm.bitcast", [each], [type_]).result for each in operands]
    return _call(dot.intrinsic, [sums.value, *operands], sums)


def _call(intrinsic: str, operands: list[ir.Value], like: Vector) -> Vector:
    op = ops.create(
        "llvm.call_intrinsic",
        operands,
        [like.value.type],
        intrin=f"llvm.{intrinsic}",
        op_bundle_sizes=ir.DenseI32ArrayAttr.get([]),
        operandSegmentSizes=ir.DenseI32ArrayAttr.get([len(operands), 0]),
    )
    return Vector(op.result)


def _in_plain_arithmetic(dot: Dot, words: Vector, weights: Vector, sums: Vector) -> Vector:
    """It takes words apart by shifts, since IREE loses the sign in an extension of a bitcast."""
    bits = 32 // dot.group

    def member(lanes: Vector, n: int, *, is_signed: bool) -> Vector:
        highest = lanes.bitcast(np.int32).apply("arith.shli", 32 - bits * (n + 1))
        if dot.codes == "bfloat16":
            return highest.apply("arith.andi", -(2**16)).bitcast(np.float32)
        return highest.apply("arith.shrsi" if is_signed else "arith.shrui", 32 - bits)

    for n in range(dot.group):
        code = member(words, n, is_signed=dot.codes != "uint8")
        sums += code * member(weights, n, is_signed=True)
    return sums
