"""Hashing the digits of integers, with no strings in between."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.strings.hashes import short_fingerprint


@rule("_TensorToHashBucketFast")
def hash_digits(x: Array, *, num_buckets: int) -> Array:
    def bucket(*at: Array) -> Array:
        return (_fingerprint(*_decimal(x[at])) % num_buckets).astype(np.int64)

    return xp.tabulate(x.shape, bucket)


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
    first, second, third = words

    def read(start: Array | int, count: int) -> Array:
        start = xp.asarray(start).astype(np.uint64)
        low, high = xp.where(start < 8, first, second), xp.where(start < 8, second, third)
        shift = (start & 7) * 8
        return (low >> shift | high << 1 << (63 - shift)) & 2 ** (8 * count) - 1

    return short_fingerprint(length, read)
