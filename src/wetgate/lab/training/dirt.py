"""Examples and losses for the networks that find dirt. The product's code makes them from simulated film."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from wetgate.array import Array
from wetgate.dirt import detector, segmentation
from wetgate.dirt.blob_features import blob_features
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.rank_order import RankOrder, rank_order
from wetgate.lab.simulation.distributions import spread
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.training.dataset import Example, Examples, Networks, shots
from wetgate.lab.training.grid_batches import held, laid_out, pixels_in

CROP = 20  # pixels each way from a blob: what one example of a matte holds
MOST_OUTLINES = 50  # of one picture: a few rainy shots would otherwise be most of the examples
VISIBLE = 0.018  # of the contrast: damage that a matte should cover


def dirty_examples(stock: Stock, seed: int, usual: float, filthy: float = 4) -> Iterator[tuple[Generator, Example]]:
    def damage(rng: Generator) -> tuple[float, int]:
        return usual * spread(rng, 0.1, 3) * (filthy if rng.random() < 0.03 else 1), 0

    for rng, shot_examples in shots(stock, seed, damage, reach=2, frames=7):
        yield from ((rng, example) for example in shot_examples if len(example.window.neighbours) >= 2)


def _damage(example: Example) -> Array:
    """What dirt added to the proxy, as a share of the contrast."""
    proxy = example.window.proxy
    return (proxy.luma - example.clean.luma(proxy.step)) / proxy.contrast


def labelled(example: Example, ranked: RankOrder, blobs: Blobs) -> tuple[Array, Array]:
    """Whether each blob is dirt, and how much it matters: a large or strong one costs more to miss or to erase."""
    window, count = example.window, len(blobs.sign)
    damage = _damage(example)
    spikes = ranked.spikes / window.proxy.contrast
    labels, weights = np.empty((count, 1), np.float32), np.empty((count, 1), np.float32)
    for index, sign in enumerate(blobs.sign):
        pixels = blobs.pixels(index)
        true = sign * damage[pixels]
        dirty = true.max() > VISIBLE and true.sum() > 0.4 * np.maximum(sign * spikes[pixels], 0).sum()
        stake = true if dirty else np.abs(spikes[pixels])
        labels[index], weights[index] = dirty, min(0.15 + np.sqrt(np.maximum(stake - 0.025, 0).sum()), 5)
    return labels, weights


def prefilter_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, example in dirty_examples(stock, seed, 30):
        ranked = rank_order(example.window)
        blobs = ranked.blobs.only(rng.permutation(len(ranked.blobs.sign))[:250])
        if len(blobs.sign):
            yield blob_features(example.window, ranked, blobs), *labelled(example, ranked, blobs)


def classifier_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, example in dirty_examples(stock, seed, 16, filthy=12):
        ranked = rank_order(example.window)
        outlines, features, crops, _ = detector.classifier_input(example.window, ranked, networks)
        if count := len(features):
            kept = rng.permutation(count)[:MOST_OUTLINES]
            yield features[kept], crops[kept].astype(np.float16), *labelled(example, ranked, outlines.only(kept))


def classifier_inputs(features: Array, crops: Array, *_: Array) -> tuple[Tensor, ...]:
    return torch.from_numpy(features[:2]), torch.from_numpy(crops[:2]).float()


def judge_loss(caution: float) -> Callable[..., Tensor]:
    """`caution` is the cost of a false alarm, against 1 for a miss of the same size."""

    def loss(network: nn.Module, *parts: Tensor) -> Tensor:
        *given, labels, weights = parts
        weights = weights * (caution + (1 - caution) * labels)
        return functional.binary_cross_entropy_with_logits(network(*given), labels, weights)

    return loss


def matte_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, example in dirty_examples(stock, seed, 30):
        ranked = rank_order(example.window)
        blobs, chances = detector.prefiltered(example.window, ranked, networks("dirt-sieve"))
        if not len(chances):
            continue
        (sparse_grid, planes), damage = (
            segmentation.input_planes(example.window, ranked, blobs, chances),
            _damage(example),
        )
        rows, columns = np.clip(
            pixels_in(sparse_grid.tops, sparse_grid.lefts), 0, np.array(damage.shape)[:, None, None] - 1
        )
        truth = (2 * sparse_grid.sites[:, None] - 1) * damage[rows, columns]
        both = np.dstack([planes, truth]).astype(np.float16)
        for index in rng.permutation(len(chances))[:60]:
            ys, xs = blobs.pixels(index)
            if rng.random() < 0.15 + np.sqrt(len(ys)) / 25:
                pick = rng.integers(len(ys))
                near = (np.abs(sparse_grid.tops - ys[pick]) < CROP) & (np.abs(sparse_grid.lefts - xs[pick]) < CROP)
                near &= sparse_grid.sites == (blobs.sign[index] > 0)
                yield held(sparse_grid.tops[near], sparse_grid.lefts[near], both[near])


def matte_inputs(tops: Array, lefts: Array, both: Array) -> tuple[Tensor, ...]:
    planes, _, tables = laid_out(tops[:4], lefts[:4], both[:4])
    return planes[..., :-1], *tables


def matte_loss(network: nn.Module, tops: Array, lefts: Array, both: Array) -> Tensor:
    """Strong pixels count for more. So does dirt: the classifier can drop a false outline, but cannot mend a broken
    one."""
    planes, _, tables = laid_out(tops, lefts, both)
    given, damage = planes[..., :-1], planes[..., -1]
    covered = ((damage - VISIBLE / 2) / VISIBLE).clamp(0, 1)
    stake = 1 + 12 * torch.where(covered > 0, damage, -given[..., :2].amax(2)).clamp(0, 0.25)
    output = network(given, *tables)
    return 10 * functional.binary_cross_entropy_with_logits(output, covered, stake, pos_weight=torch.tensor(3.0))
