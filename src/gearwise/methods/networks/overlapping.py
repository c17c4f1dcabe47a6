"""What a second thread does while a network trains. Each sum stays whole in one thread, so no model depends on it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

Item = TypeVar("Item")
Made = TypeVar("Made")


def made_ahead(make: Callable[[Item], Made], items: Iterable[Item]) -> Iterator[Made]:
    """`map(make, items)`, with each result made while the one before it is in use."""
    with _helpers(1) as helper:
        coming: deque[Future[Made]] = deque()
        for item in items:
            coming.append(helper.submit(make, item))
            if len(coming) > 1:
                yield coming.popleft().result()
        yield from map(Future.result, coming)


def side_by_side(make: Callable[[Item], Made], items: Iterable[Item], *, device: torch.device) -> list[Made]:
    """`map(make, items)`, two at a time where the work is the CPU's."""
    with _helpers(2 if device.type == "cpu" else 1) as helpers:
        return list(helpers.map(make, items))


@contextmanager
def backward_beside(layers: Sequence[nn.Conv2d]) -> Iterator[Callable[[Tensor], None]]:
    """Yields a `backward` that leaves the weights of `layers` to the second thread, as no other gradient needs theirs.

    Each layer must run once in a pass, on an input that has a gradient. Its `weight.grad` is set, not added to.
    """
    pending: list[Future[None]] = []

    def hand_over(layer: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        def set_gradient(upstream: Tensor) -> None:
            gradient = conv2d_weight(inputs[0].detach(), layer.weight.shape, upstream, layer.stride, layer.padding)
            layer.weight.grad = torch.empty_like(layer.weight).copy_(gradient)  # fused Adam needs the weights' layout

        output.register_hook(lambda upstream: pending.append(helper.submit(set_gradient, upstream)))

    def backward(loss: Tensor) -> None:
        torch.autograd.backward(loss)
        while pending:
            pending.pop().result()

    with _helpers(1) as helper, ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.requires_grad_(False).register_forward_hook(hand_over))
        yield backward


def _helpers(count: int) -> ThreadPoolExecutor:
    """A new thread would otherwise start with one of torch's own for every core."""
    return ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(torch.get_num_threads(),))
