"""The papers' layers.

An extractor is a module built from one sample's shape, which maps a batch of samples to features shaped
(batch, width). A head maps those to one logit for each state, and its last layer reads the embedding.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import prod

import torch
from torch import Tensor, nn
from torch.nn import functional

Network = Callable[[tuple[int, ...]], nn.Module]


class FusionExtractor(nn.Sequential):
    """Table 3's feature extractor, for samples shaped (planes, 64, 32)."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(
            *(nn.Conv2d(shape[0], 8, 3), nn.ReLU(), nn.BatchNorm2d(8), nn.MaxPool2d(2)),
            *(nn.Conv2d(8, 16, 3), nn.ReLU(), nn.BatchNorm2d(16), nn.MaxPool2d(2)),
            nn.Flatten(),
            nn.Linear(16 * 14 * 6, 680),
            *_dense([680, 300, 56, 28]),
        )


class FlatExtractor(nn.Sequential):
    """The plain DANN's extractor: table 3's last three dense layers, on the sample as one sequence."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(nn.Flatten(), *_dense([prod(shape), 300, 56, 28]))


class FoldingConv(nn.Conv2d):
    """A convolution of height 1 that folds each stride's points into channels, where its sizes allow.

    The sums are the same, but kernels are written for many channels and a stride of 1.
    """

    def forward(self, input: Tensor) -> Tensor:
        _, channels, _, points = input.shape
        stride, kernel, padding = self.stride[1], self.kernel_size[1], int(self.padding[1])
        if stride == 1 or kernel % stride or padding % stride or points % stride:
            return super().forward(input)

        def folded(values: Tensor) -> Tensor:
            return values.permute(0, 2, 3, 1).reshape(len(values), 1, -1, stride * channels).permute(0, 3, 1, 2)

        return functional.conv2d(folded(input), folded(self.weight), self.bias, padding=(0, padding // stride))


class QuickDropout(nn.Dropout):
    """Dropout that reads each mask from its own offset in one long one, which is far quicker than drawing it afresh."""

    _stretch = torch.empty(0)

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        if len(self._stretch) != 2 * input.numel():
            self._stretch = functional.dropout(input.new_ones(2 * input.numel()), self.p)
        mask = self._stretch[int(torch.randint(input.numel(), ())) :]
        return input * mask.as_strided(input.shape, input.stride())


class WaveformExtractor(nn.Module):
    """M1 to M5: blocks of convolution, batch norm, ReLU, max pool and dropout, on samples shaped (channels, 1, points).

    The layers are two-dimensional ones of height 1, as only those have the fast channels-last kernels. Each filter's
    output is averaged over the window, since a window starts at any angle of the shaft. Batch norm would
    take out a convolution's bias, so it has none. Pooling before the ReLU gives the same, and halves the ReLU's work.
    """

    def __init__(
        self, channels: int, *, filters: Sequence[int], kernels: Sequence[int], stride: int, dropout: float
    ) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for index, ((before, after), kernel) in enumerate(zip(pairwise([channels, *filters]), kernels, strict=True)):
            convolution = FoldingConv(
                before, after, (1, kernel), (1, 1 if index else stride), (0, kernel // 2), bias=False
            )
            pool = nn.MaxPool2d((1, 2))
            self.blocks.append(
                nn.Sequential(convolution, nn.BatchNorm2d(after), pool, nn.ReLU(inplace=True), QuickDropout(dropout))
            )

    @property
    def convolutions(self) -> list[nn.Conv2d]:
        return [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)]

    def forward(self, windows: Tensor) -> Tensor:
        return self.blocks(windows).mean(dim=(2, 3))


def tunable_head(widths: Sequence[int], *, states: int) -> nn.Sequential:
    """M6: dense layers from `widths[0]` features through the other widths, and then the output layer.

    It first standardises the features, which at another speed share a large offset and spread little around it.
    """
    return nn.Sequential(nn.BatchNorm1d(widths[0], affine=False), *_dense(widths), nn.Linear(widths[-1], states))


def feature_width(extractor: nn.Module, shape: tuple[int, ...]) -> int:
    """How many features an extractor makes of a sample. It leaves the extractor in evaluation mode."""
    with torch.no_grad():
        return extractor.eval()(torch.zeros(1, *shape)).shape[1]


def _dense(widths: Sequence[int]) -> list[nn.Module]:
    return [layer for before, after in pairwise(widths) for layer in (nn.Linear(before, after), nn.ReLU())]
