"""The spectrogram and the cepstrum with which TensorFlow's keyword spotters begin."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.dialects import nn
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.fft import rfft

_LEAST_ENERGY = 1e-12


@rule("AudioSpectrogram")
def spectrogram(
    audio: Array, *, window_size: int, stride: int, magnitude_squared: bool = False
) -> Array:
    """From `[samples, channels]` to `[channels, frames, bins]`, with Hann's window."""
    if window_size < 2 or stride < 1:
        xp.refuse("the window needs at least two samples, and the stride one")
    samples, channels = audio.shape
    count = sizes.maximum((samples - window_size) // stride + 1, 0)
    length = 1 << (window_size - 1).bit_length()
    frames = xp.tabulate([channels, count, window_size], lambda c, n, k: audio[n * stride + k, c])
    window = xp.constant(np.hanning(window_size + 1)[:-1], audio.dtype)
    padded = xp.pad(frames * window, [(0, 0), (0, 0), (0, length - window_size)])
    size = abs(rfft(1, padded, xp.constant([length]), result_dtype=np.dtype(np.complex64)))
    return size * size if magnitude_squared else size


@rule("Mfcc")
def mfcc(
    power: Array,
    sample_rate: Array,
    *,
    upper_frequency_limit: float = 4000.0,
    lower_frequency_limit: float = 20.0,
    filterbank_channel_count: int = 40,
    dct_coefficient_count: int = 13,
) -> Array:
    bands, limits = filterbank_channel_count, (lower_frequency_limit, upper_frequency_limit)
    filters = _mel_filters(int(power.shape[-1]), sample_rate.as_int(), bands, *limits)
    energies = nn.einsum("ctb,bf->ctf", xp.sqrt(power), xp.constant(filters, power.dtype))
    angles = np.outer(np.arange(bands) + 0.5, np.arange(dct_coefficient_count)) * (np.pi / bands)
    cosines = xp.constant(np.cos(angles) * math.sqrt(2 / bands), power.dtype)
    return nn.einsum("ctf,fk->ctk", xp.log(xp.maximum(energies, _LEAST_ENERGY)), cosines)


def _mel_filters(bins: int, rate: int, bands: int, low: float, high: float) -> NDArray[np.float64]:
    """`[bins, bands]`: triangles that are evenly spaced on the mel scale."""
    if bins < 2 or not 0 <= low < high <= rate / 2:
        xp.refuse("the frequency limits must lie in order within the spectrum")
    hertz_in_a_bin, index = rate / 2 / (bins - 1), np.arange(bins)[:, None]
    is_used = (index >= int(1.5 + low / hertz_in_a_bin)) & (index <= int(high / hertz_in_a_bin))
    mel, least, greatest = (np.log1p(hertz / 700) for hertz in (index * hertz_in_a_bin, low, high))
    place = (mel - least) / (greatest - least) * (bands + 1)
    return np.maximum(1 - np.abs(place - np.arange(1, bands + 1)), 0) * is_used
