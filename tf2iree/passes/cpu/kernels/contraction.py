"""The kernel for `nn.contract`: dense layers, and the products of attention."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, replace

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.layouts import Strided
from tf2iree.ir.analysis.nests import merged_runs, row_major
from tf2iree.mlir import ops
from tf2iree.passes.cpu.guesses import cautious
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import dot
from tf2iree.passes.cpu.kernels.operands import Matrix, Weights
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.tables import look_up_in_panels
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Pointer


@dataclass(frozen=True)
class Roles:
    """A contraction as a batch of matrix products: the role of each axis, by its letter.

    In `bqhd,bkhd->bhqk`, the batch is `bh`, the rows `q`, the depth `d` and the columns `k`.
    """

    operands: tuple[int, int]
    """The positions of the left operand and the right one."""
    batch: str
    rows: str
    depth: str
    columns: str

    @classmethod
    def of(cls, terms: tuple[str, ...], extents: dict[str, Size], is_fixed: bool) -> Roles:
        """Assigns the roles. `is_fixed` says that the second operand is constant."""
        # An axis of size 1 has no role.
        left, right, output = ("".join(c for c in term if extents[c] != 1) for term in terms)
        operands = (0, 1)
        if output and output[-1] in left:
            expect(output[-1] not in right, "its last axis is a batch axis")
            is_fixed_vector = is_fixed and set(right).isdisjoint(output)
            if not is_fixed_vector:  # The columns come from the right operand.
                left, right, operands = right, left, (1, 0)
        only_left, only_right = set(left) - set(right), set(right) - set(left)
        count = len(list(itertools.takewhile(only_right.__contains__, reversed(output))))
        outer, columns = output[: len(output) - count], output[len(output) - count :]
        rows = _longest_run(outer, left, only_left, extents)
        batch = "".join(letter for letter in outer if letter not in rows)
        depth = "".join(letter for letter in left if letter not in output)
        return cls(operands, batch, rows, depth, columns)


def _longest_run(output: str, operand: str, allowed: set[str], extents: dict[str, Size]) -> str:
    """The allowed axes with the most elements that lie side by side in both terms."""
    runs = (output[start:stop] for stop in range(len(output), 0, -1) for start in range(stop))
    shared = (run for run in runs if run in operand and allowed.issuperset(run))
    return max(shared, key=lambda run: math.prod(cautious(extents[c]) for c in run), default="")


@dataclass(frozen=True)
class Term:
    """An operand in memory: a stride for each of its letters."""

    array: Array
    strides: dict[str, Size]
    extents: dict[str, Size]
    offset: Size = 0

    @classmethod
    def dense(cls, x: Array, letters: str, extents: dict[str, Size]) -> Term:
        steps = row_major([extents[letter] for letter in letters])
        return cls(x, dict(zip(letters, steps, strict=True)), extents)

    def stride(self, letters: str) -> Size:
        """Gives the stride of a run of letters; 0 if the term lacks them."""
        return self.strides.get(letters[-1:], 0)

    def has_runs(self, *runs: str) -> bool:
        """Whether one stride steps through each of these runs of letters."""
        axes = (([self.extents[c] for c in run], [self.strides[c] for c in run]) for run in runs)
        return all(len(merged_runs(*each)) < 2 for each in axes)

    def start(self, kernel: Kernel, letters: str, indices: list[Size]) -> Pointer:
        strides = list(map(self.stride, letters))
        return kernel.input(self.array) + self.offset + dot(indices, strides)


@pattern("nn.contract")
def select_contraction(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    expect_float32(op)
    terms = split_subscripts(ops.attribute(op, "subscripts"))
    shapes = [
        zip(t, rewriter.shape(v), strict=True) for t, v in zip(terms, op.operands, strict=True)
    ]
    extents = {letter: size for shape in shapes for letter, size in shape}
    roles = Roles.of(terms, extents, rewriter.array(op.operands[1]).is_constant)
    rows, depth, columns = (
        sizes.product(extents[c] for c in run) for run in (roles.rows, roles.depth, roles.columns)
    )
    first, second = ((op.operands[n], terms[n], extents, rewriter) for n in roles.operands)
    with fused(rewriter, op, columns, f"matmul_{depth}x{columns}", isa) as kernel:
        left, right = _in_place(*first), _in_place(*second)
        if not left.has_runs(roles.rows, roles.depth):
            left = _arranged(*first, roles.rows + roles.depth)
        is_packed = right.array.is_constant
        is_dense = not roles.columns or right.stride(roles.columns) == 1
        if is_packed or not is_dense or not right.has_runs(roles.depth, roles.columns):
            right = _arranged(*second, roles.depth + roles.columns)
        row_step, weight_step = left.stride(roles.rows), right.stride(roles.depth)
        tile = Tile.choose(isa, rows, columns, has_even_rows=isinstance(row_step, int))
        if is_packed:
            right = _packed(right, tile, int(depth), int(columns))
            if tuple(second[1]) == (roles.columns, roles.depth):
                look_up_in_panels(second[0], xp.to_value(right.array), rewriter)
        product = Product.plan(isa, tile, rows, depth, columns)
        result = Term.dense(rewriter.array(op.result), terms[2], extents)
        with kernel.workgroups(*(extents[c] for c in roles.batch), *product.grid) as place:
            *batch, block, run = place
            first_row = dot(batch, [result.stride(c) // columns for c in roles.batch])
            row_stride = result.stride(roles.rows) // columns
            starts = [term.start(kernel, roles.batch, batch) for term in (left, right)]
            product.emit(
                kernel,
                Matrix(starts[0], row_step, depth, left.stride(roles.depth)),
                Weights(starts[1], None if is_packed else weight_step),
                kernel.epilogue().sink.moved(row_at=lambda row: first_row + row * row_stride),
                block,
                run,
            )


def _in_place(value: ir.Value, letters: str, extents: dict[str, Size], rewriter: Rewriter) -> Term:
    view = Strided.of(value, rewriter)
    strides = dict(zip(letters, view.strides, strict=True))
    return Term(rewriter.array(view.base), strides, extents, view.offset)


def _arranged(
    value: ir.Value, letters: str, extents: dict[str, Size], rewriter: Rewriter, last: str
) -> Term:
    """A dense copy that ends in these letters."""
    order = "".join(c for c in letters if c not in last) + last
    return Term.dense(
        xp.transpose(rewriter.array(value), list(map(letters.index, order))), order, extents
    )


def _packed(term: Term, tile: Tile, depth: int, columns: int) -> Term:
    panels = tile.pack(term.array.as_numpy().reshape(-1, depth, columns))
    size = sizes.product(panels.shape[1:])
    strides = {c: stride // (depth * columns) * size for c, stride in term.strides.items()}
    return replace(term, array=panels, strides=strides)
