"""Examples and losses for the dirt networks. Examples come from the product's own code, run on simulated film."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from wetgate.dirt import cascade, matte
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.clues import clues
from wetgate.dirt.screen import screen
from wetgate.fill import tile
from wetgate.lab.chance import spread
from wetgate.lab.stock import Stock
from wetgate.lab.training.rushes import Examples, Networks, Rush, shots
from wetgate.repair import Array, Box
from wetgate.timeline.scene import Scene

CROP = 40  # pixels a side
VISIBLE = 0.018  # of the contrast: damage that a matte should cover


def _rushes(stock: Stock, seed: int, usual: float) -> Iterator[tuple[Generator, Rush]]:
    def damage(rng: Generator) -> tuple[float, int]:
        return usual * spread(rng, 0.1, 3) * (4 if rng.random() < 0.03 else 1), 0

    for rng, rushes in shots(stock, seed, damage, reach=2, frames=7):
        yield from ((rng, rush) for rush in rushes if len(rush.scene.neighbours) >= 2)


def _damage(rush: Rush) -> Array:
    """What dirt added to the sketch, as a share of the contrast."""
    sketch = rush.scene.sketch
    return (sketch.luma - rush.clean.luma(sketch.step)) / sketch.contrast


def _judged(rush: Rush, blobs: Blobs) -> tuple[Array, Array]:
    """Whether each blob is dirt, and how much it matters: a large or stark one costs more to miss or to erase."""
    scene, count = rush.scene, len(blobs.sign)
    damage = _damage(rush)
    spikes = screen(scene).spikes / scene.sketch.contrast
    labels, weights = np.empty((count, 1), np.float32), np.empty((count, 1), np.float32)
    for index, sign in enumerate(blobs.sign):
        pixels = blobs.pixels(index)
        true = sign * damage[pixels]
        dirty = true.max() > VISIBLE and true.sum() > 0.4 * np.maximum(sign * spikes[pixels], 0).sum()
        stake = true if dirty else np.abs(spikes[pixels])
        labels[index], weights[index] = dirty, min(0.15 + np.sqrt(np.maximum(stake - 0.025, 0).sum()), 5)
    return labels, weights


def sieve_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, rush in _rushes(stock, seed, 30):
        screening = screen(rush.scene)
        blobs = screening.blobs.only(rng.permutation(len(screening.blobs.sign))[:250])
        if len(blobs.sign):
            yield clues(rush.scene, screening, blobs), *_judged(rush, blobs)


def verdict_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for _, rush in _rushes(stock, seed, 16):
        outlines, evidence, _ = cascade.suspects(rush.scene, networks)
        if len(evidence):
            yield np.clip(evidence, -6e4, 6e4).astype(np.float16), *_judged(rush, outlines)


def judge_loss(caution: float) -> Callable[..., Tensor]:
    """`caution` is the cost of a false alarm, against 1 for a miss of the same size."""

    def loss(network: nn.Module, given: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        weights = weights * (caution + (1 - caution) * labels)
        return functional.binary_cross_entropy_with_logits(network(given), labels, weights)

    return loss


def matte_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, rush in _rushes(stock, seed, 30):
        screening = screen(rush.scene)
        blobs, chances = cascade.sieved(rush.scene, screening, networks("dirt-sieve"))
        damage, tiles = _damage(rush), matte.tile_of(blobs)
        suspicion = matte.painted(damage.shape, blobs, chances)
        for index in rng.permutation(len(tiles))[:80]:
            (rows, columns), (_, sign, shrink) = blobs.pixels(index), tiles[index]
            if rng.random() < 0.15 + np.sqrt(len(rows)) / 25:
                pick = rng.integers(len(rows))
                middle = (np.array([rows[pick] + rows.mean(), columns[pick] + columns.mean()]) / 2).astype(int)
                top, left = (middle - shrink * rng.integers(matte.MARGIN, CROP - matte.MARGIN, 2)).tolist()
                box = Box(top, left, top + shrink * CROP, left + shrink * CROP)
                given = matte.planes(rush.scene, screening, suspicion, matte.Tile(box, sign, shrink))
                yield _stored(rng, given, sign * matte.shrunk(box.crop(damage), shrink)[None])


def matte_loss(network: nn.Module, given: Tensor, damage: Tensor) -> Tensor:
    """Stark pixels count for more. So does dirt: the verdict can drop a false outline, but cannot mend a broken one."""
    covered = ((damage - VISIBLE / 2) / VISIBLE).clamp(0, 1)
    stake = 1 + 12 * torch.where(covered > 0, damage, -given[:, :2].amax(1, keepdim=True)).clamp(0, 0.25)
    return 10 * functional.binary_cross_entropy_with_logits(
        network(given), covered, stake, pos_weight=torch.tensor(3.0)
    )


def fill_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    """Holes as the detector draws them, its false alarms too, and true ones, as infrared or a painter gives them."""
    for rng, rush in _rushes(stock, seed, 45):
        scene, step = rush.scene, rush.scene.sketch.step
        if rng.random() < 0.06:
            scene = Scene(scene.picture, scene.neighbours[: rng.integers(2)])
        holes = [
            (each.box, each.matte, each.bright)
            for each in cascade.detect(rush.scene, networks)
            if each.confidence > 0.2
        ]
        true = rng.random() < 0.25
        for box, hole, bright in _true_holes(rng, rush) if true else holes:
            hint = None
            if true and rng.random() < 0.6:
                hint = cv2.GaussianBlur(rush.opacity[box.slices], (0, 0), rng.uniform(0.3, 1.1)) * rng.uniform(
                    0.75, 1.15
                )
                hint = np.clip(hint + rng.normal(0, spread(rng, 0.005, 0.05), hint.shape), 0, 1)
            lacking = np.maximum(CROP - 2 * tile.margin(step) * step - np.array(box.shape), 0)
            above, left = rng.integers(lacking + 1).tolist()
            rim = (above, int(lacking[0]) - above), (left, int(lacking[1]) - left)
            padded = Box(box.top - above, box.left - left, box.bottom + rim[0][1], box.right + rim[1][1])
            made = tile.tile_around(
                scene, padded, np.pad(hole, rim), bright, None if hint is None else np.pad(hint, rim)
            )
            clean = np.broadcast_to((rush.clean.values(made.box) - made.origin) * made.unit, (*made.box.shape, 3))
            truth = np.concatenate([clean.transpose(2, 0, 1), made.box.crop(rush.opacity)[None]])
            rows, columns = np.nonzero(made.hole)
            for pick in rng.integers(len(rows), size=1 + len(rows) // 700):
                corner = np.array([rows[pick], columns[pick]]) - rng.integers(8, CROP - 8, 2)
                top, left = np.clip(corner, 0, np.array(made.box.shape) - CROP)
                given, wanted = (each[:, top : top + CROP, left : left + CROP] for each in (made.planes, truth))
                plain = (given[tile.BORROWED + 1] + given[tile.BORROWED + 4]) / 2 - wanted[1]
                hardness = np.abs(cv2.blur(plain, (3, 3)) * given[tile.HOLE]).max()
                if rng.random() < 0.15 + 8 * hardness:  # easy holes teach little
                    yield _stored(rng, given, wanted)


def _true_holes(rng: Generator, rush: Rush) -> Iterator[tuple[Box, Array, bool]]:
    covered = cv2.dilate(
        (rush.opacity > spread(rng, 0.02, 0.1)).astype(np.uint8), np.ones((rng.integers(1, 5),) * 2, np.uint8)
    )
    _, labels, extents, _ = cv2.connectedComponentsWithStats(covered)
    for label, (left, top, width, height, _) in enumerate(extents[1:].tolist(), 1):
        box = Box(top, left, top + height, left + width)
        yield box, labels[box.slices] == label, bool((rush.scene.frame.values(box) - rush.clean.values(box)).sum() > 0)


def fill_loss(network: nn.Module, given: Tensor, truth: Tensor) -> Tensor:
    """Mostly the error that an eye sees: smoothed, so that grain is discounted, and growing faster than its size."""
    said, hole = network(given), given[:, tile.HOLE : tile.HOLE + 1]
    with torch.autocast("cpu", enabled=False):
        error = (said[:, :3] - truth[:, :3]) * hole
        bell = torch.tensor([1.0, 2, 1]) / 4
        smooth = functional.conv2d(error, torch.outer(bell, bell).expand(3, 1, 3, 3), padding=1, groups=3)
        seen = functional.smooth_l1_loss(smooth, torch.zeros_like(smooth), beta=0.05)
        return 1000 * (seen + 0.15 * error.abs().mean() + 0.015 * ((said[:, 3:4] - truth[:, 3:]) * hole).abs().mean())


def _stored(rng: Generator, *pictures: Array) -> list[Array]:
    order = (1, 2, 0) if rng.random() < 0.5 else (2, 1, 0)
    return [each.transpose(order)[None].astype(np.float16) for each in pictures]
