"""The kernel for `nn.contract`: dense layers, and the products of attention."""

from __future__ import annotations

import math
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.dialects.nn.codes import Codes
from tf2iree.ir import Rewriter, pattern
from tf2iree.ir.analysis.nests import row_major
from tf2iree.passes.cpu.kernels.activations import Activations
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import dot
from tf2iree.passes.cpu.kernels.operands import Matrix
from tf2iree.passes.cpu.kernels.packing import Packer, can_dot, can_pack
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.terms import Einsum, Term
from tf2iree.passes.cpu.kernels.weights import RowMajor, Weights


@pattern("nn.contract")
def select_contraction(op: ir.Operation, rewriter: Rewriter, isa: Isa, packer: Packer) -> None:
    einsum = Einsum.of(op, rewriter)
    roles, rows, columns = einsum.roles, einsum.rows, einsum.columns
    constant = _Constant.of(einsum)
    activations = _activations(einsum, constant.codes, isa) if constant else None
    instruction = activations.dot if activations else None
    name = f"matmul_{einsum.depth}x{columns}{'_' + instruction.codes if instruction else ''}"
    with fused(rewriter, op, columns, name, isa) as kernel:
        left = _words(einsum, activations) if activations else einsum.left()
        row_step, depth = (
            left.stride(roles.rows),
            einsum.depth // (instruction.group if instruction else 1),
        )
        tile = packer.tile_for(
            constant.codes if constant else None,
            rows,
            columns,
            instruction,
            has_even_rows=isinstance(row_step, int),
        )
        right = (
            packer.pack(constant.codes, tile, instruction, run=int(depth))
            if constant
            else einsum.right()
        )
        product = Product.plan(isa, tile, rows, depth, columns)
        with kernel.workgroups(*(einsum.extents[c] for c in roles.batch), *product.grid) as place:
            *batch, block, run = place
            weights: Weights
            if isinstance(right, Term):
                weights = RowMajor(
                    right.start(kernel, roles.batch, batch), right.stride(roles.depth)
                )
            else:
                assert constant is not None
                matrix = dot(batch, [constant.strides.get(c, 0) for c in roles.batch])
                first = dot(batch, [left.stride(c) for c in roles.batch])
                weights = right.bind(
                    kernel, matrix, activations, lambda row: (first + row * row_step) // depth
                )
            start = left.start(kernel, roles.batch, batch)
            sink = kernel.epilogue().sink.moved(row_at=einsum.row_at(roles.batch, batch))
            product.emit(
                kernel,
                Matrix(start, row_step, depth, left.stride(roles.depth)),
                weights,
                sink,
                block,
                run,
            )


@dataclass(frozen=True)
class _Constant:
    """A right operand that is known, as `[matrices, depth, columns]`."""

    codes: Codes
    strides: dict[str, Size]
    """From matrix to matrix."""

    @classmethod
    def of(cls, einsum: Einsum) -> _Constant | None:
        (value, letters), roles = einsum.operand(1), einsum.roles
        if (codes := Codes.of(value)) is None:
            return None
        extents = dict(zip(letters, codes.shape, strict=True))
        outer = "".join(c for c in letters if c not in roles.depth + roles.columns)
        runs = outer, roles.depth, roles.columns
        codes = codes.transpose(*map(letters.index, "".join(runs)))
        codes = codes.reshape(*(math.prod(extents[c] for c in run) for run in runs))
        strides = dict(zip(outer, row_major([extents[c] for c in outer]), strict=True))
        return cls(codes, strides) if can_pack(codes) else None


def _activations(einsum: Einsum, codes: Codes, isa: Isa) -> Activations | None:
    """The left operand as codes, if they can be multiplied with those of the weights."""
    (value, letters), depth = einsum.operand(0), einsum.roles.depth
    found = Activations.of(value, einsum.rewriter, isa)
    if found is None or not can_dot(codes, found) or not depth or not letters.endswith(depth):
        return None
    return found if found.scales.size in (1, found.codes.size // einsum.depth) else None


def _words(einsum: Einsum, activations: Activations) -> Term:
    (_, letters), words = einsum.operand(0), activations.words
    return Term.dense(words, letters, einsum.extents | {letters[-1]: words.shape[-1]})
