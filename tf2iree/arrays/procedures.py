"""Sequential algorithms, such as sorting and scattering: device code that writes to buffers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import dtypes, scopes
from tf2iree.arrays.array import Array, Operand, asarray, refuse
from tf2iree.arrays.complex_parts import imag, make_complex, real
from tf2iree.arrays.control import for_loop
from tf2iree.arrays.copies import opaque_copy
from tf2iree.arrays.size_values import dynamic_values, index_value
from tf2iree.arrays.symbolic import Shape, Size, Symbolic
from tf2iree.arrays.values import (
    index_array,
    own_shape,
    scalar_index,
    scalar_value,
    to_value,
)
from tf2iree.mlir import aliasing, ops, types
from tf2iree.mlir.executables import Executable
from tf2iree.mlir.types import DType


def procedure(
    name: str, body: Callable[..., object], *initial: Array, workers: Size = 1
) -> tuple[Array, ...]:
    """Runs `body(worker, *buffers)` on the device, and gives what the buffers hold afterwards.

    Each buffer starts as a copy of one of `initial`, which may be `empty`. `body` works on scalars
    as in `tabulate`, and also assigns: `buffer[i, j] = value`. Nothing checks the indices. Workers
    run in any order or at once, so each must keep to elements of its own.
    """
    if workers == 0 or all(0 in x.shape for x in initial):
        return initial
    code = _Procedure()
    with code.scope.entered():
        buffers = [code.bind(x) for x in initial]
        tied = {n: position for n, (position, _) in enumerate(buffers) if position is not None}
        first, stride = (index_array(Executable.workgroup(what)) for what in ("id", "count"))

        def work(worker: Array) -> None:
            body(worker, *(buffer for _, buffer in buffers))

        code.start_body()
        for_loop(first, workers, work, step=stride)
    values = iter(code.dispatch(name, workers, list(tied.values())))
    return tuple(
        Array(x.dtype, x.shape, value=next(values)) if n in tied else x
        for n, x in enumerate(initial)
    )


@dataclass(frozen=True)
class Buffer:
    """An array that a procedure reads and writes, element by element."""

    dtype: DType
    shape: Shape
    _memory: ir.Value | None
    """Flat; `None` if it has no elements. A bool is a byte, and a complex number two floats."""

    def __getitem__(self, key: Any) -> Array:
        if self._memory is None:
            return asarray(0, self.dtype)
        stored = _stored_dtype(self.dtype)
        parts = [
            ops.create("memref.load", [self._memory, address], [types.signless_type(stored)]).result
            for address in self._addresses(key)
        ]
        scalars = [Array(stored, (), value=part) for part in parts]
        return make_complex(*scalars) if len(scalars) == 2 else scalars[0].astype(self.dtype)

    def __setitem__(self, key: Any, value: Operand) -> None:
        if self._memory is None:
            return
        x = asarray(value, self.dtype)
        if x.dtype != self.dtype and not (x.kind in "iu" and self.dtype.kind in "iu"):
            refuse(f"a buffer of {self.dtype} cannot take {x.dtype}")
        parts = [real(x), imag(x)] if x.kind == "c" else [x.astype(_stored_dtype(self.dtype))]
        for part, address in zip(parts, self._addresses(key), strict=True):
            ops.create("memref.store", [scalar_value(part), self._memory, address])

    def _addresses(self, key: Any) -> list[ir.Value]:
        flat = index_array(index_value(0))
        for index, size in zip(key if isinstance(key, tuple) else (key,), self.shape, strict=True):
            flat = flat * size + index_array(scalar_index(asarray(index)))
        parts = [flat * 2, flat * 2 + 1] if self.dtype.kind == "c" else [flat]
        return [scalar_index(part) for part in parts]


class _Procedure:
    """An executable whose arguments are whatever its body turns out to use of the host's values."""

    def __init__(self) -> None:
        self.executable = Executable(has_workers=True)
        self.arguments: list[tuple[ir.Value, list[ir.Value]]] = []
        self.scope = scopes.Scope(ir.InsertionPoint(self.executable.block), kernel=self)
        self._host, self._host_point = scopes.current(), ir.InsertionPoint.current
        self._prologue = self.scope.point

    def start_body(self) -> None:
        self._prologue = ir.InsertionPoint(ops.producer(Executable.workgroup("id")))

    def size(self, size: Symbolic) -> ir.Value:
        def capture() -> ir.Value:
            with self._host.entered(self._host_point):
                self.arguments.append((index_value(size), []))
            return self.executable.add_index()

        return self.scope.once(size, capture)

    def element(self, array: Array, indices: Sequence[Array]) -> Array:
        _, buffer = self.scope.once(("input", array), lambda: self.bind(array))
        return buffer[tuple(indices)]

    def bind(self, x: Array) -> tuple[int | None, Buffer]:
        """Passes an array in, and gives its position among the arguments."""
        if 0 in x.shape:
            return None, Buffer(x.dtype, x.shape, None)
        count = x.size * (2 if x.kind == "c" else 1)
        length = count if isinstance(count, int) else self.size(count)
        with self._host.entered(self._host_point):
            # IREE answers `tensor.dim` with the sizes that a dispatch gives. With those that `x`
            # is only required to have, the check of that would fold away.
            value = to_value(x)
            self.arguments.append((value, dynamic_values(own_shape(value))))
        with self._prologue:
            memory = self.executable.add_buffer(types.signless_type(_stored_dtype(x.dtype)), length)
        return len(self.arguments) - 1, Buffer(x.dtype, x.shape, memory)

    def dispatch(self, name: str, workers: Size, written: Sequence[int]) -> list[ir.Value]:
        """Gives what the arguments at these positions hold afterwards.

        An `empty` one is no operand: IREE would keep it as a constant, and copy it on every call.
        """
        fresh = [at for at in written if _is_empty(self.arguments[at][0])]
        self._separate([at for at in written if at not in fresh])
        passed = [at for at in range(len(self.arguments)) if at not in fresh]
        self.executable.move_to_end(fresh)
        return self.executable.dispatch(
            name,
            index_value(workers),
            [self.arguments[at] for at in passed],
            [(self.arguments[at][0].type, self.arguments[at][1]) for at in written],
            {n: passed.index(at) for n, at in enumerate(written) if at not in fresh},
        )

    def _separate(self, written: Iterable[int]) -> None:
        """Gives a buffer that a procedure writes a tensor of its own.

        IREE gives equal operands of a dispatch one buffer, even if the dispatch writes to it.
        """
        for position in written:
            value, unknown = self.arguments[position]
            others = (each for n, (each, _) in enumerate(self.arguments) if n != position)
            if _origin(value) in map(_origin, others):
                self.arguments[position] = opaque_copy(value, ir.InsertionPoint.current), unknown


def _is_empty(value: ir.Value) -> bool:
    op = ops.producer(value)
    return op is not None and op.name == "tensor.empty"


def _origin(value: ir.Value) -> Hashable:
    """Differs only for values that IREE cannot find to be equal."""
    op = ops.producer(value)
    if op is None or not isinstance(value.type, ir.RankedTensorType):
        return value
    if op.name in aliasing.VIEWS_AND_SLICES:
        return _origin(op.operands[0])
    is_filled = op.name in ("arith.constant", "linalg.fill")
    return value.type if is_filled else (op.name, value.type)


def _stored_dtype(dtype: DType) -> DType:
    return np.dtype(np.int8) if dtype == dtypes.BOOL else dtypes.real_dtype(dtype)
