"""Examples and the loss for the scratch network."""

from __future__ import annotations

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from wetgate.array import Array
from wetgate.kinds import Kind
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.training.dataset import Example, Examples, Networks, shots
from wetgate.scratches.network_input import COLUMNS, SECTIONS, TONE, network_input
from wetgate.scratches.network_output import CREST_OFFSET, LINE_ODDS, STRIP_ODDS
from wetgate.scratches.projection import STRIPS, Strips
from wetgate.scratches.proposals import propose_lines
from wetgate.timeline.window import TemporalWindow

NEAR = 1.6  # pixels of the proxy between a candidate and the crest that it stands for
LEAST_SHARE = 0.17  # of the strips, that a scratch covers
ASTRAY = 1.2  # and between a crest and the line's usual one, beyond which it is another scratch's
FINE = 4  # samples in each pixel of the proxy, where the crest is sought
RED_LESS_BLUE, NEIGHBOURS = 3, slice(4, 8)  # among the sections. The neighbours' are two pairs, earlier first.


def scratch_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    def damage(rng: Generator) -> dict[str, float]:
        lines = rng.choice([0, 3, 6, 9, 12, 24], p=[0.14, 0.3, 0.28, 0.16, 0.1, 0.02])
        return {"dirt": rng.choice([0, 0, 4, 12]), "scratches": lines}

    for rng, shot_examples in shots(stock, seed, damage, Kind.SCRATCH, frames=4):
        for place, example in enumerate(shot_examples):
            window = TemporalWindow(example.window.picture, ()) if rng.random() < 0.06 else example.window
            strips = Strips.of(window)
            tracks, runs = propose_lines(strips, window.proxy.shape[0])
            kept = rng.random(len(tracks)) < (1 if place in (1, 2) else 0.35)
            if kept.any():
                truth = np.stack([_truth(example, track) for track in tracks[kept]])
                yield network_input(strips, tracks[kept], runs[kept]).astype(np.float16), truth


def _truth(example: Example, track: Array) -> Array:
    """(4, STRIPS): whether a scratch's crest is near, its offset, its log width, and its brightness."""
    frame, step = example.window.frame, example.window.proxy.step
    rows = ((np.arange(STRIPS) + 0.5) * frame.height / STRIPS).astype(int)
    offsets = np.arange(-6 * FINE, 6 * FINE + 1) / FINE
    columns = ((track[:, None] + offsets + 0.5) * step - 0.5).astype(np.float32)
    scratched = example.layers[Kind.SCRATCH][frame.number]
    sections = cv2.remap(scratched, columns, (rows[:, None] + 0 * columns).astype(np.float32), cv2.INTER_LINEAR)
    near = sections * (np.abs(offsets) < NEAR + 0.5)
    peaks = near.max(1, keepdims=True)
    if (peaks > 0.01).mean() < LEAST_SHARE:
        return np.zeros((4, STRIPS), np.float32)
    away = np.abs(offsets - offsets[near.argmax(1), None])
    reach = (
        np.where(sections < peaks / 2, away, np.inf).min(1, keepdims=True) + 1
    )  # so as to leave out another beside it
    core = np.maximum(np.minimum(sections, peaks) - peaks / 2, 0) * (away <= reach)
    crests = (core * offsets).sum(1) / (core.sum(1) + 1e-9)
    present = (peaks[:, 0] > 0.01) & (np.abs(crests) < NEAR)
    present &= present.any() and np.abs(crests - np.median(crests[present])) < ASTRAY
    present &= present.mean() >= LEAST_SHARE
    middles = np.clip(np.rint(columns[:, 6 * FINE] + step * crests), 0, frame.width - 1).astype(int)
    change = (frame.values_at(rows, middles) - example.clean.values_at(rows, middles)).mean(1)
    widths = np.log(np.maximum((core > 0).sum(1), 1) / FINE)
    return np.stack([present, crests, widths, np.full(STRIPS, np.sign((change * present).sum()))]).astype(np.float32)


def scratch_loss(network: nn.Module, given: Tensor, truth: Tensor) -> Tensor:
    """Bands are mirrored, upended, made negative and run backwards here, since the truth must turn with them."""
    mirrored, upended, backwards, negative, swapped = (torch.rand(5) < torch.tensor([0.5, 0.5, 0.5, 0.3, 0.5])).tolist()
    order, signs = torch.arange(given.shape[2]), torch.ones(given.shape[2])
    sections = order[:TONE].view(SECTIONS, COLUMNS)
    if mirrored:
        sections[:], truth = sections.flip(1), truth * torch.tensor([1, -1, 1, 1])[:, None]
    if upended:
        given, truth = given.flip(1), truth.flip(2)
    if backwards:
        sections[NEIGHBOURS] = sections[NEIGHBOURS].view(2, 2, COLUMNS).flip(1).flatten(0, 1)
    if negative:
        signs[: TONE + 1], truth = -1, truth * torch.tensor([1, 1, 1, -1])[:, None]
    if swapped:  # red for blue
        signs[:TONE].view(SECTIONS, COLUMNS)[RED_LESS_BLUE] *= -1
    output, present = network(given @ (torch.eye(len(order))[:, order] * signs)), truth[:, 0]
    scratch = present.amax(1)
    line = functional.binary_cross_entropy_with_logits(output[:, LINE_ODDS, 0], scratch)
    scratched = scratch[:, None].expand_as(present)
    strips = functional.binary_cross_entropy_with_logits(output[:, STRIP_ODDS], present, scratched)
    errors = (output[:, CREST_OFFSET:] - truth[:, 1:]).abs() * present[:, None]
    shape = (errors * torch.tensor([1, 1, 0.3])[:, None]).mean()
    return line + 1.5 * strips + 2 * shape
