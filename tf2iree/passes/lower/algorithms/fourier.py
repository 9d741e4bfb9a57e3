"""The discrete Fourier transform of rows of any length, in O(n log n).

A known length with small factors takes one dispatch: Stockham's algorithm, with its twiddle
factors as constants. Any other becomes a convolution whose length is a power of two (Bluestein).
"""

from __future__ import annotations

import cmath
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, dtypes, sizes
from tf2iree.arrays.complex_numbers import scaled, times_i
from tf2iree.mlir.types import DType

Row: TypeAlias = Callable[[Array], Array]
"""In a kernel, gives the element at an index."""

_RADICES = (8, 4, 2, 3, 5, 7, 11, 13)
_MOST_WORKERS = 64
"""Each has a scratch row of its own, and few of those stay in the cache."""
_LONGEST_TABLE = 2**13
"""Longer tables are computed in each call, since they would swell the artifact."""


def transform(
    length: Size,
    dtype: DType,
    read: Callable[[Array, Array], Array],
    finish: Callable[[Array, Row], Array],
    result: Array,
) -> Array:
    """Transforms the rows `read(row, k)`, of a complex `dtype`, as many as `result` has.

    It gives an array like `result` that holds `finish(j, spectrum)` at `[row, j]`.
    """
    if _radices(length) is not None:
        return _stockham(length, dtype, read, finish, result)
    longer = _power_of_two(2 * length - 1)
    chirp = _turns(length, 2 * length, dtype, lambda k: k * k)

    def weighted(row: Array, k: Array) -> Array:
        return _or_zero(k < length, lambda: read(row, k) * chirp(k), dtype)

    def mirrored(_: Array, k: Array) -> Array:
        distance = xp.minimum(k, longer - k)
        return _or_zero(distance < length, lambda: xp.conj(chirp(distance)), dtype)

    def product(j: Array, spectrum: Row) -> Array:
        return divided(xp.conj(spectrum(j) * response[0, j]), longer)

    def unweighted(j: Array, spectrum: Row) -> Array:
        return finish(j, lambda k: xp.conj(spectrum(k)) * chirp(k))

    response = _stockham(longer, dtype, mirrored, lambda j, s: s(j), xp.empty([1, longer], dtype))
    middle = _stockham(longer, dtype, weighted, product, xp.empty([result.shape[0], longer], dtype))
    return _stockham(longer, dtype, lambda row, k: middle[row, k], unweighted, result)


def roots(count: Size, period: Size, dtype: DType) -> Row:
    """Looks up `exp(-2πik / period)` for `k < count`."""
    return _turns(count, period, dtype, lambda k: k)


def divided(z: Array, divisor: Size) -> Array:
    factor = 1 / xp.asarray(divisor, dtypes.real_dtype(z.dtype))
    return scaled(z, factor) if z.kind == "c" else z * factor


def _or_zero(condition: Array, value: Callable[[], Array], dtype: DType) -> Array:
    def parts(z: Array) -> list[Array]:
        return [xp.real(z), xp.imag(z)]

    zero = xp.constant(0, dtype)
    return xp.make_complex(*xp.cond(condition, lambda: parts(value()), lambda: parts(zero)))


def _turns(count: Size, period: Size, dtype: DType, exponent: Callable[[Array], Array]) -> Row:
    real = dtypes.real_dtype(dtype)
    is_folded = isinstance(count, int) and count <= _LONGEST_TABLE

    def parts(k: Array, wide: DType) -> tuple[Array, ...]:
        turn = exponent(k.astype(np.int64)) % period
        turn = xp.where(turn * 2 > period, turn - period, turn)  # A small angle is more exact.
        angle = turn.astype(wide) / period * (-2 * np.pi)
        return xp.cos(angle).astype(real), xp.sin(angle).astype(real)

    if is_folded:
        cosines, sines = parts(xp.arange(count), np.dtype(np.float64))
    else:
        cosines, sines = xp.tabulate([count], lambda k: parts(k, real))
    return lambda k: xp.make_complex(cosines[k], sines[k])


