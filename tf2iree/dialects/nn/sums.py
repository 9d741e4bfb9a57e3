"""What the `nn` ops that sum products share: their types, and the plain form of a sum."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes
from tf2iree.arrays.loop_nests import filled
from tf2iree.ir import Op, expect
from tf2iree.mlir import ops, types
from tf2iree.mlir.types import DType


@dataclass(frozen=True)
class SumOfProducts(Op):
    accumulator: DType | None = field(default=None, kw_only=True)
    """What operands are converted to, and summed in. By default the result's type, or `f32` if
    that is a 16-bit float."""

    def result_dtype(self, *operands: Any) -> None:
        return None

    def verify_types(self, *operands: Array) -> None:
        kinds = {x.kind for x in operands}
        if "f" in kinds and self.accumulator is not None and dtypes.kind(self.accumulator) != "f":
            xp.refuse(f"floats cannot be summed in {self.accumulator}")

    def sum_dtype(self, result: DType) -> DType:
        return dtypes.widened(result) if self.accumulator is None else self.accumulator

    def zero_sums(self, like: Array) -> Array:
        return filled(like.shape, xp.constant(0, self.sum_dtype(like.dtype)))


def optional_dtype(dtype: DTypeLike | None) -> DType | None:
    return None if dtype is None else np.dtype(dtype)


def multiply_add(a: Array, b: Array, so_far: Array) -> Array:
    return so_far + a.astype(so_far.dtype) * b.astype(so_far.dtype)


def expect_float32(op: ir.Operation) -> None:
    """Declines an `nn` op unless its operands, its sums and its result are all `float32`."""
    found = [types.dtype_of(operand.type) for operand in op.operands]
    found.append(ops.attribute(op, "accumulator", dtypes.FLOAT32))
    expect(all(dtype == dtypes.FLOAT32 for dtype in found), "it is not of float32")
