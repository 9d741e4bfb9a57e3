"""Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, dtypes, sizes
from tf2iree.arrays.complex_numbers import times_i
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms import fourier
from tf2iree.passes.lower.algorithms.fourier import Row, divided
from tf2iree.passes.lower.registry import rule


def fft(rank: int, is_inverse: bool, x: Array) -> Array:
    return _over_axes(x, range(-rank, 0), is_inverse)


def rfft(rank: int, x: Array, fft_length: Array, *, result_dtype: DType) -> Array:
    *outer, length = lengths = _lengths(rank, fft_length)
    if 0 in x.shape:
        return xp.zeros([*x.shape[:-rank], *outer, _bins(length)], result_dtype)
    spectrum = _by_rows(_cropped(x, lengths), lambda rows: _of_real(rows, result_dtype))
    return _over_axes(spectrum, range(-rank, -1), False)


def irfft(rank: int, x: Array, fft_length: Array, *, result_dtype: DType) -> Array:
    *outer, length = lengths = _lengths(rank, fft_length)
    if 0 in x.shape or 0 in lengths:
        return xp.zeros([*x.shape[:-rank], *lengths], result_dtype)
    spectrum = _over_axes(_cropped(x, (*outer, _bins(length))), range(-rank, -1), True)
    return _by_rows(spectrum, lambda rows: _to_real(rows, length))


for _rank, _suffix in enumerate(["", "2D", "3D"], 1):
    rule(f"FFT{_suffix}", f"BatchFFT{_suffix}")(functools.partial(fft, _rank, False))
    rule(f"IFFT{_suffix}", f"BatchIFFT{_suffix}")(functools.partial(fft, _rank, True))
    rule(f"RFFT{_suffix}")(functools.partial(rfft, _rank))
    rule(f"IRFFT{_suffix}")(functools.partial(irfft, _rank))


def _lengths(rank: int, fft_length: Array) -> Shape:
    return xp.checked_shape(xp.with_shape(fft_length, [rank]).as_sizes())


def _bins(length: Size) -> Size:
    return sizes.where(length > 0, length // 2 + 1, 0)


def _cropped(x: Array, lengths: Shape) -> Array:
    for size, length in zip(x.shape[-len(lengths) :], lengths, strict=True):
        xp.require(size >= length, "the input is shorter than the transform")
    return xp.take_slice(x, [0] * x.ndim, [*x.shape[: -len(lengths)], *lengths])


def _by_rows(x: Array, transform: Callable[[Array], Array]) -> Array:
    if 0 in x.shape:
        return x
    result = transform(x.reshape(sizes.product(x.shape[:-1]), x.shape[-1]))
    return result.reshape(*x.shape[:-1], result.shape[-1])


def _over_axes(x: Array, axes: range, is_inverse: bool) -> Array:
    for axis in axes:
        moved = _by_rows(xp.moveaxis(x, axis, -1), lambda rows: _of_complex(rows, is_inverse))
        x = xp.moveaxis(moved, -1, axis)
    return x


def _of_complex(x: Array, is_inverse: bool) -> Array:
    """Transforms complex rows. The inverse is the transform of the conjugate, conjugated."""
    length = x.shape[1]
    if x.is_constant:
        return xp.constant((np.fft.ifft if is_inverse else np.fft.fft)(x.as_numpy()), x.dtype)

    def read(row: Array, k: Array) -> Array:
        return xp.conj(x[row, k]) if is_inverse else x[row, k]

    def finish(j: Array, spectrum: Row) -> Array:
        return divided(xp.conj(spectrum(j)), length) if is_inverse else spectrum(j)

    return fourier.transform(length, x.dtype, read, finish, xp.empty(x.shape, x.dtype))


def _of_real(x: Array, dtype: DType) -> Array:
    """Transforms real rows.

    An even length takes half the work: the odd elements go in as imaginary parts.
    """
    rows, length = x.shape
    if x.is_constant:
        return xp.constant(np.fft.rfft(x.as_numpy()), dtype)
    result, half = xp.empty([rows, _bins(length)], dtype), length // 2
    if length % 2 != 0:
        return fourier.transform(
            length, dtype, lambda row, k: x[row, k].astype(dtype), lambda j, s: s(j), result
        )
    twiddle = fourier.roots(half + 1, length, dtype)

    def read(row: Array, k: Array) -> Array:
        return xp.make_complex(x[row, k * 2], x[row, k * 2 + 1])

    def finish(j: Array, spectrum: Row) -> Array:
        own = spectrum(xp.where(j == half, 0, j))
        mirror = xp.conj(spectrum(xp.where(j == 0, 0, half - j)))
        whole = divided(own + mirror - times_i(own - mirror) * twiddle(j), 2)
        # The last bin's phase must be exactly 0 or π, as the first one's is.
        return xp.make_complex(xp.real(whole), xp.where((j == 0) | (j == half), 0, xp.imag(whole)))

    return fourier.transform(half, dtype, read, finish, result)


def _to_real(x: Array, length: Size) -> Array:
    result, half = xp.empty([x.shape[0], length], dtypes.real_dtype(x.dtype)), length // 2

    def conjugate(row: Array, k: Array) -> Array:
        """Gives a bin of the conjugated whole spectrum.

        The bins that are their own mirrors count as real.
        """
        z = x[row, xp.minimum(k, length - k)]
        part = xp.where(k > half, xp.imag(z), -xp.imag(z))
        return xp.make_complex(xp.real(z), xp.where((k == 0) | (k * 2 == length), 0, part))

    if length % 2 != 0:
        return fourier.transform(
            length, x.dtype, conjugate, lambda j, s: divided(xp.real(s(j)), length), result
        )
    twiddle = fourier.roots(half, length, x.dtype)

    def read(row: Array, k: Array) -> Array:
        own, mirror = conjugate(row, k), conjugate(row, k + half)
        return own + mirror + times_i(own - mirror) * twiddle(k)

    def finish(j: Array, spectrum: Row) -> Array:
        pair = spectrum(j >> 1)
        return divided(xp.where(j & 1 == 0, xp.real(pair), xp.imag(pair)), length)

    return fourier.transform(half, x.dtype, read, finish, result)
