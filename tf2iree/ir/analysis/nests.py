"""A `linalg.generic` as loops and strides."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays import Shape, Size, sizes, symbolic
from tf2iree.ir.matching import Declined, expect, expect_producer
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops


def reduction_loops(op: ir.Operation) -> list[int]:
    """The loops of a `linalg.generic` along which it reduces."""
    kinds = map(str, op.attributes["iterator_types"])
    return [number for number, kind in enumerate(kinds) if "reduction" in kind]


@dataclass(frozen=True)
class Nest:
    """Any `linalg.generic`: its operands, and how its loops index them."""

    op: ir.Operation
    inputs: list[ir.Value]
    outputs: list[ir.Value]
    maps: list[list[ir.AffineExpr]]
    """For each input and then each output, the index along each of its axes."""
    depth: int
    """The number of loops."""

    @classmethod
    def of(cls, op: ir.Operation) -> Nest:
        operands, count = list(op.operands), ops.attribute(op, "operandSegmentSizes")[0]
        maps = [list(each.value.results) for each in op.attributes["indexing_maps"]]
        depth = len(op.attributes["iterator_types"])
        return cls(op, operands[:count], operands[count:], maps, depth)

    @functools.cached_property
    def reductions(self) -> list[int]:
        return reduction_loops(self.op)

    @property
    def body(self) -> ir.Block:
        return ops.body(self.op)

    @property
    def is_copy(self) -> bool:
        """Whether it only moves elements, as a transpose or a broadcast does."""
        return not self.reductions and len(self.body.operations) == 1

    def loops_of(self, operand: int) -> list[int | None]:
        """The loop that runs over each axis of an operand; `None` for any other expression."""
        return [
            index.position if isinstance(index, ir.AffineDimExpr) else None
            for index in self.maps[operand]
        ]

    def visits_once(self, operand: int) -> bool:
        loops = self.loops_of(operand)
        return len(loops) == self.depth and set(loops) == set(range(self.depth))

    def lengths(self, rewriter: Rewriter) -> Shape:
        """The length of each loop. A known one prevails, and then that of an output."""
        found: dict[int | None, Size] = {}
        for position in reversed(range(len(self.maps))):
            shape = rewriter.shape(self.op.operands[position])
            for loop, size in zip(self.loops_of(position), shape, strict=True):
                if loop not in found or isinstance(size, int):
                    found[loop] = size
        return tuple(found[loop] for loop in range(self.depth))


@dataclass(frozen=True)
class PlainNest:
    """A nest with one result, whose loops each step through an operand by a stride."""

    op: ir.Operation
    loops: Shape
    inputs: dict[int, tuple[int, ...]]
    """For each input's position, the loop over each of its axes."""
    kept: tuple[int, ...]
    """The loop over each axis of the result. The others are reduced."""

    @classmethod
    def of(cls, op: ir.Operation | None, rewriter: Rewriter) -> PlainNest:
        if op is None or op.name != "linalg.generic":
            raise Declined("it is not a loop nest")
        expect(len(op.results) == 1, "it has several results")
        nest, axes = Nest.of(op), []
        for position, operand in enumerate(op.operands):
            loops = tuple(loop for loop in nest.loops_of(position) if loop is not None)
            expect(len(loops) == len(nest.maps[position]), "its indices are not plain")
            expect(isinstance(operand.type, ir.RankedTensorType), "it has a scalar operand")
            expect(len(set(loops)) == len(loops), "it reads a diagonal")
            axes.append(loops)
        expect(list(axes[-1]) == sorted(axes[-1]), "it writes transposed")
        return cls(op, nest.lengths(rewriter), dict(enumerate(axes[:-1])), axes[-1])

    @property
    def is_parallel(self) -> bool:
        return len(self.kept) == len(self.loops)

    @property
    def moving(self) -> list[int]:
        """The loops that may take more than one step."""
        return [n for n, length in enumerate(self.loops) if length != 1]

    @property
    def body(self) -> ir.Block:
        return ops.body(self.op)

    def strides(self, position: int, own: Shape | None = None) -> Shape:
        """How far each loop moves through an input, which is dense or has `own` strides."""
        axes = self.inputs[position]
        steps = dict(zip(axes, own or row_major([self.loops[n] for n in axes]), strict=True))
        return tuple(steps.get(n, 0) for n in range(len(self.loops)))

    def permutation(self) -> tuple[int, ...]:
        """If it only transposes, the result's axis for each axis of its input."""
        is_copy = list(ops.terminator(self.body).operands) == [self.body.arguments[0]]
        is_whole = len(self.inputs) == 1 and len(self.inputs[0]) == len(self.loops)
        expect(is_copy and is_whole and self.is_parallel, "it is not a transpose")
        return self.inputs[0]

    def reduction(self) -> tuple[str, float]:
        """If it only reduces its input, the combining op and the initial value."""
        *steps, end = ops.block_ops(self.body)
        is_plain = len(self.inputs) == len(steps) == 1 and end.operands[0] == steps[0].results[0]
        is_plain = is_plain and {*steps[0].operands} == {*self.body.arguments}
        expect(is_plain, "it does more than reduce")
        expect(self.inputs[0] == tuple(range(len(self.loops))), "it reads transposed")
        expect(steps[0].name in _COMBINERS, f"it reduces with {steps[0].name}")
        fill = expect_producer(self.op.operands[-1], "linalg.fill", otherwise="it adds to a result")
        initial = scalar_constant(fill.operands[0])
        expect(initial == _COMBINERS[steps[0].name], "it does not start from the neutral value")
        return steps[0].name, _COMBINERS[steps[0].name]


