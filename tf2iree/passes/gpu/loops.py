"""The loops of a nest as a kernel sees them: points that are independent, and the steps of each."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from iree.compiler import ir

from tf2iree.arrays import Array, Buffer, Size, sizes
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.values import index_array, scalar_value
from tf2iree.ir.analysis.nests import Nest
from tf2iree.passes.gpu.elements import Elements
from tf2iree.passes.gpu.tensors import Tensors, scalar_of, unravel

Position: TypeAlias = dict[int, ir.Value]
"""The indices of some loops, by their numbers. The others are at 0."""


class Axis:
    """Some loops that are counted through as one."""

    def __init__(self, extents: Mapping[int, Size]) -> None:
        self.extents = extents
        self.size = sizes.product(extents.values())

    def at(self, number: Array) -> Position:
        return dict(zip(self.extents, unravel(number, tuple(self.extents.values())), strict=True))


class Loops:
    """A nest, with the element-wise ops that its kernel computes ahead of it and after it."""

    def __init__(self, nest: Nest, tensors: Tensors, elements: Elements) -> None:
        self.nest, self._elements = nest, elements
        self.dtypes = [tensors.array(result).dtype for result in nest.op.results]
        """Those of the nest's own results."""
        self.results = [tensors.array(result) for result in elements.root.results]
        """Those of the kernel."""
        self._outputs = range(len(nest.inputs), len(nest.op.operands))
        extents = nest.lengths(tensors.rewriter)
        self.points = Axis({n: extents[n] for n in range(nest.depth) if n not in nest.reductions})
        self.steps = Axis({n: extents[n] for n in nest.reductions})

    def moving(self, operand: int) -> set[int]:
        """The loops that move through an operand."""
        return {loop for index in self.nest.maps[operand] for loop in _loops_in(index)}

    def steps_along_rows(self, operand: int) -> bool:
        """Whether the reduction reads neighbouring elements of an operand."""
        extents = {**self.points.extents, **self.steps.extents}
        axes = ({n for n in _loops_in(each) if extents[n] != 1} for each in self.nest.maps[operand])
        last = [set[int](), *filter(None, axes)][-1]
        return not last.isdisjoint(self.steps.extents)

    def read(self, operand: int, position: Position) -> Array:
        return scalar_of(self._elements.operand(self.nest, operand, self._in_order(position)))

    def starts(self, position: Position) -> list[Array]:
        """What the results hold before the first step."""
        return [self.read(operand, position) for operand in self._outputs]

    def step(self, position: Position, so_far: Sequence[Array]) -> list[Array]:
        values, loops = [scalar_value(each) for each in so_far], self._in_order(position)
        return list(map(scalar_of, self._elements.run_body(self.nest, loops, values)))

    def store(self, buffers: Sequence[Buffer], position: Position, values: Sequence[Array]) -> None:
        """Takes the nest's results at a point through the ops after it, and stores them."""
        for buffer, operand, value in zip(buffers, self._outputs, values, strict=True):
            axes = self.nest.loops_of(operand)
            indices = [index_value(0) if n is None else position[n] for n in axes]
            final = self._elements.finish(indices, scalar_value(value))
            buffer[tuple(map(index_array, indices))] = scalar_of(final)

    def _in_order(self, position: Position) -> list[ir.Value]:
        return [position[n] if n in position else index_value(0) for n in range(self.nest.depth)]


def _loops_in(index: ir.AffineExpr) -> set[int]:
    return set(map(int, re.findall(r"\bd(\d+)", str(index))))
