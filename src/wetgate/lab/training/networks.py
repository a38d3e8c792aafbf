"""The networks. Each takes the planes or clues that the product computes, so all scaling lives inside it."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from wetgate.dirt import matte, portraits
from wetgate.dirt.cascade import FEATURES
from wetgate.fill import tile

KNEE = 0.08  # of the contrast: differences beyond this are compressed, so that faint and stark damage look alike


def compressed(differences: Tensor) -> Tensor:
    return 3 * differences / (differences.abs() + 2 * KNEE)


class Clues(nn.Module):
    """Brings clues of any scale and skew to about a unit's spread."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.knees = nn.Buffer(examples.abs().median(0).values / 2 + examples.abs().mean(0) / 20 + 1e-4)
        bent = self._bent(examples)
        self.middle, self.spread = nn.Buffer(bent.mean(0)), nn.Buffer(bent.std(0) + 1e-3)

    def _bent(self, clues: Tensor) -> Tensor:
        return torch.sign(clues) * torch.log(1 + clues.abs() / self.knees)

    def forward(self, clues: Tensor) -> Tensor:
        return ((self._bent(clues) - self.middle) / self.spread).clamp(-5, 5)


def _perceptron(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, 64), nn.SiLU(), nn.Linear(64, 1))


def sieve(examples: Tensor) -> nn.Module:
    """A blob's clues in, the log odds that it is dirt out."""
    return nn.Sequential(Clues(examples), _perceptron(examples.shape[1], 64))


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (size - 1) // 2
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class Verdict(nn.Module):
    """An outline's features and portrait in, the log odds that it is dirt out."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.clues = Clues(examples[:, : len(FEATURES)])
        self.eye = nn.Sequential(conv(7, 32, 4, 2), conv(32, 32), conv(32, 48, 2, 2), conv(48, 48), conv(48, 48, 3, 2))
        self.layers = _perceptron(len(FEATURES) + 2 * 48, 128)

    def forward(self, evidence: Tensor) -> Tensor:
        planes = evidence[:, len(FEATURES) :].reshape(-1, portraits.PLANES, portraits.SIDE, portraits.SIDE)
        if self.training:
            planes = planes.flip([axis for axis in (2, 3) if torch.rand(()) < 0.5])
            planes = planes.transpose(2, 3) if torch.rand(()) < 0.5 else planes
        here, covered = planes[:, :1], planes[:, 5:]
        changes = torch.cat([here - here.mean((2, 3), keepdim=True), here - planes[:, 1:5]], 1)
        given = torch.cat([compressed(changes), 2 * here - 1, 2 * covered], 1)
        seen = self.eye(given.contiguous(memory_format=torch.channels_last) if self.training else given)
        pooled = torch.cat([seen.mean((2, 3)), seen[:, :, 1:3, 1:3].mean((2, 3))], 1)
        return self.layers(torch.cat([self.clues(evidence[:, : len(FEATURES)]), pooled], 1)).float()


class Hourglass(nn.Module):
    """A two-level U-Net that does nearly all its work at half and quarter size."""

    def __init__(self, inputs: int, outputs: int, middle: int, deep: int) -> None:
        super().__init__()
        self.fine = conv(inputs, 16, 1)
        self.down = nn.Sequential(conv(inputs, middle, 2, 2), conv(middle, middle))
        self.deep = nn.Sequential(
            conv(middle, deep, 2, 2), conv(deep, deep), conv(deep, deep, dilation=2), conv(deep, middle, 1)
        )
        self.up = nn.Sequential(conv(middle, middle), conv(middle, 16, 1))
        self.out = nn.Sequential(conv(16, 16, 1), nn.Conv2d(16, outputs, 1))

    def forward(self, planes: Tensor) -> Tensor:
        half = self.down(planes)
        half = self.up(half + functional.interpolate(self.deep(half), scale_factor=2))
        return self.out(self.fine(planes) + functional.interpolate(half, scale_factor=2, mode="bilinear"))


class Matte(nn.Module):
    """The planes of `dirt.matte` in, the log odds that each pixel is under dirt out."""

    def __init__(self) -> None:
        super().__init__()
        self.body = Hourglass(matte.PLANES, 1, 32, 48)

    def forward(self, planes: Tensor) -> Tensor:
        given = torch.cat(
            [compressed(planes[:, :5]), 2 * planes[:, 5:6] - 1, 40 * planes[:, 6:7], 2 * planes[:, 7:]], 1
        )
        return self.body(given).float()


class Fill(nn.Module):
    """The planes of `fill.tile` in; three tones, the opacity, and the share of grain's energy in them, out.

    The result is a weighted mean of the aligned neighbours, a smooth interpolation, and the frame itself with
    G = aF + (1 - a)I solved for I, plus a small correction. The network sets the weights and the opacity.
    """

    SOURCES = 2 + tile.NEIGHBOURS
    WARP_KEEPS = 0.6  # of the energy of a neighbour's finest grain

    def __init__(self) -> None:
        super().__init__()
        self.body = Hourglass(16, self.SOURCES + 4, 32, 48)
        self.summary = nn.Buffer(self._summary()[..., None, None])

    @staticmethod
    def _summary() -> Tensor:
        """Brightness of each source against the smooth one; the colour of the frame and of the neighbours' mean."""
        axes = torch.tensor([[1 / 3, 1 / 3, 1 / 3], [0.7, 0, -0.7], [-0.4, 0.8, -0.4]])
        rows = torch.zeros(16, tile.PLANES)
        rows[:3, tile.SEEN : tile.SEEN + 3] = axes
        for k in range(tile.NEIGHBOURS):
            colour = slice(tile.BORROWED + 3 * k, tile.BORROWED + 3 * k + 3)
            rows[3 + k, colour], rows[7:9, colour], rows[9 + k, tile.ERRORS + k] = (
                axes[0],
                axes[1:] / tile.NEIGHBOURS,
                1,
            )
        rows[:9, tile.SMOOTH : tile.SMOOTH + 3] = -axes[[0, 1, 2, 0, 0, 0, 0, 1, 2]]
        rows[13, tile.SMOOTH : tile.SMOOTH + 3] = axes[0] / 4
        rows[14, tile.HOLE] = rows[15, tile.HINT] = KNEE
        return rows

    def forward(self, planes: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            given = compressed(functional.conv2d(planes, self.summary))
        said = self.body(given).float()
        odds, opacity = (
            said[:, : self.SOURCES].clamp(-20, 20).exp(),
            torch.sigmoid(said[:, self.SOURCES : self.SOURCES + 1]),
        )
        weights = odds / odds.sum(1, keepdim=True)  # ONNX Runtime's softmax across planes is slow
        own = weights[:, :1] / (1 - 0.85 * opacity)
        tones = own * planes[:, :3] + KNEE * said[:, -3:]
        for k in range(1, self.SOURCES):
            tones = tones + weights[:, k : k + 1] * planes[:, 3 * k : 3 * k + 3]
        grain = (own * (1 - opacity)) ** 2 + self.WARP_KEEPS * weights[:, 2:].square().sum(1, keepdim=True)
        return torch.cat([tones, opacity, grain], 1)