_COMBINERS = {"arith.addf": 0.0, "arith.maximumf": -float("inf"), "arith.minimumf": float("inf")}


@dataclass(frozen=True)
class Addressing:
    """Where an input's element lies, if a nest's elements are numbered by row and column."""

    row_axes: tuple[tuple[Size, Size], ...]
    """The axes that a row number is delinearised into, innermost first: length and stride."""
    step: Size
    """1 if the columns lie side by side, and 0 if they share one element."""
    offset: Size = 0

    @classmethod
    def of(cls, loops: Shape, strides: Shape, width: Size, offset: Size = 0) -> Addressing:
        expect(width != 0, "its rows are empty")
        runs = merged_runs(loops, strides)
        if width == 1:
            return cls(tuple(runs), 0, offset)
        is_adjacent = runs and symbolic.bounds(runs[0][1]) in ((0, 0), (0, 1), (1, 1))
        expect(is_adjacent, "an operand is read with a stride")
        (length, step), *rest = runs
        expect(length % width == 0, "an operand repeats within a row")
        first = [(length // width, step * width)] if length != width else []
        return cls((*first, *rest), step, offset)

    def is_row_by_row(self, width: Size) -> bool:
        """Whether row `n` of the nest reads row `n` of an input that is `width` wide."""
        is_in_order = [stride for _, stride in self.row_axes] in ([], [width])
        return is_in_order and self.step == (width != 1)

    def row_start(self, row: Size) -> Size:
        offset = self.offset
        for position, (length, stride) in enumerate(self.row_axes, 1):
            offset += (row if position == len(self.row_axes) else row % length) * stride
            row //= length
        return offset


def merged_runs(loops: Sequence[Size], strides: Sequence[Size]) -> list[tuple[Size, Size]]:
    """The length and stride of each run of loops that act as one, innermost first."""
    runs: list[tuple[Size, Size]] = []
    for length, stride in zip(reversed(loops), reversed(strides), strict=True):
        if length == 1:
            continue
        if runs and stride == runs[-1][0] * runs[-1][1]:
            runs[-1] = (runs[-1][0] * length, runs[-1][1])
        else:
            runs.append((length, stride))
    return runs


def row_major(shape: Sequence[Size]) -> Shape:
    return tuple(sizes.product(shape[axis + 1 :]) for axis in range(len(shape)))


def scalar_constant(value: ir.Value) -> float | None:
    op = ops.producer(value)
    return ops.attribute(op, "value") if op is not None and op.name == "arith.constant" else None
