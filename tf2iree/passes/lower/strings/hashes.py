"""TensorFlow's hashes of bytes, bit for bit, inside a kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.strings.tensor import Text

Read: TypeAlias = Callable[[Any, int], Array]
"""Gives so many bytes from a position, as a little-endian `uint64`."""

_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_MURMUR, _MURMUR_SEED = 0xC6A4A7935BD1E995, 0xDECAFCAFFE
_SIP_CONSTANTS = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8").tolist()


def fingerprint(text: Text) -> Array:
    """FarmHash's `Fingerprint64`."""
    length, read = text.length, text.little_endian
    return _first_that_holds(
        (length <= 32, lambda: short_fingerprint(length, read)),
        (length <= 64, lambda: _up_to_64(length, read)),
        (True, lambda: _longer(length, read)),
    )


def short_fingerprint(length: Array, read: Read) -> Array:
    """FarmHash's `Fingerprint64`, for at most 32 bytes."""
    count = length.astype(np.uint64)
    factor = count * 2 + _K2

    def up_to_3() -> Array:
        ends = read(0, 1) + (read(length >> 1, 1) << 8)
        return _fold(ends * _K2 ^ (count + (read(length - 1, 1) << 2)) * _K0) * _K2

    def up_to_16() -> Array:
        a, b = read(0, 8) + _K2, read(length - 8, 8)
        return _finish(_rotate(b, 37) * factor + a, (_rotate(a, 25) + b) * factor, factor)

    return _first_that_holds(
        (length == 0, lambda: _word(_K2)),
        (length < 4, up_to_3),
        (length < 8, lambda: _finish(count + (read(0, 4) << 3), read(length - 4, 4), factor)),
        (length <= 16, up_to_16),
        (True, lambda: _mix_ends(length, read, read(0, 8) * _K1, factor)[1]),
    )


@xp.elementwise
def join_fingerprints(first: Array, second: Array) -> Array:
    """TensorFlow's `FingerprintCat64`."""
    mixed = (first ^ _MURMUR ^ _fold(second * _MURMUR) * _MURMUR) * _MURMUR
    return _fold(_fold(mixed) * _MURMUR)


def murmur(text: Text) -> Array:
    """TensorFlow's `Hash64`."""

    def add(block: Array, state: Array) -> list[Array]:
        word = _fold(text.little_endian(8 * block, 8) * _MURMUR) * _MURMUR
        return [(state ^ word) * _MURMUR]

    start, rest = text.length.astype(np.uint64) * _MURMUR ^ _MURMUR_SEED, text.length & 7
    (state,) = xp.for_loop(0, text.length >> 3, add, [start])
    last = text.little_endian(text.length - rest, rest)
    return _fold(_fold(xp.where(rest > 0, (state ^ last) * _MURMUR, state)) * _MURMUR)


def sip_hash(text: Text, key: Sequence[int]) -> Array:
    """SipHash-2-4."""

    def mix(_: Array, a: Array, b: Array, c: Array, d: Array) -> list[Array]:
        a, c = a + b, c + d
        b, d = _rotate(b, 64 - 13) ^ a, _rotate(d, 64 - 16) ^ c
        a, c = _rotate(a, 32) + d, c + b
        return [a, _rotate(b, 64 - 17) ^ c, _rotate(c, 32), _rotate(d, 64 - 21) ^ a]

    def absorb(block: Array, a: Array, b: Array, c: Array, d: Array) -> list[Array]:
        count = xp.minimum(text.length - 8 * block, 8)
        mark = xp.where(count < 8, text.length.astype(np.uint64) << 56, 0)
        word = text.little_endian(8 * block, count) | mark
        a, *others = xp.for_loop(0, 2, mix, [a, b, c, d ^ word])
        return [a ^ word, *others]

    start = [_word(each ^ key[n % 2] % 2**64) for n, each in enumerate(_SIP_CONSTANTS)]
    a, b, c, d = xp.for_loop(0, (text.length >> 3) + 1, absorb, start)
    a, b, c, d = xp.for_loop(0, 4, mix, [a, b, c ^ 0xFF, d])
    return a ^ b ^ c ^ d


def _mix_ends(length: Array, read: Read, a: Array, factor: Array) -> tuple[Array, Array]:
    b, c, d = read(8, 8), read(length - 8, 8) * factor, read(length - 16, 8) * _K2
    y = _rotate(a + b, 43) + _rotate(c, 30) + d
    return y, _finish(y, a + _rotate(b + _K2, 18) + c, factor)


def _up_to_64(length: Array, read: Read) -> Array:
    factor, a = length.astype(np.uint64) * 2 + _K2, read(0, 8) * _K2
    y, z = _mix_ends(length, read, a, factor)
    e, f = read(16, 8) * factor, read(24, 8)
    g, h = (y + read(length - 32, 8)) * factor, (z + read(length - 24, 8)) * factor
    return _finish(_rotate(e + f, 43) + _rotate(g, 30) + h, e + _rotate(f + a, 18) + g, factor)


def _longer(length: Array, read: Read) -> Array:
    def weak(words: Sequence[Array], a: Array, b: Array) -> tuple[Array, Array]:
        first = a + words[0]
        total = first + words[1] + words[2]
        return total + words[3], _rotate(b + first + words[3], 21) + _rotate(total, 44) + first

    def absorb(at: Array, factor: Array, weight: int, state: Sequence[Array]) -> list[Array]:
        x, y, z, v0, v1, w0, w1 = state
        words = [read(at + 8 * n, 8) for n in range(8)]
        x = _rotate(x + y + v0 + words[1], 37) * factor ^ w1 * weight
        y = _rotate(y + v1 + words[6], 42) * factor + v0 * weight + words[5]
        z = _rotate(z + w0, 33) * factor
        v, w = weak(words[:4], v1 * factor, x + w0), weak(words[4:], z + w1, y + words[2])
        return [z, y, x, *v, *w]

    seed = _word(81)
    y = seed * _K1 + 113
    start = [seed * _K2 + read(0, 8), y, _fold(y * _K2 + 113) * _K2, *[_word(0)] * 4]
    x, y, z, v0, v1, w0, w1 = xp.for_loop(
        0, (length - 1) >> 6, lambda n, *state: absorb(64 * n, _word(_K1), 1, state), start
    )
    factor, w0 = ((z & 0xFF) << 1) + _K1, w0 + ((length - 1) & 63).astype(np.uint64)
    x, y, z, v0, v1, w0, w1 = absorb(
        length - 64, factor, 9, [x, y, z, v0 + w0, v1, v0 + 2 * w0, w1]
    )
    return _finish(
        _finish(v0, w0, factor) + _fold(y) * _K0 + z, _finish(v1, w1, factor) + x, factor
    )


def _first_that_holds(*cases: tuple[Array | bool, Callable[[], Array]]) -> Array:
    (condition, result), *others = cases
    return xp.cond(condition, lambda: [result()], lambda: [_first_that_holds(*others)])[0]


def _finish(u: Array, v: Array, factor: Array) -> Array:
    return _fold((v ^ _fold((u ^ v) * factor)) * factor) * factor


def _word(value: int) -> Array:
    return xp.constant(value, np.uint64)


def _fold(x: Array) -> Array:
    return x ^ x >> 47


def _rotate(x: Array, bits: int) -> Array:
    return x >> bits | x << 64 - bits
