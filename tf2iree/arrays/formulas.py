"""Functions of scalars as functions of arrays: folded, tracked on the host, or in a loop nest."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import dtypes, scopes, sizes, symbolic
from tf2iree.arrays.array import (
    MOST_TRACKED,
    Array,
    Operand,
    asarray,
    constant,
    from_sizes,
    is_known,
    refuse,
)
from tf2iree.arrays.broadcasting import LARGEST_GROWN_CONSTANT, broadcast_access, broadcast_shapes
from tf2iree.arrays.loop_nests import Results, generate
from tf2iree.arrays.symbolic import Size
from tf2iree.arrays.values import index_array, is_index, scalar_index, scalar_value
from tf2iree.mlir import ops, types
from tf2iree.mlir.types import DType

Parameters = ParamSpec("Parameters")


def elementwise(function: Callable[Parameters, Results]) -> Callable[Parameters, Results]:
    """Makes a formula run in one loop over its array arguments, which broadcast.

    16-bit floats are widened to `float32` on the way in, and rounded once on the way out.
    """

    @functools.wraps(function)
    def mapped(*arguments: Parameters.args, **options: Parameters.kwargs) -> Results:
        operands = [x for x in arguments if isinstance(x, Array)]
        halves = [x.dtype for x in operands if dtypes.is_half(x.dtype)]

        def narrowed(x: Array) -> Array:
            return x.astype(halves[0]) if halves and x.dtype == dtypes.FLOAT32 else x

        def formula(*elements: Array) -> Any:
            wide = (x.astype(dtypes.widened(x.dtype)) if halves else x for x in elements)
            given: Any = [next(wide) if isinstance(x, Array) else x for x in arguments]
            result = function(*given, **options)
            return tuple(map(narrowed, result)) if isinstance(result, tuple) else narrowed(result)

        if scopes.in_kernel() or all(map(is_known, operands)):
            return formula(*operands)
        return map_elements(formula, operands)

    return mapped


def map_elements(function: Callable[..., Results], operands: Sequence[Array]) -> Results:
    """One loop nest over the broadcast operands. A known scalar is used in place."""
    shape = broadcast_shapes(*(x.shape for x in operands))
    inlined = [_as_scalar(x) for x in operands]
    pairs = zip(operands, inlined, strict=True)
    accesses = [broadcast_access(x, shape) for x, scalar in pairs if scalar is None]

    def body(*elements: Array) -> Results:
        remaining = iter(elements)
        return function(*(next(remaining) if x is None else x for x in inlined))

    return generate(shape, accesses, body)


@dataclass(frozen=True)
class Primitive:
    """An operation on operands of one dtype, in the three places where it can happen."""

    fold: Callable[..., Any]
    """On constants, with NumPy."""
    emit: Mapping[str, str | Callable[..., Array]]
    """In a kernel: for each group of dtype kinds, such as `"iu"`, an op's name or a formula."""
    track: Callable[..., Size] | None = None
    """On sizes, by the host."""
    gives_bool: bool = False

    def __call__(self, *operands: Operand) -> Array:
        xs = unify(*operands)
        way = next((way for kinds, way in self.emit.items() if xs[0].kind in kinds), None)
        if way is None:
            refuse(f"{xs[0].dtype} is not supported by {self.fold.__name__.strip('_')}")
        dtype = dtypes.BOOL if self.gives_bool else xs[0].dtype
        if (known := evaluate(self.fold, self.track, xs, dtype)) is not None:
            return known
        if dtypes.is_half(xs[0].dtype):
            return elementwise(self)(*xs)
        if not scopes.in_kernel():
            return map_elements(self, xs)
        return scalar_op(way, *xs) if isinstance(way, str) else way(*xs)


def unify(*operands: Operand) -> list[Array]:
    """Arrays of one dtype. Only loop indices promote: narrower integers beside them widen."""
    given = [x for x in operands if isinstance(x, Array)] or [asarray(operands[0])]
    if any(map(is_index, given)) and all(x.kind in "iu" for x in given):
        return [_as_index(asarray(x, dtypes.INT64)) for x in operands]
    if len({x.dtype for x in given}) > 1:
        refuse(f"operands have different dtypes: {' and '.join(str(x.dtype) for x in given)}")
    return [asarray(x, given[0].dtype) for x in operands]


