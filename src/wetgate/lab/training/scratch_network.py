"""The network that judges a line."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from wetgate.lab.training.networks import compressed
from wetgate.scratches import band


class Scratch(nn.Module):
    """The planes of `scratches.band` in. Out, for each strip: the log odds that the line is a scratch (the same
    on all), the log odds that this strip is scratched, the offset of its crest, its log width, and its brightness."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int, size: tuple[int, int], **options: Any) -> nn.Sequential:
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, size, bias=False, **options), nn.BatchNorm2d(outputs), nn.ReLU()
            )

        self.across = nn.Sequential(
            layer(16, 32, (1, 6), stride=(1, 2)),
            layer(32, 32, (3, 4), stride=(1, 2), padding=(1, 0)),
            layer(32, width, (1, 4)),
        )
        self.down = nn.ModuleList(layer(width, width, (3, 1), padding=(gap, 0), dilation=(gap, 1)) for gap in (1, 3, 9))
        self.whole = nn.Sequential(layer(2 * width, width, (1, 1)), layer(width, width, (1, 1)))
        self.verdict = nn.Conv2d(width, 1, 1)
        self.strips = nn.Sequential(layer(width, width, (1, 1)), nn.Conv2d(width, 4, 1))

    def forward(self, planes: Tensor) -> Tensor:
        sections, luma = planes[:, : band.SECTIONS], planes[:, :1]
        changes = (luma - planes[:, 3:7]) * planes[:, -1:]
        faint = compressed(8 * torch.cat([sections, changes], 1))
        strips = self.across(torch.cat([faint, compressed(planes[:, :2]), planes[:, band.SECTIONS :]], 1))
        for layer in self.down:
            strips = strips + layer(strips)
        whole = self.whole(torch.cat([strips.mean(2, keepdim=True), strips.amax(2, keepdim=True)], 1))
        each = self.strips(strips + whole)
        return torch.cat([self.verdict(whole) + 0 * each[:, :1], each], 1).float()[..., 0]
