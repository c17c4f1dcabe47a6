import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gearwise.signal.bands import ShortTimeSpectrum, low_pass
from gearwise.signal.orders import envelope_order_spectrum, order_spectrum, resample_by_angle
from gearwise.signal.speed import Rotation

RATE = 20_480
TIME = np.arange(2 * RATE) / RATE
TURNS = 20 * TIME + 2 * TIME**2
RUN_UP = Rotation(np.r_[TIME, 2], np.r_[TURNS, 48])


def test_a_tone_that_follows_the_shaft_is_a_plain_sine_by_angle():
    angular = resample_by_angle(np.sin(2 * np.pi * 7 * TURNS), sample_rate=RATE, rotation=RUN_UP, points_per_turn=64)
    np.testing.assert_allclose(angular, np.sin(2 * np.pi * 7 * np.arange(48 * 64) / 64), atol=1e-3)


@given(st.integers(1, 30))
def test_an_order_stays_one_line_through_a_run_up(order):
    signal = 2 * np.sin(2 * np.pi * order * TURNS) + np.sin(2 * np.pi * 5000 * TIME)
    orders, amplitude = order_spectrum(signal, sample_rate=RATE, rotation=RUN_UP, max_order=40)
    assert orders[amplitude.argmax()] == pytest.approx(order)
    assert amplitude.max() == pytest.approx(2, rel=0.03)
    assert amplitude[np.abs(orders - order) > 0.2].max() < 0.02


def test_modulation_shows_at_its_order_in_the_envelope():
    signal = (1 + 0.5 * np.cos(2 * np.pi * 3.5 * TURNS)) * np.sin(2 * np.pi * 4000 * TIME)
    orders, amplitude = envelope_order_spectrum(
        signal, sample_rate=RATE, rotation=RUN_UP, band_hz=(3000, 5000), max_order=10
    )
    assert orders[amplitude.argmax()] == pytest.approx(3.5)
    assert amplitude.max() == pytest.approx(0.5, rel=0.03)


@pytest.mark.parametrize("cutoff_hz", [200, 2000])
@pytest.mark.parametrize("way", ["low_pass", "below", "decimated"])
def test_a_low_band_keeps_the_low_tone_alone(cutoff_hz, way):
    signal = np.sin(2 * np.pi * 90 * TIME) + np.sin(2 * np.pi * 3000 * TIME)
    if way == "low_pass":
        low, rate = low_pass(signal, sample_rate=RATE, cutoff_hz=cutoff_hz)
    else:
        low, rate = getattr(ShortTimeSpectrum(signal, sample_rate=RATE), way)(cutoff_hz)
    assert len(low) / rate == pytest.approx(2, abs=0.01)
    middle = np.arange(len(low) // 10, len(low) * 9 // 10)
    np.testing.assert_allclose(low[middle], np.sin(2 * np.pi * 90 * middle / rate), atol=0.01)


@given(st.floats(2300, 2800))
def test_a_steady_tone_near_the_edge_of_a_band_barely_beats(tone_hz):
    short_time = ShortTimeSpectrum(np.sin(2 * np.pi * tone_hz * TIME), sample_rate=RATE)
    (envelope,), _ = short_time.envelopes([(128, 256)], rate_hz=1000)
    assert envelope[200:-200].std() < 0.06
