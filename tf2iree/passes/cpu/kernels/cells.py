"""Recognises a counted loop whose body is a recurrent cell: each row of its batch is on its own."""

from __future__ import annotations

from dataclasses import dataclass, field

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Declined, Rewriter, expect
from tf2iree.ir.analysis.groups import Formula, Group, View
from tf2iree.ir.analysis.loops import item_index, offset_at
from tf2iree.mlir import ops, types
from tf2iree.passes.cpu.kernels.packing import can_pack


@dataclass(frozen=True)
class Carried:
    """A state that each step replaces, or a record in which each step writes the item `index`."""

    initial: ir.Value
    next: ir.Value
    result: ir.Value
    index: ir.Value | int = 0


@dataclass(frozen=True)
class Projection:
    source: ir.Value
    weights: Codes
    """`[1, depth, columns]`."""


@dataclass
class Cell:
    loop: ir.Operation
    batch: Size
    group: Group
    states: dict[ir.Value, Carried] = field(default_factory=dict)
    records: list[Carried] = field(default_factory=list)
    items: dict[ir.Value, tuple[ir.Value, ir.Value | int]] = field(default_factory=dict)
    """What a step reads of a sequence: the sequence, and the index."""
    products: dict[ir.Value, Projection] = field(default_factory=dict)

    @classmethod
    def of(cls, loop: ir.Operation, rewriter: Rewriter) -> Cell:
        expect(
            [rewriter.size(loop.operands[n]) for n in (0, 2)] == [0, 1], "it does not count from 0"
        )
        *body, end = ops.block_ops(block := ops.body(loop))
        are_floats = all(types.dtype_of(t) == "float32" for t in loop.results.types)
        have_axes = all(map(types.shape_of, loop.results.types))
        expect(are_floats and have_axes, "it carries scalars or integers")
        sides = block.arguments[1:], loop.operands[3:], end.operands, loop.results
        carried = list(zip(*sides, strict=True))
        states = [each for each in carried if not _is_record(each[0], each[2], rewriter)]
        expect(states, "it has no state")
        cell = cls(loop, _rows_first(rewriter.shape(states[0][1]))[0], Group(rewriter, {}))
        for argument, *rest in states:
            expect(rewriter.shape(argument) == rewriter.shape(rest[0]), "a state changes its shape")
            cell.states[argument] = Carried(*rest)
            cell._provide(argument, rewriter.shape(argument))
        for op in body:
            cell._add(op)
        for argument, initial, update, result in carried:
            if argument not in cell.states and rewriter.users(result):
                write = update.owner.operation
                expect(rewriter.shape(initial)[1:2] == (cell.batch,), "a record has other rows")
                index = item_index(write, initial, rewriter)
                cell.records.append(Carried(initial, write.operands[0], result, index))
        for each in (*cell.states.values(), *cell.records):
            expect(each.next in cell.group.widths, "a state does not follow from its rows")
            cell.index(each.index, 0)
        return cell

    @property
    def steps(self) -> Size:
        return self.group.rewriter.size(self.loop.operands[1])

    def width(self, value: ir.Value) -> int:
        return int(self.group.widths[value])

    def index(self, index: ir.Value | int, step: Size) -> Size:
        if isinstance(index, int):
            return index
        return offset_at(index, self.loop, self.group.rewriter, step)

    def overwrites(self, record: Carried) -> bool:
        """Whether the steps write every item of a record, forwards or backwards."""
        length = self.group.rewriter.shape(record.initial)[0]
        step = symbolic.of_value(ops.body(self.loop).arguments[0], low=0)
        return length == self.steps and self.index(record.index, step) in (step, length - 1 - step)

    def _provide(self, value: ir.Value, shape: xp.Shape) -> None:
        shape = _rows_first(shape)
        width = sizes.product(shape[1:])
        expect(shape[:1] == (self.batch,) and isinstance(width, int), "a value has other rows")
        self.group.widths[value] = width

    def _add(self, op: ir.Operation) -> None:
        rewriter = self.group.rewriter
        if op.name.startswith(("arith.", "tensor.empty", "tensor.dim")):
            return
        if op.name == "tensor.insert_slice":
            is_record = ops.producer(op.operands[1]) is None and op.operands[1] not in self.states
            expect(is_record, "it joins arrays")
        elif op.name == "nn.contract":
            self._add_product(op)
        elif op.name == "tensor.extract_slice" and not ops.is_inside(op.operands[0], self.loop):
            self.items[op.result] = op.operands[0], item_index(op, op.operands[0], rewriter)
            self.index(self.items[op.result][1], 0)
            self._provide(op.result, rewriter.shape(op.operands[0])[1:])
        else:
            self._add_step(op)

    def _add_step(self, op: ir.Operation) -> None:
        self.group.admit(op)
        step = self.group.steps[op.result]
        expect(isinstance(self.group.widths[op.result], int), "a width is unknown")
        if isinstance(step, View):
            expect(isinstance(step.first_column, int), "a slice moves")
            return
        if not isinstance(step, Formula):
            raise Declined("it reduces")
        expect(all(isinstance(place.offset, int) for _, place in step.operands), "a slice moves")
        scalars = [value for each in ops.walk(op) for value in each.operands]
        sizes_used = [value for value in scalars if isinstance(value.type, ir.IndexType)]
        outer = [value for value in (*step.inputs, *sizes_used) if value not in self.group.widths]
        is_varying = any(ops.is_inside(value, self.loop) for value in outer)
        expect(not is_varying, "it uses the loop's index")

    def _add_product(self, op: ir.Operation) -> None:
        expect_float32(op)
        source, weights = op.operands[0], Codes.of(op.operands[1])
        left, right, output = split_subscripts(ops.attribute(op, "subscripts"))
        if source not in self.group.widths or weights is None:
            raise Declined("its weights are not constant")
        is_plain = len(left) == len(right) == 2 and output == left[0] + right.replace(left[1], "")
        expect(is_plain and len(output) == 2, "a product is not of matrices")
        matrix = weights if right[0] == left[1] else weights.transpose(1, 0)
        depth, columns = matrix.shape
        matrix = matrix.reshape(1, depth, columns)
        expect(self.group.widths[source] == depth, "a product mixes the rows")
        expect(can_pack(matrix), "its weights have too many scales")
        self.products[op.result] = Projection(source, matrix)
        self.group.widths[op.result] = columns


def _rows_first(shape: xp.Shape) -> xp.Shape:
    """A layer that returns only its last output keeps it in a list of length 1."""
    return _rows_first(shape[1:]) if len(shape) > 2 and shape[0] == 1 else shape


def _is_record(argument: ir.Value, update: ir.Value, rewriter: Rewriter) -> bool:
    write = ops.producer(update)
    users = [op for op in rewriter.users(argument) if op.name != "tensor.dim"]
    if write is None or write.name != "tensor.insert_slice":
        return False
    is_write = write.operands[1] == argument
    return is_write and users == [write] and len(rewriter.users(update)) == 1
