"""Spectra in hertz.

NumPy's FFT matches `scipy.fft` for speed, without the quarter of a second that importing SciPy takes, on two terms.
The `norm` must scale the result: an unscaled transform of float32 runs in double precision, up to ten times slower. And
the input must be `zero_padded` beforehand: padding with `n=` turns off the code that transforms several rows at once.
"""

from functools import lru_cache

import numpy as np

from gearwise.arrays import Array, Floats
from gearwise.signal.windows import windows


@lru_cache(maxsize=32)
def hann(size: int) -> Floats:
    """The periodic Hann window."""
    window = (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(size) / size)).astype(np.float32)
    window.flags.writeable = False
    return window


def zero_padded(values: Array, size: int) -> Array:
    """`values` followed by zeros, for a transform of `size` points."""
    padded = np.zeros((*values.shape[:-1], size), values.dtype)
    padded[..., : values.shape[-1]] = values
    return padded


@lru_cache(maxsize=256)
def fast_length(size: int) -> int:
    """The smallest length of at least `size` whose only prime factors are 2, 3 and 5."""
    odd_parts = (3**threes * 5**fives for threes in range(6) for fives in range(4))
    return min(odd << (-(-size // odd) - 1).bit_length() for odd in odd_parts)


def power(coefficients: Array) -> Floats:
    """The squared magnitude of complex numbers."""
    magnitudes = np.abs(coefficients)
    return np.square(magnitudes, out=magnitudes)


def amplitude_spectrum(signal: Floats, *, taper: bool = False) -> Floats:
    """One-sided spectrum in which a sine on a bin reads as its amplitude; bin k lies at k / duration.

    `taper` applies a Hann window, for signals that do not repeat exactly over their length.
    """
    size = signal.shape[-1]
    amplitude = np.abs(np.fft.rfft(signal * (2 * hann(size)) if taper else signal, norm="forward"))
    amplitude[..., 1 : (size + 1) // 2] *= 2
    return amplitude


def power_spectrum(signal: Floats, *, sample_rate: float, size: int) -> tuple[Floats, Floats]:
    """Welch's one-sided power spectral density, from Hann windows of `size` points that overlap by half.

    Returns the frequencies in hertz and the density in the signal's unit squared per hertz.
    """
    size = min(size, signal.shape[-1])
    taper = hann(size)
    spectra = np.fft.rfft(windows(signal, size=size, step=size - size // 2) * taper, norm="ortho")
    density = power(spectra).mean(axis=-2) / float(sample_rate * np.mean(taper**2))
    density[..., 1 : (size + 1) // 2] *= 2
    return np.fft.rfftfreq(size, 1 / sample_rate), density


def analytic_signal(signal: Floats) -> Array:
    """The signal plus j times its Hilbert transform."""
    size = signal.shape[-1]
    spectrum = zero_padded(np.fft.rfft(signal, norm="ortho"), size)
    spectrum[..., 1 : (size + 1) // 2] *= 2
    return np.fft.ifft(spectrum, norm="ortho", out=spectrum)


def squared_envelope_spectrum(signal: Floats) -> Floats:
    """|DFT(|analytic signal|^2) / L|^2, one-sided: equation 1 of the FDACNN paper. Bin k lies at k / duration."""
    return power(np.fft.rfft(power(analytic_signal(signal)), norm="forward"))
