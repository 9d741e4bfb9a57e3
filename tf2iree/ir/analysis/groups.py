"""Ops that are computed together, row by row."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.ir.analysis.layouts import Strided
from tf2iree.ir.analysis.nests import Addressing, PlainNest, merged_runs
from tf2iree.ir.analysis.sizes import RESHAPES
from tf2iree.ir.matching import Declined, expect
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops, types

_SCALAR_TYPES = ("f32", "f16", "i1", "i8", "i32", "i64", "index")


@dataclass(frozen=True)
class View:
    """Some columns of another value, or all of them."""

    source: ir.Value
    first_column: Size = 0

    @property
    def inputs(self) -> list[ir.Value]:
        return [self.source]


@dataclass(frozen=True)
class Formula:
    """An element-wise op. Its operands are the group's values, or are read from memory."""

    body: ir.Block
    operands: list[tuple[ir.Value, Addressing]]

    @property
    def inputs(self) -> list[ir.Value]:
        return [value for value, _ in self.operands]


@dataclass(frozen=True)
class Reduction:
    """One number for each row."""

    source: ir.Value
    combiner: str
    neutral: float

    @property
    def inputs(self) -> list[ir.Value]:
        return [self.source]


Step = View | Formula | Reduction


@dataclass
class Group:
    """Values that have the same rows, each with a width of its own, and how they are computed."""

    rewriter: Rewriter
    widths: dict[ir.Value, Size]
    steps: dict[ir.Value, Step] = field(default_factory=dict)
    """In program order. The values that have none are the kernel's to provide."""

    @property
    def result(self) -> ir.Value:
        return next(reversed(self.widths))

    def admit(self, op: ir.Operation, width: Size | None = None) -> None:
        """Adds an op, or raises `Declined`. A formula that starts the group needs a width."""
        expect(len(op.results) == 1, "it has several results")
        expect(op.name == "linalg.generic" or op.operands[0] in self.widths, f"it has {op.name}")
        step: Step
        if op.name in RESHAPES:
            expect(types.shape_of(op.result.type) is not None, "it hides the rank")
            step, width = View(op.operands[0]), self.widths[op.operands[0]]
        elif op.name == "tensor.extract_slice":
            step, width = self._columns(op)
        elif (nest := PlainNest.of(op, self.rewriter)).is_parallel:
            step, width = self._formula(nest, width)
        else:
            step, width = self._reduction(nest), 1
        self.steps[op.results[0]], self.widths[op.results[0]] = step, width

    def needed_for(self, *results: ir.Value) -> Group:
        """Gives the group of only the steps that lead to these values."""
        needed = set(results)
        for value, step in reversed(self.steps.items()):
            if value in needed:
                needed.update(step.inputs)
        return Group(
            self.rewriter,
            {value: width for value, width in self.widths.items() if value in needed},
            {value: step for value, step in self.steps.items() if value in needed},
        )

    def _columns(self, op: ir.Operation) -> tuple[View, Size]:
        source = op.operands[0]
        *leading, width = self.rewriter.shape(source)
        *_, first = self.rewriter.mixed_sizes(op, "static_offsets", 1)
        *kept, count = self.rewriter.mixed_sizes(op, "static_sizes", 2)
        is_dense = set(ops.attribute(op, "static_strides")) == {1}
        has_all_rows = kept == leading
        expect(is_dense and has_all_rows and width == self.widths[source], "it slices the rows")
        return View(source, first), count

    def _formula(self, nest: PlainNest, width: Size | None) -> tuple[Formula, Size]:
        _check_body(nest)
        values = list(nest.op.operands)[:-1]
        own = [n for n, value in enumerate(values) if value in self.widths]
        expect(own or width is not None, "it uses none of the values")
        width = next((self.widths[values[n]] for n in own if self.widths[values[n]] != 1), width)
        if width is None:
            runs = merged_runs(nest.loops, nest.strides(own[0]))
            width = runs[0][0] if runs and runs[0][1] == 0 else 1
        reads = [self._read(nest, position, width) for position in range(len(values))]
        for n in own:
            fits = self.widths[values[n]] in (1, width)
            expect(fits and reads[n][1].is_row_by_row(self.widths[values[n]]), "it mixes the rows")
        return Formula(nest.body, reads), width

    def _read(self, nest: PlainNest, position: int, width: Size) -> tuple[ir.Value, Addressing]:
        value = nest.op.operands[position]
        view = None if value in self.widths else Strided.of(value, self.rewriter)
        if view is not None and view.base != value and view.base not in self.widths:
            with contextlib.suppress(Declined):
                strides = nest.strides(position, view.strides)
                return view.base, Addressing.of(nest.loops, strides, width, view.offset)
        return value, Addressing.of(nest.loops, nest.strides(position), width)

    def _reduction(self, nest: PlainNest) -> Reduction:
        source = nest.op.operands[0]
        expect(source in self.widths, "it only overwrites the value")
        expect(reduced_width(nest) == self.widths[source], "it reduces other axes")
        return Reduction(source, *nest.reduction())


def reduced_width(nest: PlainNest) -> Size:
    """The length of the rows that a nest reduces, if they are its last axes."""
    is_kept = [n in nest.kept for n in nest.moving]
    expect(is_kept == sorted(is_kept, reverse=True), "it does not reduce the last axes")
    return sizes.product(nest.loops[n] for n in nest.moving if n not in nest.kept)


def _check_body(nest: PlainNest) -> None:
    expect(not ops.is_used(nest.body.arguments[-1]), "it reads its own result")
    for op in ops.block_ops(nest.body):
        is_scalar = op.name.startswith(("arith.", "math.")) or op.name == "linalg.yield"
        expect(is_scalar and op.name not in ("arith.remf",), f"it has {op.name}")
        for value in (*op.operands, *op.results):
            expect(str(value.type) in _SCALAR_TYPES, f"it computes in {value.type}")
            source = ops.producer(value)
            is_inside = (value.owner if source is None else source.block) == nest.body
            is_constant = source is not None and source.name == "arith.constant"
            expect(is_inside or is_constant or str(value.type) == "index", "it uses a host value")
