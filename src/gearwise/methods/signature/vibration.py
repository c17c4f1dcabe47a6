"""The views of vibration. Each is shaped (windows, channels, points).

The views in hertz show how the housing rings, which a change of speed leaves in place. The views in shaft orders show
what strikes it, and so follow the fault rather than the assembly.
"""

from functools import lru_cache

import numpy as np

from gearwise.arrays import Floats
from gearwise.signal.bands import FRAME, ShortTimeSpectrum
from gearwise.signal.orders import resample_by_angle
from gearwise.signal.spectra import fast_length, hann, power, zero_padded
from gearwise.signal.speed import Rotation, local_median
from gearwise.signal.windows import windows

BINS = 448
"""The bins kept of each short spectrum. The top eighth shows the recorder's anti-alias filter, not the machine."""
TOP = BINS / FRAME
"""The highest frequency used, as a share of the sample rate."""
TREND_BINS = 15
"""The width of the slow trend that is taken out of the spectrum, since speed and load move it most."""
ENVELOPE_BANDS = ((64, 192), (192, 320), (320, BINS))
MAX_ORDER = 96
MAX_ENVELOPE_ORDER = 24
DYNAMIC_RANGE = 1e-9
"""Power this far under a channel's mean is rounding noise, or the stop band of a filter."""


def hertz_views(short_time: ShortTimeSpectrum, *, spans: Floats) -> dict[str, Floats]:
    """Views of the short-time spectrum over each of `spans`, which are (start, end) shares of the signal's length."""
    spectra = np.ascontiguousarray(short_time.frames[..., 1 : BINS + 1])
    powers = _floored(power(spectra))
    pooling = _pooling(spans, powers.shape[1])
    # The mean power is ruled by the impacts, and the mean of its logs by the quiet between them.
    levels, quiet = np.log(pooling @ powers), pooling @ np.log(powers)
    views = {
        "spectrum": levels - smoothed(levels, width=TREND_BINS),
        "background": quiet - smoothed(quiet, width=TREND_BINS / 2),
        "impacts": _in_bands(levels - quiet, bins=8),
        "level": _in_bands(levels, bins=32),
    }
    if len(spectra) > 1:
        # How neighbouring sensors move together depends on where a force enters the housing, not on how strong it is.
        cross = spectra[1:].conj()
        cross *= spectra[:-1]
        cross *= 2 / (powers[:-1] + powers[1:])
        pooled = (pooling @ cross.view(powers.dtype)).view(cross.dtype)
        views["cross"] = np.concatenate([pooled.real, pooled.imag])
    return {name: view.swapaxes(0, 1) for name, view in views.items()}


def order_views(short_time: ShortTimeSpectrum, *, rotation: Rotation, starts: Floats, turns: int) -> dict[str, Floats]:
    """Views of the windows that begin at `starts` turns of the shaft and last for `turns`."""

    def order_spectra(signal: Floats, sample_rate: float, max_order: int) -> Floats:
        points_per_turn = 5 * max_order // 2
        angular = resample_by_angle(signal, sample_rate=sample_rate, rotation=rotation, points_per_turn=points_per_turn)
        size = turns * points_per_turn
        first = np.minimum((starts * points_per_turn).astype(np.intp), angular.shape[1] - size)
        spectra = np.fft.rfft(windows(angular, size=size, step=1)[:, first] * hann(size), norm="forward")
        return _floored(power(spectra[..., 1 : max_order * turns + 1]))

    shaft_hz = rotation.rpm / 60
    lines = order_spectra(*short_time.below(min(MAX_ORDER * shaft_hz, TOP * short_time.sample_rate)), MAX_ORDER)
    envelopes, rate = short_time.envelopes(ENVELOPE_BANDS, rate_hz=2.5 * MAX_ENVELOPE_ORDER * shaft_hz)
    envelopes = envelopes.reshape(-1, envelopes.shape[-1])
    envelope_lines = order_spectra(envelopes - envelopes.mean(axis=1, keepdims=True), rate, MAX_ENVELOPE_ORDER)
    views = {
        "order": _above_floor(lines, width=4 * turns),
        "envelope": _above_floor(envelope_lines, width=4 * turns),
        # An unbalance's force grows with the square of the speed, and so its power with the fourth.
        "shaft": np.log(lines[..., turns - 1 : turns]) - np.float32(4 * np.log(shaft_hz)),
    }
    return {name: view.swapaxes(0, 1) for name, view in views.items()}


def smoothed(rows: Floats, *, width: float) -> Floats:
    """Each row smoothed with a Gaussian of `width` points."""
    points = rows.shape[-1]
    size, response, coverage = _gaussian(points, width)
    return np.fft.irfft(np.fft.rfft(zero_padded(rows, size), norm="forward") * response, size)[..., :points] / coverage


@lru_cache(maxsize=16)
def _gaussian(points: int, width: float) -> tuple[int, Floats, Floats]:
    """A length to filter at without wrapping, the filter's response, and what it makes of a row of ones."""
    size = fast_length(points + int(4 * width) + 1)
    offsets = np.minimum(np.arange(size), size - np.arange(size)) / width
    response = np.fft.rfft(np.where(offsets < 4, np.exp(-0.5 * offsets**2), 0)).real
    coverage = np.fft.irfft(np.fft.rfft(np.ones(points), size, norm="forward") * response, size)[:points]
    return size, response.astype(np.float32), coverage.astype(np.float32)


def _in_bands(spectrum: Floats, *, bins: int) -> Floats:
    return (spectrum.reshape(-1, bins) @ np.full(bins, 1 / bins, np.float32)).reshape(*spectrum.shape[:-1], -1)


def _floored(powers: Floats) -> Floats:
    sample = powers[:, :: max(powers.shape[1] // 8, 1)]
    powers += (np.einsum("cwp->c", sample) * (DYNAMIC_RANGE / sample[0].size) + 1e-30)[:, None, None]
    return powers


def _pooling(spans: Floats, frames: int) -> Floats:
    """The matrix that averages the frames in each span."""
    edges = np.arange(frames + 1) / frames
    overlap = np.maximum(np.minimum(spans[:, 1:], edges[1:]) - np.maximum(spans[:, :1], edges[:-1]), 0)
    return (overlap / overlap.sum(axis=1, keepdims=True)).astype(np.float32)


def _above_floor(lines: Floats, *, width: int) -> Floats:
    """How far each line stands above the local floor, in logs, with the floor's own dips pressed flat."""
    return np.log(1 + lines / (2 * local_median(lines, width=width)))
