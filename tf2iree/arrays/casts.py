"""Changes of dtype."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tf2iree.arrays import dtypes
from tf2iree.arrays.array import Array, constant, from_sizes, refuse
from tf2iree.arrays.complex_parts import imag, make_complex, real
from tf2iree.arrays.formulas import convert, scalar_op
from tf2iree.arrays.logic import where
from tf2iree.arrays.values import is_index, scalar_index, scalar_value
from tf2iree.mlir import ops, types
from tf2iree.mlir.types import DType


def cast(x: Array, dtype: DTypeLike) -> Array:
    """Converts as `tf.cast` does: floats truncate, integers wrap, imaginary parts are dropped."""
    target = np.dtype(dtype)
    if x.dtype == target:
        return Array(target, (), value=scalar_value(x)) if is_index(x) else x
    if not types.is_supported(target):
        refuse(f"IREE cannot hold {target}")
    if target == dtypes.BOOL:
        return real(x) != 0
    if x._known is not None and not x.is_constant and target in (dtypes.INT32, dtypes.INT64):
        return from_sizes(x._known, target)

    def fold(known: Any) -> Any:
        known = known if target.kind == "c" else known.real
        return known.astype(_stepping_stone(known.dtype, target))

    return convert([x], target, fold, lambda element: _cast_scalar(element, target))


def widen(x: Array) -> Array:
    """Converts to the dtype to compute in. 16-bit floats become `float32`."""
    return cast(x, dtypes.widened(x.dtype))


def bitcast(x: Array, dtype: DTypeLike) -> Array:
    """Reads the same bits as a real dtype of the same width."""
    target = np.dtype(dtype)
    if x.dtype.itemsize != target.itemsize or {x.kind, target.kind} & {"b", "c"}:
        refuse(f"the bits of {x.dtype} cannot be read as {target}")
    if x.dtype == target:
        return x

    def emit(element: Array) -> Array:
        return scalar_op("arith.bitcast", element, dtype=target)

    return convert([x], target, lambda known: known.view(target), emit)


def _stepping_stone(source: DType, target: DType) -> DType:
    """The dtype that TensorFlow's C++ goes through, which decides rounding and overflow."""
    if dtypes.is_half(source) != dtypes.is_half(target) or dtypes.is_half(source):
        return target if source == dtypes.FLOAT32 else dtypes.FLOAT32
    if source.kind == "f" and target.kind in "iu" and target.itemsize < 8:
        return dtypes.INT64 if target == np.uint32 else dtypes.INT32
    return target


def _cast_scalar(x: Array, target: DType) -> Array:
    if target.kind == "c":
        parts = (part(x).astype(dtypes.real_dtype(target)) for part in (real, imag))
        return make_complex(*parts)
    if x.kind == "c":
        return real(x).astype(target)
    if (stone := _stepping_stone(x.dtype, target)) != target:
        return x.astype(stone).astype(target)
    if x.kind == "b":
        return where(x, constant(1, target), 0)
    if is_index(x):  # Straight to 32 bits, since some GPUs have no `int64`.
        integer = target if target.kind in "iu" else dtypes.INT32
        op = ops.create("arith.index_cast", [scalar_index(x)], [types.signless_type(integer)])
        return Array(integer, (), value=op.result).astype(target)
    grows = target.itemsize > x.dtype.itemsize
    match x.kind, dtypes.kind(target):
        case "f", "f":
            name = "extf" if grows else "truncf"
        case "f", _:
            return _truncated(x, target)
        case kind, "f":
            name = "sitofp" if kind == "i" else "uitofp"
        case kind, _ if grows:
            name = "extsi" if kind == "i" else "extui"
        case _:
            name = "trunci" if target.itemsize < x.dtype.itemsize else "bitcast"
    return scalar_op(f"arith.{name}", x, dtype=target)


def _truncated(x: Array, target: DType) -> Array:
    """Truncates floats to integers.

    NaN and overflow give the lowest integer, as on x86. To LLVM they are undefined.
    """
    if target == np.uint64:
        is_high = (x >= 2.0**63) & (x < 2.0**64)
        high = scalar_op("arith.fptoui", x, dtype=target)
        return where(is_high, high, x.astype(dtypes.INT64).astype(target))
    lowest, _ = dtypes.limits(target)
    return where(abs(x) < -float(lowest), scalar_op("arith.fptosi", x, dtype=target), lowest)
