"""Arrays to and from SSA values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import dtypes, forward, scopes, symbolic
from tf2iree.arrays.array import Array, constant, is_known, refuse
from tf2iree.arrays.size_values import condition_value, dynamic_values, index_value
from tf2iree.arrays.symbolic import Shape, Size, Symbolic
from tf2iree.mlir import ops, tensor_ops, tensors, types
from tf2iree.mlir.types import DType


def tensor_type(shape: Shape, dtype: DType) -> ir.Type:
    static = [None if isinstance(size, Symbolic) else size for size in shape]
    return types.tensor_type(static, types.signless_type(dtype))


def from_value(value: ir.Value, dtype: DType | None = None) -> Array:
    """Wraps a ranked tensor. `dtype` says that a signless one is unsigned."""
    own_dtype, static = types.dtype_of(value.type), types.shape_of(value.type)
    if own_dtype is None or static is None:
        refuse(f"IREE cannot hold a {value.type}")
    dtype = own_dtype if dtype is None else dtype
    source = ops.producer(value)
    if source is not None and source.name == "arith.constant":
        return constant(tensors.tensor_value(source.attributes["value"]).view(dtype))
    if 0 in static and None not in static:
        return constant(np.zeros(static, dtype))
    shape = own_shape(value)
    if own_dtype.kind == "u":
        value = tensor_ops.change_sign(value, tensor_type(shape, dtype))
    return Array(dtype, shape, value=value)


def own_shape(value: ir.Value) -> Shape:
    """The sizes of a ranked tensor, as the tensor itself tells them."""
    static = types.shape_of(value.type) or ()
    return tuple(dimension(value, axis) if n is None else n for axis, n in enumerate(static))


def to_value(x: Array, type_: ir.Type | None = None) -> ir.Value:
    """Gives the array as a signless tensor, or as one of `type_`, which may be less exact."""
    value: ir.Value
    if not is_known(x):
        value = x._value
    elif x.is_constant:
        value = _constant_tensor(x)
    else:
        value = scopes.current().once(("tensor", x), lambda: forward.call("tensor_of_sizes", x))
    if type_ is None:
        return value
    shaped = types.tensor_type(types.shape_of(type_), value.type.element_type)
    if value.type != shaped:
        value = ops.create("tensor.cast", [value], [shaped]).result
    return value if shaped == type_ else tensor_ops.change_sign(value, type_)


def emit_return(function: ir.Operation, values: Sequence[ir.Value]) -> None:
    """Ends a function, and gives it the types of these results."""
    arguments = ops.body(function).arguments
    if ops.walk(function, "tensor.insert_slice", "flow.dispatch", "func.call"):
        # IREE overwrites the caller's own buffer, unless the argument seems to be needed later.
        for argument in filter(ops.is_used, arguments):
            if types.dtype_of(argument.type) is not None:
                ops.create("util.optimization_barrier", [argument], [argument.type])
    ops.create("func.return", values)
    signature = ir.FunctionType.get(list(arguments.types), [value.type for value in values])
    function.attributes["function_type"] = ir.TypeAttr.get(signature)


def emit(
    name: str, operands: Sequence[ir.Value], shape: Shape, dtype: DType, /, **attributes: Any
) -> Array:
    """Creates an op that gives one tensor."""
    op = ops.create(name, operands, [tensor_type(shape, dtype)], **attributes)
    return Array(dtype, shape, value=op.result)


def assume_shape(x: Array, shape: Sequence[Size]) -> Array:
    """The same array under other names for its sizes. The caller has checked that they agree."""
    if is_known(x):
        return x
    type_ = tensor_type(tuple(shape), x.dtype)
    if _is_padded_outside(to_value(x)) and to_value(x).type != type_:
        x = forward.call("kept_in_branch", x)
    return Array(x.dtype, tuple(shape), value=to_value(x, type_))


def fenced(tensor: ir.Value) -> ir.Value:
    """The same tensor, which IREE neither fuses with its producer nor looks through."""
    hidden = ops.create("util.optimization_barrier", [tensor], [tensor.type]).result
    unknown = dynamic_values(own_shape(tensor))
    return ops.create("flow.tensor.tie_shape", [hidden, *unknown], [tensor.type]).result


def is_static(shape: Sequence[Size]) -> bool:
    return not any(isinstance(size, Symbolic) for size in shape)


def is_static_and_empty(shape: Sequence[Size]) -> bool:
    return is_static(shape) and 0 in shape


def read_sizes(x: Array) -> Shape:
    if x.kind not in "iub":
        refuse(f"sizes must be integers, not {x.dtype}")
    if x._known is not None:
        return tuple(item if isinstance(item, Symbolic) else int(item) for item in x._known.flat)
    return scopes.current().once(("sizes", x._value), lambda: _read_back(x))


def as_indices(x: Array) -> Array:
    """Integers as `int32` or `int64`, which can be compared with any size."""
    return x.astype(np.int32 if x.dtype.itemsize < 4 or x.dtype == np.int32 else np.int64)


def is_index(x: Array) -> bool:
    return x._value is not None and isinstance(x._value.type, ir.IndexType)


def scalar_value(x: Array) -> ir.Value:
    """Inside a kernel, the scalar of the array's dtype."""
    if x.shape:
        refuse(f"a kernel works on single elements, not on {x}")
    type_ = types.signless_type(x.dtype)
    if x.is_constant:
        return _scalar_constant(x.as_numpy(), type_)
    if is_known(x) and x.dtype == dtypes.BOOL:
        return condition_value(x.as_size())
    if is_known(x) or is_index(x):
        return ops.create("arith.index_cast", [scalar_index(x)], [type_]).result
    assert x._value is not None
    return scalar_value(x[()]) if isinstance(x._value.type, ir.RankedTensorType) else x._value


