"""One kernel: its arguments, its result and its scratch memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, scopes, sizes, symbolic
from tf2iree.arrays.array import is_known
from tf2iree.arrays.size_values import dynamic_values, index_value
from tf2iree.arrays.values import tensor_type
from tf2iree.mlir import ops, types
from tf2iree.mlir.executables import Executable
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import digits
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector
from tf2iree.passes.cpu.kernels.workgroups import points_of, workgroup_count

BYTES_IN_A_LINE = 64
FLOATS_IN_A_LINE = BYTES_IN_A_LINE // 4


class Kernel:
    """A kernel under construction.

    Whatever the body uses of the host's arrays and sizes becomes an argument.
    """

    def __init__(self, name: str, isa: Isa) -> None:
        self.name, self.isa = name, isa
        self.lanes = Lanes(isa.lanes, isa.lanes)
        self.results: list[Array] = []
        """Filled when the body ends."""
        self._executable = Executable(skips_codegen=True)
        self._host, self._host_point = scopes.current(), ir.InsertionPoint.current
        self._scope = scopes.Scope(ir.InsertionPoint(self._executable.block), capture=self.capture)
        self._arguments: list[tuple[ir.Value, list[ir.Value]]] = []
        self._outputs: list[tuple[xp.Shape, types.DType, ir.Value]] = []

    @contextmanager
    def workgroups(self, *counts: Size) -> Iterator[list[Size]]:
        """Loops over a grid of workgroups.

        The body runs once for each point of this grid, on any thread, last axis first.
        """
        total = sizes.product(counts)
        with self._scope.entered():
            workgroup = Executable.workgroup("id")
            self._prologue = ir.InsertionPoint(ops.producer(workgroup))
            for point in points_of(workgroup, total):
                yield digits(point, counts)
        positions = [buffer.owner.operands[0].arg_number for *_, buffer in self._outputs]
        self._executable.move_to_end(positions)
        values = self._executable.dispatch(
            self.name,
            index_value(workgroup_count(total)),
            self._arguments,
            [
                (tensor_type(shape, dtype), dynamic_values(shape))
                for shape, dtype, _ in self._outputs
            ],
        )
        pairs = zip(self._outputs, values, strict=True)
        self.results = [Array(dtype, shape, value=value) for (shape, dtype, _), value in pairs]

    def result_at(self, output: Pointer) -> Array:
        """Once the body has ended, the result that it wrote through this pointer."""
        return self.results[[buffer for *_, buffer in self._outputs].index(output.buffer)]

    def capture(self, index: ir.Value) -> ir.Value:
        def add() -> ir.Value:
            self._arguments.append((index, []))
            return self._executable.add_index()

        return self._scope.once(("capture", index), add)

    def input(self, x: Array) -> Pointer:
        """Binds a tensor that the kernel reads, and gives its first element. A bool is a byte."""
        if x.is_constant:
            known = x.as_numpy()
            key: Hashable = known.ctypes.data, known.shape, known.strides
        else:
            key = x if is_known(x) else xp.to_value(x)
        # The array is kept, so that its address stays its own.
        return self._scope.once(("input", key, x.dtype), lambda: (self._pass(x), x))[0]

    def output(self, shape: Sequence[Size], dtype: DTypeLike = np.float32) -> Pointer:
        """Adds a result, and gives its first element. A `bfloat16` is an `int16` there."""
        dtype = np.dtype(dtype)
        stored = np.dtype(np.int16) if dtype.name == "bfloat16" else dtype
        pointer = self._buffer(stored, sizes.product(shape))
        self._outputs.append((tuple(shape), dtype, pointer.buffer))
        return pointer

    def scratch(self, floats: int) -> Pointer:
        """Memory of the workgroup's own, which starts on a cache line and holds anything."""
        with self._ahead():
            buffer = Executable.local_buffer(floats + FLOATS_IN_A_LINE)
            index = ir.IndexType.get()
            address = ops.create("memref.extract_aligned_pointer_as_index", [buffer], [index])
            past_line = symbolic.of_value(address.result, low=0) // 4 % FLOATS_IN_A_LINE
            return Pointer(
                buffer, symbolic.of_value(index_value(FLOATS_IN_A_LINE - past_line), low=0)
            )

    def spill(self, vectors: Sequence[Vector]) -> Pointer:
        """Puts registers on the stack, as floats, where a loop can index them."""
        with self._prologue:
            type_ = ir.MemRefType.get([len(vectors) * self.isa.lanes], ir.F32Type.get())
            segments = ir.DenseI32ArrayAttr.get([0, 0])
            op = ops.create(
                "memref.alloca", [], [type_], alignment=64, operandSegmentSizes=segments
            )
        place = Pointer(op.result)
        place.store_row([each.bitcast(np.float32) for each in vectors])
        return place

    def on_host(self) -> AbstractContextManager[None]:
        """Emits ops ahead of the dispatch."""
        return self._host.entered(self._host_point)

    def _pass(self, x: Array) -> Pointer:
        with self.on_host():
            argument = xp.to_value(x), dynamic_values(x.shape)
        pointer = self._buffer(np.dtype(np.int8) if x.kind == "b" else x.dtype, x.size)
        self._arguments.append(argument)
        return pointer

    def _ahead(self) -> AbstractContextManager[None]:
        """A scope of its own, since what the body has emitted so far comes after the prologue."""
        return scopes.Scope(self._prologue, capture=self.capture).entered()

    def _buffer(self, dtype: types.DType, length: Size) -> Pointer:
        with self._ahead():
            count = length if isinstance(length, int) else index_value(length)
            return Pointer(self._executable.add_buffer(types.signless_type(dtype), count))
