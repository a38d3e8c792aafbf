"""The networks that map planes to log odds, pixel for pixel."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from wetgate.gate import network_input as gate
from wetgate.lab.training.networks import KNEE, conv
from wetgate.large import network_input as large


class DenseUNet(nn.Module):
    """Its first level is at half the size.

    Each plane is squashed from -3 to 3, and is half way there at its knee.
    """

    def __init__(self, knees: Sequence[float], widths: Sequence[int]) -> None:
        super().__init__()
        self.scales = nn.Buffer(1 / torch.tensor(knees)[:, None, None])
        self.first, self.last = conv(len(knees), widths[0], 4, 2), nn.Conv2d(widths[0], 4, 1)
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(fine, coarse, 2, 2), nn.ReLU(), conv(coarse, coarse))
            for fine, coarse in pairwise(widths)
        )
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.after = nn.ModuleList(conv(width, width) for width in widths)

    def forward(self, planes: Tensor) -> Tensor:
        def level(depth: int, features: Tensor) -> Tensor:
            if depth < len(self.down):
                coarse = self.up[depth](level(depth + 1, self.down[depth](features)))
                features = features + functional.interpolate(coarse, scale_factor=2)
            return features + self.after[depth](features)

        given = 3 * functional.softsign(planes * self.scales)
        return functional.pixel_shuffle(self.last(level(0, self.first(given))), 2).float()


def large_damage() -> nn.Module:
    """The planes of `large.network_input` in, the log odds that each pixel is damaged out."""
    return DenseUNet([2, KNEE / 2, *[KNEE] * (large.ONE_SIDED - large.ALONG_FLOW), 2], (16, 32, 32, 32))


def gate_dirt() -> nn.Module:
    """The planes of `gate.network_input` in, the log odds that gate dirt ever covers each pixel out."""
    return DenseUNet([*[KNEE] * gate.DIFFERENCES, 2, 2, 2], (16, 32, 32, 32))
