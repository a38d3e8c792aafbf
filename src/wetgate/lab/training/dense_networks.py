"""The networks that map planes to planes of the same size."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from wetgate.gate import network_input as gate
from wetgate.lab.training.networks import KNEE, conv
from wetgate.large import network_input as large
from wetgate.scratches import fill_input


class DenseUNet(nn.Module):
    """Its first level is at half the size, and each further one is smaller by its (rows, columns) of `strides`.

    Each plane is squashed from -3 to 3, and is half way there at its knee.
    """

    def __init__(
        self, knees: Sequence[float], widths: Sequence[int], outputs: int, strides: Sequence[tuple[int, int]] = ()
    ) -> None:
        super().__init__()
        self.scales = nn.Buffer(1 / torch.tensor(knees)[:, None, None])
        self.strides, pairs = strides or [(2, 2)] * (len(widths) - 1), list(pairwise(widths))
        self.first, self.last = conv(len(knees), widths[0], 4, 2), nn.Conv2d(widths[0], 4 * outputs, 1)
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(*pair, stride, stride), nn.ReLU(), conv(pair[1], pair[1]))
            for pair, stride in zip(pairs, self.strides, strict=True)
        )
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairs)
        self.after = nn.ModuleList(conv(width, width) for width in widths)

    def forward(self, planes: Tensor) -> Tensor:
        def level(depth: int, features: Tensor) -> Tensor:
            if depth < len(self.strides):
                coarse = self.up[depth](level(depth + 1, self.down[depth](features)))
                features = features + functional.interpolate(coarse, scale_factor=self.strides[depth])
            return features + self.after[depth](features)

        given = 3 * functional.softsign(planes * self.scales)
        return functional.pixel_shuffle(self.last(level(0, self.first(given))), 2).float()


def large_damage() -> nn.Module:
    """The planes of `large.network_input` in, the log odds that each pixel is damaged out."""
    return DenseUNet([2, KNEE / 2, *[KNEE] * (large.ONE_SIDED - large.ALONG_FLOW), 2], (16, 32, 32, 32), 1)


def gate_dirt() -> nn.Module:
    """The planes of `gate.network_input` in, the log odds that gate dirt ever covers each pixel out."""
    return DenseUNet([*[KNEE] * gate.DIFFERENCES, 2, 2, 2], (16, 32, 32, 32), 1)


class ScratchFill(nn.Module):
    """The planes of `scratches.fill_input` in. Out: what to add to the first three, and how much of their own detail;
    the opacity; and the log odds that the pixel is scratched."""

    def __init__(self) -> None:
        super().__init__()
        knees = [4 * KNEE] * fill_input.TONE + [2, 2, KNEE / 2]
        self.body = DenseUNet(knees, (32, 32, 32), 6, [(2, 2), (4, 2)])

    def forward(self, planes: Tensor) -> Tensor:
        change, gain, opacity, odds = self.body(torch.cat([planes, planes[:, :1]], 1)).split([3, 1, 1, 1], 1)
        return torch.cat([KNEE * change * odds.sigmoid(), gain / 2 * odds.sigmoid(), opacity / 4, odds], 1)
