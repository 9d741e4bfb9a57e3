"""Hashing and crossing integer features, with TensorFlow's fingerprints."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.passes.lower.registry import rule

# The constants of FarmHash, and that of TensorFlow's `FingerprintCat64`.
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_JOIN = 0xC6A4A7935BD1E995


@rule("_TensorToHashBucketFast")
def hash_digits(x: Array, *, num_buckets: int) -> Array:
    def bucket(*at: Array) -> Array:
        return (_fingerprint(*_decimal(x[at])) % num_buckets).astype(np.int64)

    return xp.tabulate(x.shape, bucket)


@rule("SparseCross")
def cross(
    *columns: Array,
    N: int,  # noqa: N803
    hashed_output: bool,
    num_buckets: int,
    hash_key: int,
) -> list[Array]:
    """Crosses sparse features.

    Each row gets a hash for each choice of one feature from every column.
    """
    if N or not hashed_output:
        xp.refuse("only dense integer features can be crossed")
    batch = xp.same_size(*(column.shape[0] for column in columns))
    hashes = xp.full([batch, 1], hash_key % 2**64, np.uint64)
    for column in columns:
        joined = _join(hashes[:, :, None], column.astype(np.uint64)[:, None])
        hashes = joined.reshape(batch, sizes.product(joined.shape[1:]))
    width = hashes.shape[1]
    values = (hashes % (num_buckets or 2**63 - 1)).astype(np.int64).reshape(batch * width)
    indices = xp.tabulate([batch * width, 2], lambda n, k: xp.where(k == 0, n // width, n % width))
    return [indices, values, xp.from_sizes([batch, sizes.where(batch > 0, width, 0)])]


@xp.elementwise
def _join(first: Array, second: Array) -> Array:
    mixed = (first ^ _JOIN ^ _fold(second * _JOIN) * _JOIN) * _JOIN
    return _fold(_fold(mixed) * _JOIN)


def _decimal(x: Array) -> tuple[Array, list[Array]]:
    """The length of an integer's text, and its bytes in three little-endian words."""

    def prepend(length: Array, a: Array, b: Array, c: Array, byte: Array) -> list[Array]:
        return [length + 1, a << 8 | byte, b << 8 | a >> 56, c << 8 | b >> 56]

    def next_digit(rest: Array, length: Array, a: Array, b: Array, c: Array) -> list[Array]:
        return [rest // 10, *prepend(length, a, b, c, rest % 10 + ord("0"))]

    bits, zero = x.astype(np.uint64), xp.constant(0, np.uint64)
    _, length, a, b, c = xp.while_loop(
        lambda rest, length, *_: (rest > 0) | (length == 0),
        next_digit,
        [xp.where(x < 0, -bits, bits), *[zero] * 4],
    )
    signed = prepend(length, a, b, c, zero + ord("-"))
    pairs = zip(signed, (length, a, b, c), strict=True)
    length, *words = (xp.where(x < 0, *pair) for pair in pairs)
    return length, words


def _fingerprint(length: Array, words: Sequence[Array]) -> Array:
    """FarmHash's `Fingerprint64`, for 1 to 24 bytes."""
    factor, (first, second, third) = length * 2 + _K2, words

    def word_at(start: Array) -> Array:
        low, high = xp.where(start < 8, first, second), xp.where(start < 8, second, third)
        shift = (start & 7) * 8
        return low >> shift | high << 1 << (63 - shift)

    def finish(u: Array, v: Array) -> Array:
        return _fold((v ^ _fold((u ^ v) * factor)) * factor) * factor

    ends = (first & 0xFF) + ((word_at(length >> 1) & 0xFF) << 8)
    tiny = _fold(ends * _K2 ^ (length + ((word_at(length - 1) & 0xFF) << 2)) * _K0) * _K2
    short = finish(length + ((first & 0xFFFFFFFF) << 3), word_at(length - 4) & 0xFFFFFFFF)
    a, last = first + _K2, word_at(length - 8)
    medium = finish(_rotate(last, 37) * factor + a, (_rotate(a, 25) + last) * factor)
    a, c, d = first * _K1, last * factor, word_at(length - 16) * _K2
    long = finish(_rotate(a + second, 43) + _rotate(c, 30) + d, a + _rotate(second + _K2, 18) + c)
    under_eight = xp.where(length < 4, tiny, short)
    return xp.where(length < 8, under_eight, xp.where(length < 17, medium, long))


def _fold(x: Array) -> Array:
    return x ^ x >> 47


def _rotate(x: Array, bits: int) -> Array:
    return x >> bits | x << 64 - bits
