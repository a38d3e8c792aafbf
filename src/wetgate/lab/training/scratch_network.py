"""The network that judges a line."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from wetgate.scratches.network_input import INPUTS
from wetgate.scratches.projection import STRIPS


class Scratch(nn.Module):
    """The bands of `scratches.network_input` in. Out, for each strip: the log odds that the line is a scratch (the same
    on all), the log odds that this strip is scratched, the offset of its crest, its log width, and its brightness.

    A candidate is already centred, so the first layer reads a whole section at once. The rest work on pairs of strips.
    """

    def __init__(self, width: int = 64) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int, size: int = 1, stride: int = 1, gap: int = 1) -> nn.Sequential:
            padding = (0, gap * (size - 1) // 2)
            convolution = nn.Conv2d(inputs, outputs, (1, size), (1, stride), padding, (1, gap), bias=False)
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())

        self.across = nn.Sequential(layer(INPUTS, 96), layer(96, width, 4, 2))
        self.down = nn.ModuleList(layer(width, width, 3, gap=gap) for gap in (1, 3, 9))
        self.whole = nn.Sequential(layer(2 * width, width), layer(width, width))
        self.classifier = nn.Conv2d(width, 1, 1)
        self.strips = nn.Sequential(layer(width, width), nn.Conv2d(width, 2 * 4, 1))

    def forward(self, bands: Tensor) -> Tensor:
        pairs = self.across(bands[:, None].permute(0, 3, 1, 2))
        for layer in self.down:
            pairs = pairs + layer(pairs)
        whole = self.whole(torch.cat([pairs.mean(3, keepdim=True), pairs.amax(3, keepdim=True)], 1))
        each = self.strips(pairs + whole).reshape(-1, 4, 2, STRIPS // 2).transpose(2, 3).reshape(-1, 4, STRIPS)
        return torch.cat([self.classifier(whole)[:, 0] + 0 * each[:, :1], each], 1).float()
