"""The Philox 4x32-10 generator, and the ways in which TensorFlow turns its words into numbers.

Any part of the stream can be computed from its position, so each element of a result stands alone.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, dtypes
from tf2iree.arrays.arithmetic import multiply_high
from tf2iree.arrays.trigonometric import sin_and_cos
from tf2iree.mlir.types import DType

Words = tuple[Array, ...]

WORD = np.dtype(np.uint32)
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_SEED_KEY = (0x3EC8F720, 0x02461E29)


@dataclass(frozen=True)
class Philox:
    """A stream of blocks of four words. All but the constructors work inside a kernel."""

    key: Words
    counter: Words
    """The low word comes first."""

    @classmethod
    def of_state(cls, key: Array, counter: Array) -> Philox:
        key = xp.with_shape(key, [1], "a key must have one element")
        xp.require(counter.shape[0] >= 2, "a counter must have two elements")

        def split() -> Words:
            return _halves(key[0], counter[0], counter[1])

        words = split() if key.is_constant and counter.is_constant else xp.tabulate([], split)
        return cls(words[:2], words[2:])

    @classmethod
    def of_seed(cls, seed: Array) -> Philox:
        """Starts a stream from a seed.

        The seed is scrambled, so that no part of it needs to be strong.
        """
        seed = xp.with_shape(seed, [2], "a seed must have two elements")
        key = tuple(xp.constant(word, WORD) for word in _SEED_KEY)

        def scramble() -> Words:
            return cls(key, _halves(seed[0], seed[1])).block()

        mixed = scramble() if seed.is_constant else xp.tabulate([], scramble)
        zero = xp.constant(0, WORD)
        return cls(mixed[:2], (zero, zero, *mixed[2:]))

    def skipped(self, count: Array, stride: int = 1) -> Philox:
        """`count * stride` blocks further on."""
        count = count.astype(WORD)
        low = self.counter[0] + count * stride
        carry = (low < self.counter[0]).astype(WORD)
        if stride > 1:
            carry += multiply_high(count, stride)
        counter = [low]
        for word in self.counter[1:]:
            counter.append(word + carry)
            carry = (counter[-1] < word).astype(WORD)
        return Philox(self.key, tuple(counter))

    def block(self) -> Words:
        (a, b, c, d), (first, second), key = self.counter, _MULTIPLIERS, self.key
        for _ in range(10):
            a, b, c, d = (
                multiply_high(c, second) ^ b ^ key[0],
                c * second,
                multiply_high(a, first) ^ d ^ key[1],
                a * first,
            )
            key = tuple(word + step for word, step in zip(key, _KEY_STEPS, strict=True))
        return a, b, c, d

    def words(self, position: Array, count: int) -> Words:
        """One of the runs of 1, 2 or 4 words into which the stream divides."""
        position = position.astype(WORD)
        words = self.skipped(position >> 2 // count).block()
        while (half := len(words) // 2) >= count:
            is_second = position & half // count != 0
            words = tuple(xp.where(is_second, words[half + n], words[n]) for n in range(half))
        return words

    def bits(self, position: Array, dtype: DType) -> Array:
        """An unsigned integer of the dtype's width."""
        words = self.words(position, _word_count(dtype))
        return joined(*words) if len(words) == 2 else words[0]

    def uniform(self, position: Array, dtype: DType) -> Array:
        return _fraction(self.words(position, _word_count(dtype)), dtype)

    def normal(self, position: Array, dtype: DType) -> Array:
        """Draws normal numbers.

        Box and Muller's transform gives two numbers at a time; 16-bit ones as `float32`.
        """
        dtype, count, position = dtypes.widened(dtype), _word_count(dtype), position.astype(WORD)
        words = self.words(position >> 1, 2 * count)
        radius = xp.sqrt(-2 * xp.log(xp.maximum(_fraction(words[:count], dtype), 1e-7)))
        sine, cosine = sin_and_cos(2 * math.pi * _fraction(words[count:], dtype))
        return radius * xp.where(position & 1 == 0, sine, cosine)


def joined(low: Array, high: Array) -> Array:
    return low.astype(np.uint64) | high.astype(np.uint64) << 32


def _halves(*integers: Array) -> Words:
    """The low and the high word of each, as a 64-bit integer."""
    return tuple(
        half.astype(WORD) for x in integers for half in (x, x >> min(32, 8 * x.dtype.itemsize - 1))
    )


def _word_count(dtype: DType) -> int:
    return 2 if dtype.itemsize == 8 else 1


def _fraction(words: Words, dtype: DType) -> Array:
    """Makes a float from 0 to 1, of as many of the low bits as a mantissa has."""
    digits = dtypes.fraction_bits(dtype)
    if len(words) == 2:
        high = words[0] & 2 ** (digits - 32) - 1
        return (high.astype(dtype) * 2.0**32 + words[1].astype(dtype)) * 2.0**-digits
    whole = (words[0] & 2**digits - 1).astype(np.int32).astype(np.float32)
    return (whole * 2.0**-digits).astype(dtype)
