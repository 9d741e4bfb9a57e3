"""A NumPy-like layer over MLIR values, in which rules are written.

It owns broadcasting, dtypes and shapes. A size is an `int` or symbolic (see `sizes`). Whatever is
known at compile time is folded, integer arithmetic on sizes stays on the host, and the rest becomes
`linalg`. The same functions work on the scalars inside `tabulate` and `procedure`.
"""

from tf2iree.arrays import sizes
from tf2iree.arrays.arithmetic import (
    absolute,
    add,
    ceil,
    clip,
    divide,
    floor,
    floor_divide,
    fmod,
    maximum,
    minimum,
    multiply,
    negative,
    remainder,
    rint,
    sign,
    sqrt,
    subtract,
    truncate_divide,
)
from tf2iree.arrays.array import (
    Array,
    Operand,
    asarray,
    constant,
    from_sizes,
    normalize_axis,
    refuse,
)
from tf2iree.arrays.broadcasting import broadcast_arrays, broadcast_shapes, broadcast_to
from tf2iree.arrays.casts import bitcast, cast
from tf2iree.arrays.checks import checked_shape, require, same_shape, same_size, with_shape
from tf2iree.arrays.complex_numbers import conj, imag, make_complex, real
from tf2iree.arrays.control import cond, for_loop, while_loop
from tf2iree.arrays.floats import isfinite, isinf
from tf2iree.arrays.formulas import elementwise
from tf2iree.arrays.indexing import arange, clamp_index, require_indices, take
from tf2iree.arrays.logic import (
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    equal,
    invert,
    isnan,
    left_shift,
    less,
    less_equal,
    not_equal,
    right_shift,
    where,
)
from tf2iree.arrays.loop_nests import full, tabulate, zeros
from tf2iree.arrays.procedures import Buffer, procedure
from tf2iree.arrays.reductions import all, any, max, mean, min, prod, reduce, sum
from tf2iree.arrays.reshaping import expand_dims, moveaxis, reshape, transpose
from tf2iree.arrays.scopes import building
from tf2iree.arrays.sizes import Shape, Size
from tf2iree.arrays.slicing import concatenate, pad, slice_axis, stack, take_slice, update_slice
from tf2iree.arrays.transcendental import atan2, cos, erf, erfc, exp, expm1, log, log1p, power, sin, tanh
from tf2iree.arrays.values import empty, from_value, to_value

__all__ = [
    "Array",
    "Buffer",
    "Operand",
    "Shape",
    "Size",
    "absolute",
    "add",
    "all",
    "any",
    "arange",
    "asarray",
    "bitcast",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "building",
    "cast",
    "ceil",
    "checked_shape",
    "clamp_index",
    "clip",
    "concatenate",
    "cond",
    "conj",
    "constant",
    "cos",
    "divide",
    "elementwise",
    "empty",
    "equal",
    "erf",
    "exp",
    "expand_dims",
    "floor",
    "floor_divide",
    "fmod",
    "for_loop",
    "from_sizes",
    "from_value",
    "full",
    "imag",
    "invert",
    "isnan",
    "left_shift",
    "less",
    "less_equal",
    "log",
    "make_complex",
    "max",
    "maximum",
    "mean",
    "min",
    "minimum",
    "moveaxis",
    "multiply",
    "negative",
    "normalize_axis",
    "not_equal",
    "pad",
    "procedure",
    "prod",
    "real",
    "reduce",
    "refuse",
    "remainder",
    "require",
    "require_indices",
    "reshape",
    "right_shift",
    "rint",
    "same_shape",
    "same_size",
    "sin",
    "sizes",
    "slice_axis",
    "sqrt",
    "stack",
    "subtract",
    "sum",
    "tabulate",
    "take",
    "take_slice",
    "tanh",
    "to_value",
    "transpose",
    "truncate_divide",
    "update_slice",
    "where",
    "while_loop",
    "with_shape",
    "zeros",
    "atan2",
    "erfc",
    "expm1",
    "log1p",
    "power",
    "sign",
    "isfinite",
    "isinf",
]