def scalar_index(x: Array) -> ir.Value:
    """Inside a kernel, an integer scalar as an `index`."""
    if is_known(x):
        return index_value(x.as_size())
    if is_index(x):
        return x._value
    name = "arith.index_cast" if x.kind == "i" else "arith.index_castui"
    return ops.create(name, [scalar_value(x)], [ir.IndexType.get()]).result


def index_array(value: ir.Value) -> Array:
    return Array(dtypes.INT64, (), value=value)


def dimension(value: ir.Value, axis: int) -> Symbolic:
    size = ops.create("tensor.dim", [value, index_value(axis)], [ir.IndexType.get()]).result
    return symbolic.of_value(size, low=0)


def _is_padded_outside(tensor: ir.Value) -> bool:
    """Whether the tensor is a pad from an outer block.

    MLIR folds a cast into a `tensor.pad`, even from a branch that may not be taken.
    """
    is_padded = ops.is_result_of(tensor, "tensor.pad")
    return is_padded and tensor.owner.operation.block != ir.InsertionPoint.current.block


def _constant_tensor(x: Array) -> ir.Value:
    """Emits a constant tensor.

    Constants go to the top of the outermost block, so that loops and branches share them.
    """
    root, known = scopes.root(), x.as_numpy()

    def create() -> tuple[ir.Value, object]:
        value = tensors.tensor_attribute(known, signless=True)
        with ir.InsertionPoint.at_block_begin(root.point.block):
            return tensor_ops.constant_op(value), known  # Kept, so that its address stays its own.

    return root.once((known.ctypes.data, known.dtype, known.shape, known.strides), create)[0]


def _scalar_constant(number: Any, type_: ir.Type) -> ir.Value:
    if number.dtype.kind == "c":
        parts = [scalar_value(constant(part)) for part in (number.real, number.imag)]
        return ops.create("complex.create", parts, [type_]).result
    if dtypes.kind(number.dtype) == "f":
        value = ir.FloatAttr.get(type_, float(number))
    else:
        value = ir.IntegerAttr.get(type_, int(number.view(f"i{number.itemsize}")))
    return ops.create("arith.constant", [], [type_], value=value).result


def _read_back(x: Array) -> Shape:
    wide = as_indices(x)  # The host's machine has no narrower integers.
    low, high = (0, 1) if x.dtype == dtypes.BOOL else dtypes.limits(wide.dtype)
    found = []
    for position in np.ndindex(*map(int, x.shape)):
        operands = [to_value(wide), *map(index_value, position)]
        item = ops.create("tensor.extract", operands, [types.signless_type(wide.dtype)]).result
        item = ops.create("arith.index_cast", [item], [ir.IndexType.get()]).result
        found.append(symbolic.of_value(item, low, high))
    return tuple(found)