def _radices(length: Size) -> list[int] | None:
    if not isinstance(length, int):
        return None
    found = []
    for radix in _RADICES:
        while length > 1 and length % radix == 0:
            found.append(radix)
            length //= radix
    return found if length == 1 else None


def _power_of_two(least: Size) -> Size:
    if isinstance(least, int):
        return 1 << (least - 1).bit_length()
    return 1 + sizes.total(sizes.where(least > 2**bit, 2**bit, 0) for bit in range(31))


def _stockham(
    length: Size,
    dtype: DType,
    read: Callable[[Array, Array], Array],
    finish: Callable[[Array, Row], Array],
    result: Array,
) -> Array:
    """Transforms rows by Stockham's algorithm.

    The length has small factors; if it is unknown, it is a power of two.
    """
    rows, count = result.shape
    workers, twiddle = sizes.minimum(rows, _MOST_WORKERS), roots(length, length, dtype)

    def work(worker: Array, out: xp.Buffer, scratch: xp.Buffer) -> None:
        def stage(radix: int, done: Size | Array, side: int | Array) -> None:
            """Joins transforms of length `done`, and writes them to the other side."""
            apart = length // radix
            blocks = apart // done

            def butterfly(block: Array, k: Array) -> None:
                parts = [scratch[worker, side, block * done + k + n * apart] for n in range(radix)]
                if not isinstance(done, int) or done > 1:
                    parts[1:] = [x * twiddle(k * blocks * n) for n, x in enumerate(parts[1:], 1)]
                for n, x in enumerate(_small_transform(parts)):
                    scratch[worker, 1 - side, (block * radix + n) * done + k] = x

            def join(block: Array) -> None:
                xp.for_loop(0, done, lambda k: butterfly(block, k))

            xp.for_loop(0, blocks, join)

        def double(done: Array, side: Array) -> list[Array]:
            stage(2, done, side)
            return [done * 2, 1 - side]

        def one_row(row: Array) -> None:
            def load(k: Array) -> None:
                scratch[worker, 0, k] = read(row, k)

            xp.for_loop(0, length, load)
            if (radices := _radices(length)) is None:
                _, side = xp.while_loop(lambda done, _: done < length, double, [1, 0])
            else:
                for n, radix in enumerate(radices):
                    stage(radix, int(np.prod(radices[:n])), n % 2)
                side = len(radices) % 2

            def write(j: Array) -> None:
                out[row, j] = finish(j, lambda k: scratch[worker, side, k])

            xp.for_loop(0, count, write)

        xp.for_loop(worker, rows, one_row, step=workers)

    scratch = xp.empty([workers, 2, length], dtype)
    return xp.procedure("fourier_transform", work, result, scratch, workers=workers)[0]


def _small_transform(x: Sequence[Array]) -> list[Array]:
    """Straight-line code for a power of two or an odd number of elements."""
    count, half = len(x), len(x) // 2
    if count % 2 == 0:
        evens, odds = _small_transform(x[::2]), _small_transform(x[1::2])
        pairs = [(evens[k], _rotated(odds[k], k / count)) for k in range(half)]
        return [a + b for a, b in pairs] + [a - b for a, b in pairs]
    # Elements k and -k meet the same cosine, and opposite sines.
    sums = [x[k] + x[-k] for k in range(1, half + 1)]
    differences = [times_i(x[k] - x[-k]) for k in range(1, half + 1)]
    result = [sum(sums, x[0])] * count
    for j in range(1, half + 1):
        turns = [cmath.exp(-2j * np.pi * j * k / count) for k in range(1, half + 1)]
        even = sum(map(scaled, sums, (turn.real for turn in turns)), x[0])
        first, *others = map(scaled, differences, (turn.imag for turn in turns))
        odd = sum(others, first)
        result[j], result[-j] = even + odd, even - odd
    return result


def _rotated(z: Array, turns: float) -> Array:
    if turns in (0, 0.25):
        return -times_i(z) if turns else z
    return z * cmath.exp(-2j * np.pi * turns)
