import numpy as np

from ..table import Random, fixed, op

r = Random()


def spectrum(*shape):
    return r.normal(*shape, dtype=np.complex64) / 4


def in_batches(case):
    """An unknown length takes three dispatches, so only the 1-D cases hide it."""
    return case.hiding([0])


CASES = [
    op("FFT", spectrum(70, 240)).also(spectrum(2, 1)).also(spectrum(1, 17)).also(spectrum(2, 0)),
    op("FFT", spectrum(2, 34)).only("known"),
    op("FFT", r.normal(2, 14, dtype=np.complex128)).only("known"),
    op("IFFT", spectrum(2, 32)).also(spectrum(0, 5)),
    in_batches(op("FFT2D", spectrum(2, 3, 4))),
    in_batches(op("IFFT2D", spectrum(2, 3, 4))),
    in_batches(op("FFT3D", spectrum(2, 3, 3, 3))),
    in_batches(op("IFFT3D", spectrum(2, 3, 3, 3))),
    op("RFFT", r.normal(2, 24), fixed([20])).fails_on(r.normal(2, 19)),
    op("RFFT", r.normal(2, 12), [12]).only("unknown").also(r.normal(1, 9), [7]),
    op("IRFFT", spectrum(2, 12), fixed([20])).fails_on(spectrum(2, 10)),
    op("IRFFT", spectrum(2, 7), [12]).only("unknown").also(spectrum(1, 4), [7]),
    in_batches(op("RFFT2D", r.normal(2, 4, 5), fixed([3, 5]))),
    in_batches(op("IRFFT2D", spectrum(2, 4, 3), fixed([3, 5]))),
    in_batches(op("RFFT3D", r.normal(2, 3, 3, 2), fixed([3, 3, 2]))),
    in_batches(op("IRFFT3D", spectrum(2, 3, 3, 2), fixed([3, 3, 2]))),
]
