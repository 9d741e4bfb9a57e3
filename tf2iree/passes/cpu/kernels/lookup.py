"""The kernel for a nest that looks rows up. IREE would gather them number by number."""

from __future__ import annotations

from collections.abc import Sequence

from iree.compiler import ir

from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.arrays.size_values import index_value
from tf2iree.ir import Rewriter, pattern
from tf2iree.ir.analysis.layouts import broadcast_source
from tf2iree.ir.analysis.nests import row_major
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.formulas import widen
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.lookups import Lookup
from tf2iree.passes.cpu.kernels.loops import digits, dot, loop, vectors_of
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.rows import each_row
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector


def looks_up(op: ir.Operation) -> bool:
    return bool(ops.walk(op, "tensor.extract")) and broadcast_source(op) is None


@pattern("linalg.generic", where=looks_up)
def select_lookup(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    lookup = Lookup.of(op, rewriter)
    *grid, width = lookup.nest.loops
    # An image goes line by line, so that finding a pixel takes no division.
    outer, length = (grid[:-1], grid[-1]) if len(grid) > 2 else (grid, 1)
    lines = sizes.product(outer) * (width > 0)  # A row of no columns reads nothing.
    with fused(rewriter, op, width, f"lookup_{width}", isa) as kernel:
        for line in each_row(kernel, lines, length * width):
            epilogue, place = kernel.epilogue(), digits(line, outer)
            for position in loop(0, length):
                row = Row(kernel, lookup, rewriter, [*place, position][: len(grid)])
                for column, lanes in vectors_of(width, isa.lanes):
                    epilogue(line * length + position, column, lanes, row.at(column, lanes))


class Row:
    """Repeats the nest's body: once what all columns share, and the rest for each vector."""

    def __init__(
        self, kernel: Kernel, lookup: Lookup, rewriter: Rewriter, place: Sequence[Size]
    ) -> None:
        self._kernel, self._graph = kernel, rewriter
        self._scalars: dict[ir.Value, ir.Value] = {}
        self._starts: dict[ir.Value, Pointer] = {}
        *steps, self._end = ops.block_ops(lookup.nest.body)
        self._varying = [op for op in steps if op.results[0] in lookup.varying]
        for position, loops in lookup.nest.inputs.items():
            x = rewriter.array(lookup.nest.op.operands[position])
            address = kernel.input(x) + dot([place[n] for n in loops], row_major(x.shape))
            self._scalars[lookup.nest.body.arguments[position]] = address.scalar()
        for op in steps:
            if op.name == "linalg.index":
                self._scalars[op.result] = index_value([*place, 0][ops.attribute(op, "dim")])
            elif op.name == "tensor.extract" and op.result in lookup.varying:
                self._starts[op.result] = self._address(op)
            elif op.name == "tensor.extract":
                self._scalars[op.result] = _narrowed(self._address(op).scalar(), op.result.type)
            elif op.results[0] not in lookup.varying:
                copy = ops.recreate(op, list(map(self._scalar, op.operands)))
                self._scalars.update(zip(op.results, copy.results, strict=True))

    def at(self, column: Size, lanes: Lanes) -> Vector:
        vectors: dict[ir.Value, Vector] = {}
        for op in self._varying:
            if op.name == "tensor.extract":
                vectors[op.result] = (self._starts[op.result] + column).load(lanes)
            else:
                inputs = [vectors.get(x) or lanes.broadcast(self._scalar(x)) for x in op.operands]
                vectors.update(zip(op.results, widen(op, inputs), strict=True))
        return vectors[self._end.operands[0]]

    def _address(self, read: ir.Operation) -> Pointer:
        tensor, *indices = read.operands
        x = self._graph.array(tensor)
        at = [symbolic.of_value(self._scalar(index), low=0) for index in indices]
        return self._kernel.input(x) + dot(at, row_major(x.shape))

    def _scalar(self, value: ir.Value) -> ir.Value:
        if value in self._scalars:
            return self._scalars[value]
        source = ops.producer(value)
        is_constant = source is not None and source.name == "arith.constant"
        return ops.recreate(source, []).result if is_constant else self._kernel.capture(value)


def _narrowed(scalar: ir.Value, type_: ir.Type) -> ir.Value:
    """Gives a loaded scalar its own type. A bool is a byte in memory."""
    return scalar if scalar.type == type_ else ops.create("arith.trunci", [scalar], [type_]).result