def evaluate(
    fold: Callable[..., Any], track: Callable[..., Size] | None, xs: Sequence[Array], dtype: DType
) -> Array | None:
    """The result without a dispatch, if the operands are known well enough."""
    knowns = [x._known for x in xs if x._known is not None]
    if len(knowns) < len(xs):
        return None
    shape = tuple(map(int, broadcast_shapes(*(x.shape for x in xs))))
    count = int(sizes.product(shape))
    if all(x.is_constant for x in xs):
        compact = [_without_repeats(known) for known in knowns]
        if np.broadcast(*compact).size > max(LARGEST_GROWN_CONSTANT, *(k.size for k in compact)):
            return None
        with np.errstate(all="ignore"):
            return constant(np.broadcast_to(np.asarray(fold(*compact)).astype(dtype), shape))
    if track is None or count > MOST_TRACKED or not all(map(_is_trackable, xs)):
        return None
    columns = [np.broadcast_to(known, shape).astype(object).flat for known in knowns]
    items = [track(*row) for row in zip(*columns, strict=True)]
    if any(map(_may_overflow, items)):
        return None
    return from_sizes(np.array(items, object).reshape(shape), dtype)


def scalar_op(name: str, *xs: Array, dtype: DType | None = None, **attributes: Any) -> Array:
    """Inside a kernel, one op. It gives the last operand's dtype, unless told another."""
    wide = [x for x in xs if x.dtype == dtypes.INT64]
    if dtype in (None, dtypes.BOOL) and any(map(is_index, wide)) and all(map(fits_index, wide)):
        values = [scalar_index(x) if x.dtype == dtypes.INT64 else scalar_value(x) for x in xs]
    else:
        values = [scalar_value(x) for x in xs]
    type_: ir.Type = values[-1].type if dtype is None else types.signless_type(dtype)
    result = ops.create(name, values, [type_], **attributes).result
    return Array(xs[-1].dtype if dtype is None else dtype, (), value=result)


def fits_index(x: Array) -> bool:
    """Whether an integer scalar can be held as an `index`. An `index` has 32 bits on some GPUs."""
    return abs(x.as_int()) < 2**31 if x.is_constant else is_known(x) or is_index(x)


def _as_index(x: Array) -> Array:
    if x.dtype.itemsize == 8:
        return x.astype(dtypes.INT64) if x.kind == "u" else x
    return index_array(scalar_index(x))


def _as_scalar(x: Array) -> Array | None:
    if x._known is None or x._known.size == 0:
        return None
    compact = _without_repeats(x._known)
    return Array(x.dtype, (), compact.reshape(())) if compact.size == 1 else None


def _without_repeats(known: Any) -> Any:
    """Undoes `np.broadcast_to`."""
    return known[(*(slice(None) if stride else slice(1) for stride in known.strides), ...)]


def _is_trackable(x: Array) -> bool:
    return x.dtype in (dtypes.BOOL, dtypes.INT32, dtypes.INT64)


def _may_overflow(size: Size) -> bool:
    """Whether a size is better left to the device.

    The host's sizes do not wrap around, as what looks like hashing needs.
    """
    return isinstance(size, symbolic.Symbolic) and any(
        abs(factor) > (2**24 if monomial else 2**30)
        or (len(monomial) != len(set(monomial)) and len(monomial) > 2)
        for monomial, factor in size.terms.items()
    )


def convert(
    operands: Sequence[Array], dtype: DType, fold: Callable[..., Any], emit: Callable[..., Array]
) -> Array:
    """An element-wise operation whose result has a dtype of its own."""
    if (known := evaluate(fold, None, operands, dtype)) is not None:
        return known
    return emit(*operands) if scopes.in_kernel() else map_elements(emit, operands)
