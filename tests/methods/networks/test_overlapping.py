import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gearwise.methods.networks.architectures import WaveformExtractor
from gearwise.methods.networks.devices import placed, repeatable
from gearwise.methods.networks.overlapping import backward_beside, made_ahead


@given(st.lists(st.integers()))
def test_each_item_is_made_once_and_in_order(items):
    seen = []
    assert list(made_ahead(lambda item: seen.append(item) or -item, items)) == [-item for item in items]
    assert seen == items


def test_an_error_in_the_second_thread_reaches_the_first():
    with pytest.raises(ZeroDivisionError):
        list(made_ahead(lambda item: 1 / item, [1, 0, 1]))


@settings(max_examples=20)
@given(channels=st.integers(1, 3), kernel=st.integers(1, 5), stride=st.integers(1, 2))
def test_gradients_from_the_second_thread_are_autograds_own(channels, kernel, stride):
    with repeatable(0):
        plain = WaveformExtractor(channels, filters=[4, 6, 5], kernels=[kernel] * 3, stride=stride, dropout=0)
        shared, windows = copy.deepcopy(placed(plain, torch.device("cpu"))), torch.randn(3, channels, 1, 64)
        plain(windows).square().sum().backward()
        with backward_beside(shared.convolutions[1:]) as backward:
            backward(shared(windows).square().sum())
    for own, other in zip(shared.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(own.grad, other.grad)
        assert own.grad.stride() == other.grad.stride()
