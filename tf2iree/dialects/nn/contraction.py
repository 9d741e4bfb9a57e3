"""Matrix products of every kind, as one op: `nn.contract`, an einsum of two operands."""

from __future__ import annotations

import string

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, dtypes, sizes, symbolic
from tf2iree.arrays.broadcasting import stretch
from tf2iree.arrays.loop_nests import Access, accumulate, filled
from tf2iree.dialects.nn.whole import emit_whole, plain_form

_MISMATCH = "the sizes of a product's operands do not match"


def matmul(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    """Over the last two axes; the others broadcast."""
    if min(a.ndim, b.ndim) < 2:
        xp.refuse(f"{a} and {b} are not both matrices")
    batch = string.ascii_uppercase[: max(a.ndim, b.ndim) - 2]
    left = batch[len(batch) - a.ndim + 2 :] + ("km" if transpose_a else "mk")
    right = batch[len(batch) - b.ndim + 2 :] + ("nk" if transpose_b else "kn")
    return einsum(f"{left},{right}->{batch}mn", a, b)


def einsum(subscripts: str, a: Array, b: Array) -> Array:
    """No letter repeats in an operand. Capitals broadcast; other letters must agree in size."""
    left, right, output = split_subscripts(subscripts)
    a, left = _sum_private(a, left, right + output)
    b, right = _sum_private(b, right, left + output)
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
        return stretch(x, [known[c] for c in own]), "".join(own)

    (a, left), (b, right) = aligned(a, left), aligned(b, right)
    return contract(f"{left},{right}->{output}", a, b)


def contract(subscripts: str, a: Array, b: Array) -> Array:
    """Each letter is in two of the three terms or in all, and its sizes are known to agree."""
    left, right, output = split_subscripts(subscripts)
    known = dict(zip(left + right, a.shape + b.shape, strict=True))
    is_small = symbolic.bounds(sizes.product(known.values()))[1] <= 2**26
    if a.is_constant and b.is_constant and is_small:
        wide = [x.as_numpy().astype(dtypes.widened(x.dtype)) for x in (a, b)]
        return xp.constant(np.einsum(subscripts, *wide, optimize=True), a.dtype)
    return emit_whole("nn.contract", [a, b], [known[c] for c in output], subscripts=subscripts)


def split_subscripts(subscripts: str) -> tuple[str, str, str]:
    left, right, output = subscripts.replace("->", ",").split(",")
    return left, right, output


def multiply_add(a: Array, b: Array, so_far: Array) -> Array:
    return so_far + a.astype(so_far.dtype) * b.astype(so_far.dtype)


def zero_sums(like: Array) -> Array:
    return filled(like.shape, xp.constant(0, dtypes.widened(like.dtype)))


@plain_form("nn.contract")
def _plain(a: Array, b: Array, result: Array, *, subscripts: str) -> Array:
    left, right, output = split_subscripts(subscripts)
    loops = list(dict.fromkeys(output + left + right))
    inputs = [Access(x, [loops.index(c) for c in term]) for x, term in ((a, left), (b, right))]
    sums = Access(zero_sums(result), range(len(output)))
    return accumulate(len(loops), inputs, [sums], multiply_add).astype(result.dtype)


def _sum_private(x: Array, letters: str, elsewhere: str) -> tuple[Array, str]:
    private = [axis for axis, letter in enumerate(letters) if letter not in elsewhere]
    return xp.sum(x, private), "".join(letter for letter in letters if letter in elsewhere)
