"""The kernel for `nn.contract`: dense layers, and the products of attention."""

from __future__ import annotations

import math
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.kernels.formulas import Epilogue
from tf2iree.kernels.isa import Isa
from tf2iree.kernels.loops import dot
from tf2iree.kernels.products import Matrix, Product, Weights
from tf2iree.kernels.rewriting import fused
from tf2iree.kernels.tiles import Tile
from tf2iree.mlir import ops
from tf2iree.nn.contraction import split_subscripts
from tf2iree.patterns.graph import Graph, expect
from tf2iree.patterns.nests import row_major


@dataclass(frozen=True)
class Term:
    """An operand or the result, with a letter for each axis."""

    array: Array
    letters: str

    def stride(self, letters: str) -> Size:
        """Of a run of letters; 0 if the term lacks them."""
        strides = dict(zip(self.letters, row_major(self.array.shape), strict=True))
        return strides.get(letters[-1:], 0)

    def arranged(self, letters: str) -> Term:
        if letters == self.letters:
            return self
        return Term(xp.transpose(self.array, [self.letters.index(c) for c in letters]), letters)


@dataclass(frozen=True)
class Roles:
    """A contraction as a batch of matrix products. Its columns are the result's last axes."""

    left: Term
    right: Term
    result: Term
    batch: str
    rows: str
    depth: str
    columns: str

    @classmethod
    def of(cls, op: ir.Operation, graph: Graph) -> Roles:
        """Axes of size 1 have no role."""
        subscripts = split_subscripts(ops.attribute(op, "subscripts"))
        terms = [Term(graph.array(v), s) for v, s in zip(op.operands, subscripts, strict=True)]
        ones = {c for t in terms for c, n in zip(t.letters, t.array.shape, strict=True) if n == 1}
        a, b, output = ("".join(c for c in term.letters if c not in ones) for term in terms)
        last = output[-1:]
        expect(not (last and last in a and last in b), "its last axis is a batch axis")
        if last and last in a and not (terms[1].array.is_constant and not set(b) & set(output)):
            a, b, terms = b, a, [terms[1], terms[0], terms[2]]
        columns = _run_at_end(output, set(b) - set(a))
        rest = output.removesuffix(columns)
        own = set(a) - set(b)
        runs = [rest[i:j] for j in range(len(rest), 0, -1) for i in range(j) if own >= {*rest[i:j]}]
        extents = dict(zip(terms[2].letters, terms[2].array.shape, strict=True))
        rows = max(
            (run for run in runs if run in a),
            key=lambda run: math.prod(_guess(extents[letter]) for letter in run),
            default="",
        )
        depth = "".join(c for c in a if c not in output)
        batch = "".join(c for c in rest if c not in rows)
        return cls(terms[0], terms[1], terms[2], batch, rows, depth, columns)

    def size(self, letters: str) -> Size:
        pairs = (
            zip(t.letters, t.array.shape, strict=True) for t in (self.left, self.right, self.result)
        )
        known = {letter: size for pair in pairs for letter, size in pair}
        return sizes.product(known[letter] for letter in letters)

    def squeezed(self, term: Term) -> Term:
        letters = "".join(c for c in term.letters if self.size(c) != 1)
        kept = [n for c, n in zip(term.letters, term.array.shape, strict=True) if c in letters]
        return Term(xp.reshaping.assume_reshape(term.array, kept), letters)


def select_contraction(op: ir.Operation, graph: Graph, isa: Isa) -> None:
    roles = Roles.of(op, graph)
    rows, depth, columns = map(roles.size, (roles.rows, roles.depth, roles.columns))
    with fused(graph, op, columns, f"matmul_{depth}x{columns}", isa) as (kernel, group):
        left, right = roles.squeezed(roles.left), roles.squeezed(roles.right)
        if roles.depth not in left.letters:
            left = left.arranged(_others(left, roles.rows + roles.depth) + roles.rows + roles.depth)
        tile = Tile.choose(
            isa, rows, columns, has_even_rows=isinstance(left.stride(roles.rows), int)
        )
        is_packed = right.array.is_constant
        if (
            is_packed
            or roles.depth not in right.letters
            or not right.letters.endswith(roles.columns)
        ):
            right = right.arranged(
                _others(right, roles.depth + roles.columns) + roles.depth + roles.columns
            )
        weights, batch_strides = right.array, [right.stride(letter) for letter in roles.batch]
        if is_packed:
            weights = tile.pack(weights.as_numpy().reshape(-1, int(depth), int(columns)))
            padded = sizes.product(weights.shape[1:])
            batch_strides = [stride // (depth * columns) * padded for stride in batch_strides]
        product = Product.plan(isa, tile, rows, depth, columns)
        with kernel.workgroups(*map(roles.size, roles.batch), *product.grid) as (
            *batch,
            block,
            run,
        ):
            first_row = dot(batch, [roles.result.stride(c) // columns for c in roles.batch])
            row_stride = roles.result.stride(roles.rows) // columns
            sink = Epilogue(kernel, group).sink.moved(lambda row: first_row + row * row_stride)
            first = kernel.input(left.array) + dot(batch, [left.stride(c) for c in roles.batch])
            matrix = Matrix(first, left.stride(roles.rows), depth, left.stride(roles.depth))
            start = kernel.input(weights) + dot(batch, batch_strides)
            stride = None if is_packed else right.stride(roles.depth)
            product.emit(kernel, matrix, Weights(start, stride), sink, block, run)


def _guess(size: Size) -> int:
    """An unknown size may be a batch of one, and is then no use as the rows of a tile."""
    return size if isinstance(size, int) else 4


def _run_at_end(letters: str, among: set[str]) -> str:
    return letters[len(letters.rstrip("".join(among))) :]


def _others(term: Term, letters: str) -> str:
    return "".join(c for c in term.letters if c not in letters)
