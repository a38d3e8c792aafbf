"""Examples and losses for the networks that find dirt. The product's code makes them from simulated film."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from wetgate.dirt import cascade, matte
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.clues import clues
from wetgate.dirt.screen import Screening, screen
from wetgate.lab.chance import spread
from wetgate.lab.stock import Stock
from wetgate.lab.training.cells import held, laid_out, pixels_in
from wetgate.lab.training.rushes import Examples, Networks, Rush, shots
from wetgate.repair import Array

CROP = 20  # pixels each way from a blob: what one example of a matte holds
MOST_OUTLINES = 50  # of one picture: a few rainy shots would otherwise be most of the examples
VISIBLE = 0.018  # of the contrast: damage that a matte should cover


def dirty_rushes(stock: Stock, seed: int, usual: float, filthy: float = 4) -> Iterator[tuple[Generator, Rush]]:
    def damage(rng: Generator) -> tuple[float, int]:
        return usual * spread(rng, 0.1, 3) * (filthy if rng.random() < 0.03 else 1), 0

    for rng, rushes in shots(stock, seed, damage, reach=2, frames=7):
        yield from ((rng, rush) for rush in rushes if len(rush.scene.neighbours) >= 2)


def _damage(rush: Rush) -> Array:
    """What dirt added to the sketch, as a share of the contrast."""
    sketch = rush.scene.sketch
    return (sketch.luma - rush.clean.luma(sketch.step)) / sketch.contrast


def judged(rush: Rush, screening: Screening, blobs: Blobs) -> tuple[Array, Array]:
    """Whether each blob is dirt, and how much it matters: a large or stark one costs more to miss or to erase."""
    scene, count = rush.scene, len(blobs.sign)
    damage = _damage(rush)
    spikes = screening.spikes / scene.sketch.contrast
    labels, weights = np.empty((count, 1), np.float32), np.empty((count, 1), np.float32)
    for index, sign in enumerate(blobs.sign):
        pixels = blobs.pixels(index)
        true = sign * damage[pixels]
        dirty = true.max() > VISIBLE and true.sum() > 0.4 * np.maximum(sign * spikes[pixels], 0).sum()
        stake = true if dirty else np.abs(spikes[pixels])
        labels[index], weights[index] = dirty, min(0.15 + np.sqrt(np.maximum(stake - 0.025, 0).sum()), 5)
    return labels, weights


def sieve_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, rush in dirty_rushes(stock, seed, 30):
        screening = screen(rush.scene)
        blobs = screening.blobs.only(rng.permutation(len(screening.blobs.sign))[:250])
        if len(blobs.sign):
            yield clues(rush.scene, screening, blobs), *judged(rush, screening, blobs)


def verdict_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, rush in dirty_rushes(stock, seed, 16, filthy=12):
        screening = screen(rush.scene)
        outlines, features, portraits, _ = cascade.suspects(rush.scene, screening, networks)
        if count := len(features):
            kept = rng.permutation(count)[:MOST_OUTLINES]
            yield features[kept], portraits[kept].astype(np.float16), *judged(rush, screening, outlines.only(kept))


def verdict_inputs(features: Array, portraits: Array, *_: Array) -> tuple[Tensor, ...]:
    return torch.from_numpy(features[:2]), torch.from_numpy(portraits[:2]).float()


def judge_loss(caution: float) -> Callable[..., Tensor]:
    """`caution` is the cost of a false alarm, against 1 for a miss of the same size."""

    def loss(network: nn.Module, *parts: Tensor) -> Tensor:
        *given, labels, weights = parts
        weights = weights * (caution + (1 - caution) * labels)
        return functional.binary_cross_entropy_with_logits(network(*given), labels, weights)

    return loss


def matte_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, rush in dirty_rushes(stock, seed, 30):
        screening = screen(rush.scene)
        blobs, chances = cascade.sieved(rush.scene, screening, networks("dirt-sieve"))
        if not len(chances):
            continue
        (lattice, planes), damage = matte.planes(rush.scene, screening, blobs, chances), _damage(rush)
        rows, columns = np.clip(pixels_in(lattice.tops, lattice.lefts), 0, np.array(damage.shape)[:, None, None] - 1)
        truth = (2 * lattice.sites[:, None] - 1) * damage[rows, columns]
        both = np.dstack([planes, truth]).astype(np.float16)
        for index in rng.permutation(len(chances))[:60]:
            ys, xs = blobs.pixels(index)
            if rng.random() < 0.15 + np.sqrt(len(ys)) / 25:
                pick = rng.integers(len(ys))
                near = (np.abs(lattice.tops - ys[pick]) < CROP) & (np.abs(lattice.lefts - xs[pick]) < CROP)
                near &= lattice.sites == (blobs.sign[index] > 0)
                yield held(lattice.tops[near], lattice.lefts[near], both[near])


def matte_inputs(tops: Array, lefts: Array, both: Array) -> tuple[Tensor, ...]:
    planes, _, tables = laid_out(tops[:4], lefts[:4], both[:4])
    return planes[..., :-1], *tables


def matte_loss(network: nn.Module, tops: Array, lefts: Array, both: Array) -> Tensor:
    """Stark pixels count for more. So does dirt: the verdict can drop a false outline, but cannot mend a broken one."""
    planes, _, tables = laid_out(tops, lefts, both)
    given, damage = planes[..., :-1], planes[..., -1]
    covered = ((damage - VISIBLE / 2) / VISIBLE).clamp(0, 1)
    stake = 1 + 12 * torch.where(covered > 0, damage, -given[..., :2].amax(2)).clamp(0, 0.25)
    said = network(given, *tables)
    return 10 * functional.binary_cross_entropy_with_logits(said, covered, stake, pos_weight=torch.tensor(3.0))
