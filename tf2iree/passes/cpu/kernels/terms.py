"""An `nn.contract` as a batch of matrix products, and its operands in memory."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect
from tf2iree.ir.analysis.layouts import Strided
from tf2iree.ir.analysis.nests import merged_runs, row_major
from tf2iree.mlir import ops
from tf2iree.passes.cpu.guesses import cautious
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.loops import dot
from tf2iree.passes.cpu.kernels.operands import RowAt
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

    def is_dense(self, letters: str) -> bool:
        """Whether the elements along a run of letters lie side by side."""
        return not letters or (self.stride(letters) == 1 and self.has_runs(letters))

    def start(self, kernel: Kernel, letters: str, indices: list[Size]) -> Pointer:
        strides = list(map(self.stride, letters))
        return kernel.input(self.array) + self.offset + dot(indices, strides)


@dataclass(frozen=True)
class Einsum:
    op: ir.Operation
    rewriter: Rewriter
    terms: tuple[str, ...]
    extents: dict[str, Size]
    roles: Roles

    @classmethod
    def of(
        cls, op: ir.Operation, rewriter: Rewriter, names: Mapping[str, str] | None = None
    ) -> Einsum:
        """Reads the op. `names` has other letters for its own."""
        expect_float32(op)
        subscripts = ops.attribute(op, "subscripts")
        terms = split_subscripts(subscripts.translate(str.maketrans(dict(names or {}))))
        shapes = [
            zip(t, rewriter.shape(v), strict=True) for t, v in zip(terms, op.operands, strict=True)
        ]
        extents = {letter: size for shape in shapes for letter, size in shape}
        is_fixed = Codes.of(op.operands[1]) is not None
        return cls(op, rewriter, terms, extents, Roles.of(terms, extents, is_fixed))

    @property
    def rows(self) -> Size:
        return sizes.product(self.extents[c] for c in self.roles.rows)

    @property
    def depth(self) -> Size:
        return sizes.product(self.extents[c] for c in self.roles.depth)

    @property
    def columns(self) -> Size:
        return sizes.product(self.extents[c] for c in self.roles.columns)

    def operand(self, side: int) -> tuple[ir.Value, str]:
        """The left operand or the right one, with its letters."""
        position = self.roles.operands[side]
        return self.op.operands[position], self.terms[position]

    def row_at(self, letters: str, indices: list[Size]) -> RowAt:
        """Numbers the rows of one matrix among all the rows of the result."""
        outer = [c for c in self.terms[2] if c not in self.roles.columns]
        strides = dict(zip(outer, row_major([self.extents[c] for c in outer]), strict=True))
        first = dot(indices, [strides[c] for c in letters])
        return lambda row: first + row * strides.get(self.roles.rows[-1:], 0)

    def left(self) -> Term:
        """The left operand, copied unless one stride steps through its rows, and one its depth."""
        term, roles = self.in_place(0), self.roles
        is_usable = term.has_runs(roles.rows, roles.depth)
        return term if is_usable else self.arranged(0, roles.rows + roles.depth)

    def right(self) -> Term:
        """The right operand, copied unless its columns lie side by side."""
        term, roles = self.in_place(1), self.roles
        is_usable = term.is_dense(roles.columns) and term.has_runs(roles.depth)
        return term if is_usable else self.arranged(1, roles.depth + roles.columns)

    def in_place(self, side: int) -> Term:
        value, letters = self.operand(side)
        view = Strided.of(value, self.rewriter)
        strides = dict(zip(letters, view.strides, strict=True))
        return Term(self.rewriter.array(view.base), strides, self.extents, view.offset)

    def arranged(self, side: int, last: str) -> Term:
        """A dense copy that ends in these letters."""
        value, letters = self.operand(side)
        order = "".join(c for c in letters if c not in last) + last
        copy = xp.transpose(self.rewriter.array(value), list(map(letters.index, order)))
        return Term.dense(copy, order, self.extents)
