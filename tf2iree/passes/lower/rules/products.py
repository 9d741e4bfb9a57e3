"""Matrix products and einsum."""

from __future__ import annotations

import string

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.dialects import nn
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.registry import rule


@rule("MatMul")
def matmul(a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    if a.ndim != 2 or b.ndim != 2:
        xp.refuse(f"{a} and {b} are not both matrices")
    return nn.matmul(a, b, transpose_a, transpose_b)


@rule("SparseMatMul")
def sparse_matmul(
    a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False
) -> Array:
    """Multiplies two matrices. Despite its name they are dense, and either may be `bfloat16`."""
    a, b = a.astype("float32"), b.astype("float32")
    return matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@rule("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def batch_matmul(
    a: Array, b: Array, *, result_dtype: DType, adj_x: bool = False, adj_y: bool = False
) -> Array:
    a, b = a.astype(result_dtype), b.astype(result_dtype)
    return nn.matmul(xp.conj(a) if adj_x else a, xp.conj(b) if adj_y else b, adj_x, adj_y)


@rule("Einsum")
def einsum(*operands: Array, equation: str) -> Array:
    *terms, output = _spelled_out(equation, operands)
    (x, term), *others = map(_diagonal, operands, terms)
    letters = "".join(dict.fromkeys(output))
    if others:
        ((y, other_term),) = others
        result = nn.einsum(f"{term},{other_term}->{letters}", x, y)
    else:
        kept = [letter for letter in term if letter in letters]
        summed = xp.sum(x, [n for n, letter in enumerate(term) if letter not in letters])
        result = xp.transpose(summed, [kept.index(letter) for letter in letters])
    return result if letters == output else _on_diagonal(result, letters, output)


def _spelled_out(equation: str, operands: tuple[Array, ...]) -> list[str]:
    """The terms, with small letters for the named axes and capitals for those of `...`."""
    named = dict.fromkeys(letter for letter in equation if letter.isalpha())
    small = str.maketrans(dict(zip(named, string.ascii_lowercase, strict=False)))
    *terms, output = equation.replace(" ", "").translate(small).replace("->", ",").split(",")
    spans = [x.ndim - len(term.replace("...", "")) for x, term in zip(operands, terms, strict=True)]
    pairs = list(zip(terms, spans, strict=True))
    if any(span < 0 or (span and "..." not in term) for term, span in pairs):
        xp.refuse(f"'{equation}' does not fit {' and '.join(map(str, operands))}")
    dots = string.ascii_uppercase[: max(spans)]
    inputs = [term.replace("...", dots[len(dots) - span :]) for term, span in pairs]
    return [*inputs, output.replace("...", dots)]


def _diagonal(x: Array, term: str) -> tuple[Array, str]:
    letters = "".join(dict.fromkeys(term))
    if letters == term:
        return x, term
    axes = list(zip(term, x.shape, strict=True))
    shape = [xp.same_size(*(size for c, size in axes if c == letter)) for letter in letters]
    return xp.tabulate(shape, lambda *i: x[tuple(i[letters.index(c)] for c in term)]), letters


def _on_diagonal(x: Array, letters: str, term: str) -> Array:
    """The inverse of `_diagonal`, with zeros elsewhere. Gradients of traces need it."""

    def element(*indices: Array) -> Array:
        value = x[tuple(indices[term.index(c)] for c in letters)]
        for index, c in zip(indices, term, strict=True):
            value = xp.where(index == indices[term.index(c)], value, 0)
        return value

    return xp.tabulate([x.shape[letters.index(c)] for c in term], element)
