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
from wetgate.kinds import Kind
from wetgate.lab.simulation.distributions import spread
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.training.dataset import Example, Examples, Networks, shots
from wetgate.lab.training.grid_batches import held, laid_out, pixels_in

CROP = 20  # pixels each way from a blob: what one example of a matte holds
MOST_OUTLINES = 36  # of one picture: a few rainy shots would otherwise be most of the examples
PARTLY = 0.15  # of a blob: with this much dirt it should pass the prefilter, and the matte find which part
PASSING = 0.25  # the weight of a small blob of picture that passes the prefilter: it costs only time, however stark
LARGE = 2  # the weight from which a blob is large
VISIBLE = 0.018  # of the contrast: damage that a matte should cover


def dirty_examples(stock: Stock, seed: int, usual: float, filthy: float = 4) -> Iterator[tuple[Generator, Example]]:
    def damage(rng: Generator) -> dict[str, float]:
        return {"dirt": usual * spread(rng, 0.1, 3) * rng.choice([0, 1, filthy], p=[0.2, 0.77, 0.03]), "scratches": 0}

    for rng, shot_examples in shots(stock, seed, damage, Kind.DIRT, frames=7):
        yield from ((rng, example) for example in shot_examples if len(example.window.neighbours) >= 2)


def _damage(example: Example) -> Array:
    """What dirt added to the proxy, as a share of the contrast."""
    proxy = example.window.proxy
    return (proxy.luma - example.clean.luma(proxy.step)) / proxy.contrast


def labelled(example: Example, ranked: RankOrder, blobs: Blobs, share: float = 0.35) -> tuple[Array, Array]:
    """Whether dirt makes this `share` of each blob, and how much it matters: a large or strong one costs more to miss
    or to erase."""
    proxy, (owners, rows, columns) = example.window.proxy, blobs.listed()
    true, spikes = blobs.sign[owners] * [_damage(example)[rows, columns], ranked.spikes[rows, columns] / proxy.contrast]

    def total(values: Array) -> Array:
        return np.bincount(owners, values, len(blobs.sign))

    dirty = (total(true > VISIBLE) > 0) & (total(true) > share * total(np.maximum(spikes, 0)))
    stakes = total(np.maximum(np.where(dirty[owners], true, np.abs(spikes)) - 0.025, 0))
    weights = np.minimum(0.15 + np.sqrt(proxy.step * stakes), np.where(dirty, 5, 10))
    return dirty[:, None].astype(np.float32), weights[:, None].astype(np.float32)


def prefilter_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, example in dirty_examples(stock, seed, 18):
        ranked = rank_order(example.window)
        blobs = ranked.blobs.only(rng.permutation(len(ranked.blobs.sign))[:150])
        if len(blobs.sign):
            dirty, stakes = labelled(example, ranked, blobs, PARTLY)
            work = np.minimum(1 + (blobs.stop - blobs.start)[:, None] / segmentation.AROUND, 5)
            weights = np.where(dirty, stakes, PASSING * work).astype(np.float32)
            yield blob_features(example.window, ranked, blobs), dirty, weights


def classifier_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, example in dirty_examples(stock, seed, 11, filthy=8):
        ranked = rank_order(example.window)
        outlines, features, crops = detector.classifier_input(example.window, ranked, networks)
        if count := len(features):
            labels, weights = labelled(example, ranked, outlines)
            kept = rng.permutation(count)[:MOST_OUTLINES]
            kept = kept[rng.random(len(kept)) < weights[kept, 0]]  # a slight one stands for several
            yield (
                features[kept],
                *(each[kept].astype(np.float16) for each in crops),
                labels[kept],
                np.maximum(weights[kept], 1),
            )


def classifier_inputs(*examples: Array) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(each[:2]).float() for each in examples[:-2])


def judge_loss(caution: float, growth: float = 0, reduction: str = "mean") -> Callable[..., Tensor]:
    """`caution` is the cost of a false alarm, against 1 for a miss of the same size.

    For a large one, that rises with its weight to the power `growth`: it would erase a limb, not a glint.
    """

    def loss(network: nn.Module, *parts: Tensor) -> Tensor:
        *given, labels, weights = parts
        weights = weights * torch.where(labels > 0, 1, caution * (weights / LARGE).clamp(min=1) ** growth)
        return functional.binary_cross_entropy_with_logits(
            network(*given), labels, weights, reduction=reduction
        ).squeeze(-1)

    return loss


def matte_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    for rng, example in dirty_examples(stock, seed, 18):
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
    stake = 1 + 12 * torch.where(covered > 0, damage, -given[..., segmentation.SPIKE]).clamp(0, 0.25)
    output = network(given, *tables)
    return 10 * functional.binary_cross_entropy_with_logits(output, covered, stake, pos_weight=torch.tensor(3.0))
