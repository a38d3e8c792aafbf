"""The networks. Each takes the planes or features that the product computes, so all scaling lives inside it."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from wetgate.dirt import close_ups, crops, segmentation
from wetgate.dirt.detector import FEATURES
from wetgate.fill import sources, surround
from wetgate.models.sparse_grid import LEVELS
from wetgate.timeline.window import MOST_NEIGHBOURS

KNEE = 0.08  # of the contrast: differences beyond this are compressed, so that faint and strong damage look alike
FEATURE_NOISE = 0.15  # deviations


class Standardised(nn.Module):
    """Brings features of any scale and skew to about a unit's spread."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.knees = nn.Buffer(examples.abs().median(0).values / 2 + examples.abs().mean(0) / 20 + 1e-4)
        bent = self._bent(examples)
        self.middle, self.spread = nn.Buffer(bent.mean(0)), nn.Buffer(bent.std(0) + 1e-3)

    def _bent(self, features: Tensor) -> Tensor:
        return torch.sign(features) * torch.log(1 + features.abs() / self.knees)

    def forward(self, features: Tensor) -> Tensor:
        return ((self._bent(features) - self.middle) / self.spread).clamp(-5, 5)


def _perceptron(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, 64), nn.SiLU(), nn.Linear(64, 1))


def prefilter(examples: Tensor) -> nn.Module:
    """A blob's features in, the log odds that it is dirt out."""
    return nn.Sequential(Standardised(examples), _perceptron(examples.shape[1], 128))


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (size - 1) // 2
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


def _small_eye(planes: int) -> nn.Sequential:
    return nn.Sequential(conv(planes, 16, 4, 2), conv(16, 32, 2, 2), conv(32, 32), conv(32, 16, 2, 2), nn.Flatten())


