"""Examples and the loss for the network that takes a scratch away."""

from __future__ import annotations

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.findings.rectify import RectifiedLine
from wetgate.image.frame import ArrayFrame, Frame
from wetgate.kinds import Kind
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.training.dataset import Example, Examples, Networks
from wetgate.lab.training.fill import MASKING
from wetgate.lab.training.scratches import scratched_shots
from wetgate.scratches.detector import lines_on
from wetgate.scratches.fill_input import COLUMNS, DETAIL_ROWS, FROM_RGB, GAIN, ODDS, OPACITY, strip_of
from wetgate.timeline.window import TemporalWindow

ROWS = 64  # of an example
LEAST_ODDS = -2.5  # of a line, so that the network meets false alarms, and learns to leave picture
SCRATCHED = 0.004  # of the contrast
TRUE_OPACITY, PLAINNESS = 3, 4  # the planes of the truth, after the change that the network should make


def fill_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, examples in scratched_shots(stock, seed, frames=3):
        for example in examples:
            window = TemporalWindow(example.window.picture, ()) if rng.random() < 0.1 else example.window
            for line in lines_on(window, networks("scratch")):
                if line.features["odds"] > LEAST_ODDS and len(both := _planes_and_truth(example, window, line)) >= ROWS:
                    crops = np.stack([both[top : top + ROWS] for top in rng.integers(len(both) - ROWS + 1, size=2)])
                    yield crops[..., : -PLAINNESS - 1], crops[..., -PLAINNESS - 1 :]


def _planes_and_truth(example: Example, window: TemporalWindow, line: Line) -> Array:
    """Dirt that crosses the line is left to the stage for dirt."""
    strip, number = strip_of(window, line), window.frame.number

    def along(frame: Frame) -> Array:
        return RectifiedLine.of(frame, strip.rectified.line, strip.rectified.half, 0).values[:, :-1]

    opacity, dirt = (
        along(ArrayFrame(0, example.layers[kind][number, ..., None])) for kind in (Kind.SCRATCH, Kind.DIRT)
    )
    clean = along(example.clean) * np.ones(3, np.float32)
    luma = cv2.GaussianBlur(clean.mean(2), (0, 0), 1)
    busyness = np.sqrt(np.abs(cv2.blur(luma * luma, (9, 9)) - cv2.blur(luma, (9, 9)) ** 2)) * abs(strip.unit)
    plainness = (dirt[..., 0] == 0) / (1 + busyness / MASKING)
    truth = np.dstack([strip.unit * (clean - strip.values) @ FROM_RGB.T * (dirt == 0), opacity, plainness])
    truth = np.dstack(
        [cv2.resize(each, (COLUMNS, len(each)), interpolation=cv2.INTER_AREA) for each in cv2.split(truth)]
    )
    return np.dstack([*strip.planes, truth]).astype(np.float16)


def fill_loss(network: nn.Module, given: Tensor, truth: Tensor) -> Tensor:
    """Mostly the error that an eye sees: in a spot, and still more along a line."""
    output, plainness = network(given), truth[:, PLAINNESS:]
    with torch.autocast("cpu", enabled=False):
        padded = functional.pad(given[:, :GAIN], (0, 0, DETAIL_ROWS // 2, DETAIL_ROWS // 2), "reflect")
        detail = given[:, :GAIN] - padded.unfold(2, DETAIL_ROWS, 1).mean(-1)
        error = ((output[:, :GAIN] + output[:, GAIN, None] * detail - truth[:, :GAIN]) * plainness).contiguous()
        across = (error[..., :-2] + error[..., 2:] + 1.5 * error[..., 1:-1]) / 3.5
        spots = (across[:, :, :-2] + across[:, :, 2:] + 1.5 * across[:, :, 1:-1]) / 3.5
        lines = error.unflatten(2, (-1, 16)).mean(3)
        seen = sum(
            weight * functional.smooth_l1_loss(each, torch.zeros_like(each), beta=beta)
            for each, weight, beta in ((spots, 1, 0.03), (lines, 1, 0.012), (error, 0.3, 0.02))
        )
        scratched = (truth[:, :GAIN].abs().amax(1, keepdim=True) > SCRATCHED).float()
        matte = functional.binary_cross_entropy_with_logits(output[:, ODDS:], scratched, plainness)
        missed = ((output[:, OPACITY, None] - truth[:, TRUE_OPACITY, None]).abs() * scratched).mean()
    return 1000 * seen + matte + 5 * missed
