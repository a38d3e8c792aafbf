"""Examples and the loss for the scratch network."""

from __future__ import annotations

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from wetgate.lab.stock import Stock
from wetgate.lab.training.rushes import Examples, Networks, Rush, shots
from wetgate.repair import Array
from wetgate.scratches.band import bands
from wetgate.scratches.candidates import candidates
from wetgate.scratches.strips import STRIPS, Strips
from wetgate.timeline.scene import Scene

NEAR = 1.6  # pixels of the sketch between a candidate and the crest that it stands for
LEAST_SHARE = 0.17  # of the strips, that a scratch covers
FINE = 4  # samples in each pixel of the sketch, where the crest is sought


def scratch_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    def damage(rng: Generator) -> tuple[float, int]:
        return rng.choice([0, 5, 20]), rng.choice([0, 2, 4, 7, 10, 24], p=[0.15, 0.2, 0.25, 0.2, 0.17, 0.03])

    for rng, rushes in shots(stock, seed, damage, reach=1, frames=4):
        for place, rush in enumerate(rushes):
            scene = Scene(rush.scene.picture, ()) if rng.random() < 0.06 else rush.scene
            strips = Strips.of(scene)
            tracks, _ = candidates(strips, scene.sketch.shape[0])
            if len(tracks):
                truth = np.stack([_truth(rush, track) for track in tracks])
                kept = rng.random(len(tracks)) < (0.55 if place in (1, 2) else 0.25)
                given = bands(strips, tracks)[kept].transpose(0, 2, 3, 1)
                yield given.astype(np.float16), truth[kept]


def _truth(rush: Rush, track: Array) -> Array:
    """(4, STRIPS): whether a scratch's crest is near, its offset, its log width, and its brightness."""
    frame, step = rush.scene.frame, rush.scene.sketch.step
    rows = ((np.arange(STRIPS) + 0.5) * frame.height / STRIPS).astype(int)
    offsets = np.arange(-6 * FINE, 6 * FINE + 1) / FINE
    columns = ((track[:, None] + offsets + 0.5) * step - 0.5).astype(np.float32)
    sections = cv2.remap(rush.scratched, columns, (rows[:, None] + 0 * columns).astype(np.float32), cv2.INTER_LINEAR)
    peaks = (sections * (np.abs(offsets) < NEAR + 0.5)).max(1, keepdims=True)
    core = np.maximum(np.minimum(sections, peaks) - peaks / 2, 0)
    crests = (core * offsets).sum(1) / (core.sum(1) + 1e-9)
    present = (peaks[:, 0] > 0.01) & (np.abs(crests) < NEAR)
    present &= present.mean() >= LEAST_SHARE
    middles = np.clip(np.rint(columns[:, 6 * FINE]), 0, frame.width - 1).astype(int)
    change = (frame.values_at(rows, middles) - rush.clean.values_at(rows, middles)).mean(1)
    widths = np.log(np.maximum((core > 0).sum(1), 1) / FINE)
    return np.stack([present, crests, widths, np.full(STRIPS, np.sign((change * present).sum()))]).astype(np.float32)


def scratch_loss(network: nn.Module, given: Tensor, truth: Tensor) -> Tensor:
    """Bands are mirrored, upended, and made negative here, since the truth must turn with them."""
    if torch.rand(()) < 0.5:
        given, truth = given.flip(3), truth * torch.tensor([1, -1, 1, 1])[:, None]
    if torch.rand(()) < 0.5:
        given, truth = given.flip(2), truth.flip(2)
    if torch.rand(()) < 0.3:
        given, truth = (
            given * torch.tensor([-1.0] * 8 + [1, 1])[:, None, None],
            truth * torch.tensor([1, 1, 1, -1])[:, None],
        )
    said, present = network(given), truth[:, 0]
    scratch = present.amax(1)
    whole = functional.binary_cross_entropy_with_logits(said[:, 0, 0], scratch)
    strips = functional.binary_cross_entropy_with_logits(said[:, 1], present, scratch[:, None].expand_as(present))
    shape = ((said[:, 2:] - truth[:, 1:]).abs() * present[:, None] * torch.tensor([1, 1, 0.3])[:, None]).mean()
    return whole + 1.5 * strips + 2 * shape
