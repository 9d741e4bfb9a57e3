"""Computes a fused group's values, one vector at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from iree.compiler import ir

from tf2iree.arrays import Array, Size, scopes
from tf2iree.ir.analysis.groups import Formula, Group, View
from tf2iree.ir.analysis.nests import Addressing, scalar_constant
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels import functions
from tf2iree.passes.cpu.kernels.activations import Activations
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.loops import vectors_of
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector

Source: TypeAlias = Callable[[Size, Size, Lanes], Vector]
"""Gives a value's vector at a row and a first column."""
Sources: TypeAlias = Mapping[ir.Value, Source]

_FUNCTIONS = {"math.exp": functions.exp, "math.erf": functions.erf}
_BOUNDS = {"arith.maximumf": Vector.at_least, "arith.minimumf": Vector.at_most}


class Evaluator:
    """A value of width 1 has its number in every lane."""

    def __init__(self, kernel: Kernel, group: Group) -> None:
        self._kernel, self._group = kernel, group
        self._arrays: dict[ir.Value, Array] = {}

    def evaluate(
        self, value: ir.Value, row: Size, column: Size, lanes: Lanes, given: Sources
    ) -> Vector:
        return self.at(row, lanes, given)(value, column)

    def at(self, row: Size, lanes: Lanes, given: Sources) -> Callable[[ir.Value, Size], Vector]:
        """Evaluates a value at a column. Its calls share what they have computed."""

        @functools.cache
        def visit(value: ir.Value, column: Size, lanes: Lanes) -> Vector:
            if value in given:
                return given[value](row, column, lanes)
            step, widths = self._group.steps[value], self._group.widths
            if isinstance(step, View) and widths[value] == 1 != widths[step.source]:
                alone = visit(step.source, step.first_column, Lanes(lanes.total, 1))
                return alone.shuffled(alone, [0] * lanes.total)
            if isinstance(step, View):
                return visit(step.source, column + step.first_column, lanes)
            assert isinstance(step, Formula)
            operands = [
                visit(operand, column * place.step, lanes)
                if operand in widths
                else self._read(operand, place, row, column, lanes)
                for operand, place in step.operands
            ]
            return self._apply(step.body, operands)

        return lambda value, column: visit(value, column, lanes)

    def streams(self, row: Size) -> list[Pointer]:
        """Where a row starts in each operand that is as large as the result."""
        formulas = [step for step in self._group.steps.values() if isinstance(step, Formula)]
        return [
            self._kernel.input(self._array(value)) + place.row_start(row)
            for formula in formulas
            for value, place in formula.operands
            if value not in self._group.widths and place.step == 1 and place.row_axes
            if all(stride != 0 for _, stride in place.row_axes)
        ]

    def _array(self, value: ir.Value) -> Array:
        if value not in self._arrays:
            codes = self._codes(value)
            self._arrays[value] = codes.codes if codes else self._group.rewriter.array(value)
        return self._arrays[value]

    def _codes(self, value: ir.Value) -> Activations | None:
        """Those of a value that a kernel has rounded to one fixed range of integers."""
        found = Activations.of(value, self._group.rewriter, self._kernel.isa)
        return found if found and found.has_fixed_levels else None

    def _read(
        self, value: ir.Value, place: Addressing, row: Size, column: Size, lanes: Lanes
    ) -> Vector:
        x, codes = self._array(value), self._codes(value)
        pointer = self._kernel.input(x) + place.row_start(row) + column * place.step
        load = functools.partial(read, pointer, lanes, is_bool=x.kind == "b", step=place.step)
        vector = scopes.current().once((pointer, place.step, lanes), load)
        return codes.decoded(self._kernel, vector) if codes else vector

    def _apply(self, body: ir.Block, operands: list[Vector]) -> Vector:
        """Repeats the body's scalar ops on vectors."""
        lanes, vectors = self._kernel.lanes, dict(zip(body.arguments, operands, strict=False))

        def vector(scalar: ir.Value) -> Vector:
            if scalar in vectors:
                return vectors[scalar]
            source = ops.producer(scalar)
            if source is not None and source.name == "arith.constant":
                return lanes.constant(source.attributes["value"])
            return lanes.broadcast(self._kernel.capture(scalar))

        *steps, end = ops.block_ops(body)
        for op in steps:
            if op.name != "arith.constant":
                results = widen(op, [vector(operand) for operand in op.operands])
                vectors.update(zip(op.results, results, strict=True))
        return vector(end.operands[0])


def widen(op: ir.Operation, inputs: Sequence[Vector]) -> list[Vector]:
    """Repeats a scalar op on vectors."""
    if op.name in _FUNCTIONS:
        return [_FUNCTIONS[op.name](*inputs)]
    if op.name in _BOUNDS and _is_number(op.operands[1]):
        return [_BOUNDS[op.name](*inputs)]
    attributes = {name: op.attributes[name] for name in op.attributes}
    types = [inputs[0].lanes.type(result.type) for result in op.results]
    copy = ops.create(op.name, [each.value for each in inputs], types, **attributes)
    return list(map(Vector, copy.results))


def read(place: Pointer, lanes: Lanes, *, is_bool: bool = False, step: Size = 1) -> Vector:
    """A vector; or one element in all lanes, where `step` is 0."""
    if isinstance(step, int):
        vector = place.load(lanes) if step else place.broadcast(lanes)
    else:
        vector = place.load(Lanes(lanes.total, lanes.used * step), place.broadcast(lanes))
    if not is_bool:
        return vector
    bits = lanes.type(ir.IntegerType.get_signless(1))
    return Vector(ops.create("arith.trunci", [vector.value], [bits]).result)


def loader(first: Pointer, width: Size, *, first_row: Size = 0, is_bool: bool = False) -> Source:
    """Reads a value whose rows lie one after the other."""
    return lambda row, column, lanes: read(
        first + (row - first_row) * width + column, lanes, is_bool=is_bool, step=int(width != 1)
    )


def compute_row(
    kernel: Kernel,
    evaluator: Evaluator,
    value: ir.Value,
    width: Size,
    row: Size,
    given: Sources,
    target: Pointer,
) -> None:
    for column, lanes in vectors_of(width, kernel.isa.lanes):
        (target + column).store(evaluator.evaluate(value, row, column, lanes, given), lanes)


def is_long(group: Group) -> bool:
    """Whether its code should be in a loop, and not repeated for each register."""
    bodies = [step.body for step in group.steps.values() if isinstance(step, Formula)]
    names = [op.name for body in bodies for op in ops.block_ops(body)[:-1]]
    return (
        any(name.startswith("math.") for name in names)
        or len(names) - names.count("arith.constant") > 6
    )


def _is_number(value: ir.Value) -> bool:
    number = scalar_constant(value)
    return number is not None and number == number
