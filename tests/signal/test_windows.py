import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gearwise.signal.windows import covering_starts, windows

sizes = st.integers(1, 60)


@given(length=st.integers(0, 200), size=sizes, step=sizes, order=st.sampled_from("CF"))
def test_windows_are_the_slices_at_each_step(length, size, step, order):
    signal = np.arange(2 * length).reshape(2, length, order=order)
    expected = [signal[:, start : start + size].tolist() for start in range(0, length - size + 1, step)]
    assert windows(signal, size=size, step=step).swapaxes(0, 1).tolist() == expected


def test_overlap_costs_no_memory_and_cannot_be_written_through():
    signal = np.zeros(100_000)
    assert np.shares_memory(windows(signal, size=2048, step=100), signal)
    assert not windows(signal, size=2048, step=100).flags.writeable


@given(spare=st.integers(0, 500), size=sizes, step=sizes)
def test_covering_starts_reach_both_ends_in_small_steps(spare, size, step):
    starts = covering_starts(size + spare, size=size, step=step)
    assert (starts[0], starts[-1]) == (0, spare)
    assert (np.diff(starts) <= step).all()
