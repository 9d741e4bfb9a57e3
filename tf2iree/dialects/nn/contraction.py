"""Matrix products of every kind, as one op: `nn.contract`, an einsum of two operands."""

from __future__ import annotations

import re
import string
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes, symbolic
from tf2iree.arrays.broadcasting import dynamic_broadcast
from tf2iree.arrays.loop_nests import Access, accumulate
from tf2iree.dialects.nn.sums import SumOfProducts, multiply_add, optional_dtype
from tf2iree.ir import define_op
from tf2iree.ir.definitions import emit

_MISMATCH = "the sizes of a product's operands do not match"
_MOST_FOLDED_PRODUCTS = 2**26


@define_op
@dataclass(frozen=True)
class Contract(SumOfProducts):
    """Sums the products of two operands, as `numpy.einsum` does. Nothing broadcasts."""

    name = "nn.contract"

    subscripts: str
    """Such as `"mk,kn->mn"`. Each letter is in at least two terms, and at most once in each."""

    def verify(self, a: Array, b: Array) -> None:
        terms = split_subscripts(self.subscripts)
        letters = "".join(terms)
        if any(len({*term}) < len(term) for term in terms) or 1 in map(letters.count, letters):
            xp.refuse(f"each letter of '{self.subscripts}' must be once in two or three terms")
        sizes_by_letter: dict[str, Size] = {}
        for x, term in ((a, terms[0]), (b, terms[1])):
            if x.ndim != len(term):
                xp.refuse(f"{x} does not have the axes '{term}'")
            for letter, size in zip(term, x.shape, strict=True):
                xp.same_size(sizes_by_letter.setdefault(letter, size), size, message=_MISMATCH)
        self.verify_types(a, b)

    def result_shape(self, a: Array, b: Array) -> Shape:
        left, right, output = split_subscripts(self.subscripts)
        known = dict(zip(left + right, a.shape + b.shape, strict=True))
        return tuple(known[letter] for letter in output)

    def lower(self, a: Array, b: Array, *, result: Array) -> Array:
        left, right, output = split_subscripts(self.subscripts)
        loops = list(dict.fromkeys(output + left + right))
        inputs = [Access(x, [loops.index(c) for c in term]) for x, term in ((a, left), (b, right))]
        sums = Access(self.zero_sums(result), range(len(output)))
        return accumulate(len(loops), inputs, [sums], multiply_add).astype(result.dtype)


def matmul(
    a: Array,
    b: Array,
    transpose_a: bool = False,
    transpose_b: bool = False,
    *,
    dtype: DTypeLike | None = None,
    accumulator: DTypeLike | None = None,
) -> Array:
    """Multiplies the matrices in the last two axes. The others broadcast. Types are `einsum`'s."""
    if min(a.ndim, b.ndim) < 2:
        xp.refuse(f"{a} and {b} are not both matrices")
    batch = string.ascii_uppercase[: max(a.ndim, b.ndim) - 2]
    left = batch[len(batch) - a.ndim + 2 :] + ("km" if transpose_a else "mk")
    right = batch[len(batch) - b.ndim + 2 :] + ("nk" if transpose_b else "kn")
    return einsum(f"{left},{right}->{batch}mn", a, b, dtype=dtype, accumulator=accumulator)


def einsum(
    subscripts: str,
    a: Array,
    b: Array,
    *,
    dtype: DTypeLike | None = None,
    accumulator: DTypeLike | None = None,
) -> Array:
    """Sums products as `numpy.einsum` does, with subscripts such as `"Bmk,Bkn->Bmn"`.

    No letter repeats in an operand. Capitals broadcast, and other letters must agree in size. The
    result has `dtype`, by default that of `a`. The sums are in `accumulator`, by default the same,
    or `float32` for 16-bit floats.
    """
    left, right, output = split_subscripts(subscripts)
    if (a.ndim, b.ndim) != (len(left), len(right)) or not {*output} <= {*left, *right}:
        xp.refuse(f"'{subscripts}' does not fit {a} and {b}")
    dtype = a.dtype if dtype is None else dtype
    a, left = _sum_private(a, left, right + output, accumulator or dtype)
    b, right = _sum_private(b, right, left + output, accumulator or dtype)
    known: dict[str, Size] = dict(zip(left, a.shape, strict=True))
    for letter, size in zip(right, b.shape, strict=True):
        if letter in known and letter.isupper():
            (known[letter],) = xp.broadcast_shapes([known[letter]], [size])
        else:
            known[letter] = xp.same_size(known.get(letter, size), size, message=_MISMATCH)

    def aligned(x: Array, letters: str) -> tuple[Array, str]:
        own = {c: n for c, n in zip(letters, x.shape, strict=True) if n != 1 or known[c] == 1}
        expected = [n if c.isupper() else known[c] for c, n in own.items()]
        x = xp.with_shape(x.reshape(*own.values()), expected)
        return dynamic_broadcast(x, [known[c] for c in own]), "".join(own)

    (a, left), (b, right) = aligned(a, left), aligned(b, right)
    return contract(f"{left},{right}->{output}", a, b, dtype=dtype, accumulator=accumulator)


def contract(
    subscripts: str,
    a: Array,
    b: Array,
    *,
    dtype: DTypeLike | None = None,
    accumulator: DTypeLike | None = None,
) -> Array:
    """Emits `nn.contract`, or folds it. The caller has checked that the sizes agree."""
    op = Contract(subscripts, accumulator=optional_dtype(accumulator))
    result_dtype = a.dtype if dtype is None else np.dtype(dtype)
    left, right, _ = split_subscripts(subscripts)
    known = dict(zip(left + right, a.shape + b.shape, strict=True))
    is_small = symbolic.bounds(sizes.product(known.values()))[1] <= _MOST_FOLDED_PRODUCTS
    if a.is_constant and b.is_constant and is_small:
        wide = [x.as_numpy().astype(op.sum_dtype(result_dtype)) for x in (a, b)]
        return xp.constant(np.einsum(subscripts, *wide, optimize=True), result_dtype)
    return emit(op, [a, b], op.result_shape(a, b), result_dtype)


def split_subscripts(subscripts: str) -> tuple[str, str, str]:
    """The letters of the two operands, and of the result."""
    terms = re.fullmatch(r"(\w*),(\w*)->(\w*)", subscripts)
    if terms is None:
        xp.refuse(f"subscripts take the form 'mk,kn->mn', not '{subscripts}'")
    return terms[1], terms[2], terms[3]


def _sum_private(x: Array, letters: str, elsewhere: str, dtype: DTypeLike) -> tuple[Array, str]:
    """Sums over the axes that no other term has."""
    private = [axis for axis, letter in enumerate(letters) if letter not in elsewhere]
    kept = "".join(letter for letter in letters if letter in elsewhere)
    return (xp.sum(x.astype(dtype), private) if private else x), kept
