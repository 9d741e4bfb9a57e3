"""A whole recurrent loop in one kernel: an LSTM, a GRU, or any cell made of the same kinds of op.

The rows of the batch do not meet, so each workgroup takes a few through all the steps, with their
state in scratch memory and the weights in its cache.
"""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.dialects.nn.codes import Codes
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.cells import Carried, Cell
from tf2iree.passes.cpu.kernels.formulas import Evaluator, Source, loader
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import loop, vectors_of
from tf2iree.passes.cpu.kernels.operands import Matrix, Sink
from tf2iree.passes.cpu.kernels.packing import Packer
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.vectors import Pointer

_ROWS = 4


@pattern("scf.for")
def select_recurrence(op: ir.Operation, rewriter: Rewriter, isa: Isa, packer: Packer) -> None:
    cell = Cell.of(op, rewriter)
    weights = sum(product.weights.values.nbytes // 4 for product in cell.products.values())
    expect(weights <= 4 * isa.cache_floats, "its weights are too large for one core's cache")
    operands = sum(sum(product.weights.shape[1:]) for product in cell.products.values())
    held = 2 * sum(map(cell.width, cell.states)) + operands
    expect(held * _ROWS <= isa.scratch_floats // 2, "its state is too large for scratch memory")
    with rewriter.before(op):
        kernel = Kernel(f"recurrence_{'_'.join(str(cell.width(s)) for s in cell.states)}", isa)
        with kernel.workgroups(sizes.ceil_divide(cell.batch, _ROWS)) as (block,):
            results = _Block(kernel, cell, packer, block * _ROWS).emit()
        for value, result in zip(results, kernel.results, strict=True):
            rewriter.replace(value, result, reshapes=True)


class _Block:
    """A few rows of the batch."""

    def __init__(self, kernel: Kernel, cell: Cell, packer: Packer, first: Size) -> None:
        self._kernel, self._cell, self._packer, self._first = kernel, cell, packer, first
        self._stop = sizes.minimum(first + _ROWS, cell.batch)
        self._evaluator = Evaluator(kernel, cell.group)
        self._held: dict[ir.Value, Pointer] = {}
        """Where row 0 of a value would be, if scratch memory had all the rows."""
        self._given: dict[ir.Value, Source] = {}

    def emit(self) -> list[ir.Value]:
        """Gives the loop's results that the kernel's results stand for."""
        kernel, cell, rewriter = self._kernel, self._cell, self._cell.group.rewriter
        records = [self._open_record(each) for each in cell.records]
        for state, carried in cell.states.items():
            self._copy(kernel.input(rewriter.array(carried.initial)), self._hold(state), state)
        coming = {state: self._room(state) for state in cell.states}
        for step in loop(0, cell.steps):
            for item, (sequence, index) in cell.items.items():
                x, width = rewriter.array(sequence), cell.width(item)
                start = kernel.input(x) + cell.index(index, step) * cell.batch * width
                self._given[item] = loader(start, width, is_bool=x.kind == "b")
            for value, product in cell.products.items():
                self._multiply(value, product.source, product.weights)
            stores = [(carried.next, coming[state]) for state, carried in cell.states.items()]
            for each, start in zip(cell.records, records, strict=True):
                offset = cell.index(each.index, step) * cell.batch * cell.width(each.next)
                stores.append((each.next, start + offset))
            self._compute(stores)
            for state in cell.states:
                self._copy(coming[state], self._held[state], state)
        finals = {s: c.result for s, c in cell.states.items() if rewriter.users(c.result)}
        for state, result in finals.items():
            self._copy(self._held[state], kernel.output(rewriter.shape(result)), state)
        return [*(each.result for each in cell.records), *finals.values()]

    def _open_record(self, record: Carried) -> Pointer:
        """Gives a record a buffer of its own, with the items that no step will write.

        Its initial value cannot be updated in place: IREE may find that equal to another operand.
        """
        kernel, cell = self._kernel, self._cell
        initial = cell.group.rewriter.array(record.initial)
        start = kernel.output(initial.shape)
        if not cell.overwrites(record):
            for item in loop(0, initial.shape[0]):
                offset = item * cell.batch * cell.width(record.next)
                self._copy(kernel.input(initial) + offset, start + offset, record.next)
        return start

    def _multiply(self, value: ir.Value, source: ir.Value, weights: Codes) -> None:
        _, depth, columns = weights.shape
        if source not in self._held:
            self._compute([(source, room := self._room(source))])
            self._hold(source, room)
        rows = int(min(symbolic.bounds(self._cell.batch)[1], _ROWS))
        tile = self._packer.tile_for(weights, rows, columns)
        Product.whole(tile, self._stop - self._first, depth, columns).emit(
            self._kernel,
            Matrix(self._held[source] + self._first * depth, depth, depth),
            self._packer.pack(weights, tile, run=depth, stays_in_cache=True).bind(self._kernel),
            Sink.storing(self._hold(value) + self._first * columns, columns),
        )

    def _compute(self, stores: list[tuple[ir.Value, Pointer]]) -> None:
        """Emits the element-wise values of one step.

        Values of one width share a loop, and so what they have in common.
        """
        for row in loop(self._first, self._stop):
            for width in dict.fromkeys(self._cell.width(value) for value, _ in stores):
                for column, lanes in vectors_of(width, self._kernel.isa.lanes):
                    evaluate = self._evaluator.at(row, lanes, self._given)
                    for value, target in stores:
                        if self._cell.width(value) == width:
                            (target + row * width + column).store(evaluate(value, column), lanes)

    def _copy(self, source: Pointer, target: Pointer, like: ir.Value) -> None:
        width = self._cell.width(like)
        for row in loop(self._first, self._stop):
            for column, lanes in vectors_of(width, self._kernel.isa.lanes):
                at = row * width + column
                (target + at).store((source + at).load(lanes), lanes)

    def _room(self, value: ir.Value) -> Pointer:
        width = self._cell.width(value)
        return self._kernel.scratch(_ROWS * width) + -self._first * width

    def _hold(self, value: ir.Value, room: Pointer | None = None) -> Pointer:
        self._held[value] = room or self._room(value)
        self._given[value] = loader(self._held[value], self._cell.width(value))
        return self._held[value]