class Classifier(nn.Module):
    """An outline's features and crops in, the log odds that it is dirt out."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.features = Standardised(examples)
        self.near = nn.Sequential(
            conv(crops.PLANES, 16, 4, 2), conv(16, 32), conv(32, 48, 2, 2), conv(48, 48), conv(48, 64, 2, 2)
        )
        self.wide, self.close = _small_eye(crops.WIDE_PLANES), _small_eye(close_ups.PLANES)
        self.layers = _perceptron(len(FEATURES) + 4 * 64, 160)
        self.scales = nn.Buffer(torch.full((crops.PLANES, 1, 1), 1 / (2 * KNEE)))
        self.scales[[crops.TONE, crops.MATTE]] = 1

    def forward(self, features: Tensor, near: Tensor, wide: Tensor, close: Tensor) -> Tensor:
        given = [functional.softsign(each) for each in (near * self.scales, wide / (2 * KNEE), close / (2 * KNEE))]
        measured = self.features(features)
        if self.training:
            mirrored, turned = [axis for axis in (2, 3) if torch.rand(()) < 0.5], torch.rand(()) < 0.5
            given = [(each.transpose(2, 3) if turned else each).flip(mirrored) for each in given]
            given = [each.contiguous(memory_format=torch.channels_last) for each in given]
            # Or it would know each shot by the features that all its outlines share.
            measured = measured + FEATURE_NOISE * torch.randn_like(measured)
        seen = self.near(given[0])
        parts = measured, seen.mean((2, 3)), seen[:, :, 1, 1], self.wide(given[1]), self.close(given[2])
        return self.layers(torch.cat(parts, 1)).float()


def _gathered(layer: Any, features: Tensor, table: Tensor) -> Tensor:
    """A linear layer and its ReLU, over the rows of features that each row of the table names."""
    return layer(features.index_select(0, table.reshape(-1)).reshape(-1, layer.in_features)).relu()


class UNet(nn.Module):
    """A U-Net over a sparse grid: (cells, inputs) in, (cells, widths[0]) out. Its convolutions gather rows and
    multiply."""

    def __init__(self, inputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.widths, self.first = widths, nn.Linear(inputs, widths[0])
        self.before, self.after = (nn.ModuleList(nn.Linear(9 * width, width) for width in widths) for _ in range(2))
        self.down = nn.ModuleList(nn.Linear(4 * fine, coarse) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(nn.Linear(coarse, 4 * fine) for fine, coarse in pairwise(widths))

    def forward(self, given: Tensor, tables: tuple[Tensor, ...]) -> Tensor:
        around, children, parents = tables[:LEVELS], tables[LEVELS : 2 * LEVELS - 1], tables[2 * LEVELS - 1 :]

        def level(depth: int, features: Tensor) -> Tensor:
            features = features + _gathered(self.before[depth], features, around[depth])
            if depth + 1 < LEVELS:
                coarse = level(depth + 1, _gathered(self.down[depth], features, children[depth]))
                quarters = self.up[depth](coarse).reshape(-1, self.widths[depth])
                features = (features + quarters.index_select(0, parents[depth])).relu()
            return features + _gathered(self.after[depth], features, around[depth])

        return level(0, self.first(given).relu())


class Squashed(nn.Module):
    """(cells, 4, planes) in, (cells, 4 * planes) from -3 to 3 out. Each plane is half way there at its knee."""

    def __init__(self, knees: list[float]) -> None:
        super().__init__()
        self.width, self.scales = 4 * len(knees), nn.Buffer(1 / torch.tensor(4 * knees))

    def forward(self, planes: Tensor) -> Tensor:
        return 3 * functional.softsign(planes.reshape(-1, self.width) * self.scales)


class Matte(nn.Module):
    """The planes and tables of `dirt.segmentation` in, the log odds that each pixel is under dirt out."""

    def __init__(self) -> None:
        super().__init__()
        self.squashed = Squashed([2 * KNEE] * segmentation.DIFFERENCES + [2, 40, 0.05, 2])
        self.body = UNet(4 * segmentation.PLANES, (16, 32, 48))
        self.out = nn.Sequential(nn.Linear(4 * segmentation.PLANES + 16, 32), nn.ReLU(), nn.Linear(32, 4))

    def forward(self, planes: Tensor, *tables: Tensor) -> Tensor:
        given = self.squashed(planes)
        return self.out(torch.cat([given, self.body(given, tables)], 1)).float()


class Fill(nn.Module):
    """The planes of `fill.surround` and `fill.sources` in, with the sparse grid's pixel for each of the latter.
    Out, (5, pixels): three tones, the opacity, and the share of grain's energy that is in them.

    The result is a weighted mean of the aligned neighbours, a smooth interpolation, and the frame itself with
    G = aF + (1 - a)I solved for I, plus a small correction. a U-Net reads the surround at the proxy's size;
    a perceptron then sets the weights and the opacity for each full-size pixel.
    """

    SOURCES = 2 + MOST_NEIGHBOURS
    WARP_KEEPS = 0.6  # of the energy of a neighbour's finest grain
    CONTEXT = 16  # features that the U-Net gives each pixel

    def __init__(self) -> None:
        super().__init__()
        self.squashed = Squashed([2 * KNEE] * surround.LIKELY + [2, 1, 2, 2, 2, 0.05])
        self.body, self.context = UNet(4 * surround.PLANES, (32, 48, 48)), nn.Linear(32, 4 * self.CONTEXT)
        self.summary = nn.Buffer(self._summary())
        widths = self.CONTEXT + len(self.summary), 32, 32, self.SOURCES + 4
        self.head: Any = nn.ModuleList(nn.Linear(*each) for each in pairwise(widths))

    @classmethod
    def _summary(cls) -> Tensor:
        """Each source's brightness against the likely; the frame's and neighbours' colour against the smooth."""
        rows, tints = torch.zeros(13, sources.PLANES), torch.tensor([[0.7, 0, -0.7], [-0.4, 0.8, -0.4]])
        for k in range(cls.SOURCES):
            rows[k, 3 * k : 3 * k + 3], rows[k, sources.LIKELY] = 1 / 3, -1
        rows[6:8, :6] = torch.cat([tints, -tints], 1)
        rows[8:10, sources.SMOOTH : sources.LIKELY] = torch.cat(
            [-tints, *[tints / MOST_NEIGHBOURS] * MOST_NEIGHBOURS], 1
        )
        rows[:10] /= 2 * KNEE
        rows[10:, sources.LIKELY :] = torch.diag(torch.tensor([0.5, 1, 0.5]))
        return rows

    def forward(self, planes: Tensor, tones: Tensor, places: Tensor, *tables: Tensor) -> Tensor:
        context = self.context(self.body(self.squashed(planes), tables)).reshape(-1, self.CONTEXT)
        with torch.autocast("cpu", enabled=False):
            own = 3 * functional.softsign(self.summary @ tones)
        output = torch.cat([context.index_select(0, places).T, own.to(context.dtype)])
        for depth, layer in enumerate(self.head):  # pixels run along the rows, where ONNX Runtime is fastest
            output = torch.addmm(layer.bias[:, None], layer.weight, output.relu() if depth else output)
        odds, opacity, correction = output.float().split([self.SOURCES, 1, 3])
        odds, opacity = odds.clamp(-20, 20).exp(), opacity.sigmoid()
        weights = odds / odds.sum(0, keepdim=True)
        through, others = weights[:1] / (1 - 0.85 * opacity), weights[1:]
        mixed = torch.cat([through, others])[:, None] * tones[: sources.LIKELY].reshape(self.SOURCES, 3, -1)
        grain = (through * (1 - opacity)) ** 2 + self.WARP_KEEPS * (others[1:] * others[1:]).sum(0, keepdim=True)
        return torch.cat([mixed.sum(0) + KNEE * correction, opacity, grain])
