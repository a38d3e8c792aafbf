"""Examples and the loss for the fill network."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from wetgate.array import Array
from wetgate.dirt import detector
from wetgate.dirt.dilation import grown
from wetgate.dirt.rank_order import rank_order
from wetgate.fill import sources
from wetgate.fill.holes import Hole, HoleBatch, batches
from wetgate.fill.surround import surround_of
from wetgate.image.box import Box
from wetgate.lab.simulation.distributions import spread
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.training.dataset import Example, Examples, Networks
from wetgate.lab.training.dirt import dirty_examples, labelled
from wetgate.lab.training.grid_batches import held, laid_out, padded
from wetgate.timeline.window import TemporalWindow

MOST_CELLS = 1500
SMALL = 100  # pixels of a hole: fewer of the smaller are kept, or fine dust would be most of the examples
FALSE_ALARMS = 0.08  # of the outlines that are not dirt, kept so that the network learns to give picture back
MASKING = 0.11  # of the contrast: the local deviation at which an error is half as easy to see
CLEAN, OPACITY, PLAINNESS = slice(sources.PLANES, sources.PLANES + 3), -2, -1  # planes that follow the sources


def fill_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    """Holes as the detector draws them, and true ones, as infrared or a painter gives them."""
    for rng, example in dirty_examples(stock, seed, 30):
        marked = rng.random() < 0.35
        given = list(_true_holes(rng, example) if marked else _found_holes(rng, example, networks))
        if not given:
            continue
        lonely = rng.random() < (0.4 if marked else 0.03)  # a still, or a shot of two pictures
        window = TemporalWindow(
            example.window.picture, example.window.neighbours[: rng.choice([0, 0, 1]) if lonely else None]
        )
        (holes,) = batches(given, window.proxy, sys.maxsize)
        surround, sparse_grid = surround_of(window, holes), holes.sparse_grid
        origins, units = surround.scales[holes.sites].T
        clean = np.broadcast_to(
            (example.clean.values_at(holes.rows, holes.columns).T - origins) * units, (3, len(units))
        )
        truth = [clean, example.opacity[holes.rows, holes.columns], _plainness(example, holes)]
        planes = np.vstack([sources.sources_of(window, holes, surround), *truth])
        misses = np.abs(planes[sources.LIKELY] - clean.mean(0)) * planes[PLAINNESS]
        bounds = np.searchsorted(sparse_grid.sites, np.arange(len(given) + 1))
        for site in rng.permutation(len(given))[:100]:
            cells, pixels = slice(*bounds[site : site + 2]), slice(*holes.bounds[site : site + 2])
            hardness = np.quantile(misses[pixels], 0.95) - 1.5 * window.proxy.grain / window.proxy.contrast
            worth = (0.25 + 12 * max(hardness, 0)) * min(
                1, (pixels.stop - pixels.start) / SMALL
            )  # easy ones teach little
            if cells.stop - cells.start < MOST_CELLS and rng.random() < worth:
                yield held(
                    sparse_grid.tops[cells].copy(),
                    sparse_grid.lefts[cells].copy(),
                    surround.planes[cells].astype(np.float16),
                    planes[:, pixels].astype(np.float16),
                    np.vstack([holes.places[pixels] - 4 * cells.start, _beside(given[site].matte)]).astype(np.int16),
                )


def _found_holes(rng: Generator, example: Example, networks: Networks) -> Iterator[Hole]:
    ranked = rank_order(example.window)
    outlines, _ = detector.segmented(example.window, ranked, networks)
    outlines = outlines.only(
        (labelled(example, ranked, outlines)[0][:, 0] > 0) | (rng.random(len(outlines.sign)) < FALSE_ALARMS)
    )
    for (box, matte), sign in zip(
        grown(outlines, example.window.proxy.step, example.window.frame.box), outlines.sign, strict=True
    ):
        yield Hole(box, matte, sign > 0)


def _true_holes(rng: Generator, example: Example) -> Iterator[Hole]:
    hidden = (example.opacity > spread(rng, 0.02, 0.1)).astype(np.uint8)
    covered = cv2.dilate(hidden, np.ones((rng.integers(1, 5),) * 2, np.uint8))
    _, labels, extents, _ = cv2.connectedComponentsWithStats(covered)
    for label, (left, top, width, height, _) in enumerate(extents[1:].tolist(), 1):
        box, hint = Box(top, left, top + height, left + width), None
        if rng.random() < 0.6:
            hint = cv2.GaussianBlur(example.opacity[box.slices], (0, 0), rng.uniform(0.3, 1.1)) * rng.uniform(
                0.75, 1.15
            )
            hint = np.clip(hint + rng.normal(0, spread(rng, 0.005, 0.05), hint.shape), 0, 1)
        bright = (example.window.frame.values(box) - example.clean.values(box)).sum() > 0
        yield Hole(box, labels[box.slices] == label, bool(bright), hint)


def _plainness(example: Example, holes: HoleBatch) -> Array:
    """How easily an error is seen at each pixel: busy picture hides it."""
    proxy = example.window.proxy
    luma, size = cv2.GaussianBlur(example.clean.luma(proxy.step), (3, 3), 0), (1 + 8 // proxy.step,) * 2
    places = (
        np.minimum(each // proxy.step, side - 1)
        for each, side in zip((holes.rows, holes.columns), luma.shape, strict=True)
    )
    variances = (cv2.blur(luma * luma, size) - cv2.blur(luma, size) ** 2)[tuple(places)]
    return 1 / (1 + np.sqrt(np.maximum(variances, 0)) / (MASKING * proxy.contrast))


def _beside(matte: Array) -> Array:
    """(4, pixels): how far along the list the pixels left, right, above and below each are; 0 outside the matte."""
    numbers = np.pad(np.cumsum(matte).reshape(matte.shape) * matte, 1)
    others = np.stack(
        [each[matte] for each in (numbers[1:-1, :-2], numbers[1:-1, 2:], numbers[:-2, 1:-1], numbers[2:, 1:-1])]
    )
    return np.where(others > 0, others - numbers[1:-1, 1:-1][matte], 0)


def _batch(tops: Array, lefts: Array, planes: Array, tones: Array, places: Array) -> tuple[Tensor, ...]:
    """The pixels' planes and truth, the steps to those beside them, and then the network's inputs."""
    given, numbers, tables = laid_out(tops, lefts, planes)
    starts = np.repeat(np.cumsum([0, *(4 * len(each) for each in tops[:-1])]), [each.shape[1] for each in places])
    tones, places = (np.concatenate(each, 1) for each in (tones, places))
    pixels, steps = padded(torch.from_numpy(tones), 1).float(), padded(torch.from_numpy(places[1:]), 1)
    numbered = padded(torch.from_numpy(numbers[starts + places[0]]).long())
    return pixels, steps, given, pixels[: sources.PLANES], numbered, *tables


def fill_inputs(*examples: Array) -> tuple[Tensor, ...]:
    return _batch(*(each[:4] for each in examples))[2:]


def fill_loss(network: nn.Module, *examples: Array) -> Tensor:
    """Mostly the error that an eye sees: smoothed, so that grain is discounted and a faint halo is not."""
    truth, steps, *given = _batch(*examples)
    output = network(*given)
    error = (output[:3] - truth[CLEAN]) * truth[PLAINNESS]
    others, shares = (steps + torch.arange(steps.shape[1]))[:, None].expand(-1, 3, -1), (steps != 0) / 3.5

    def blurred(errors: Tensor) -> Tensor:
        for near, far in ((0, 1), (2, 3)):
            sides = errors.gather(1, others[near]) * shares[near] + errors.gather(1, others[far]) * shares[far]
            errors = 1.5 / 3.5 * errors + sides
        return errors

    spots = blurred(error)
    halos = blurred(blurred(blurred(spots)))
    seen = sum(
        functional.smooth_l1_loss(each, torch.zeros_like(each), beta=0.04) for each in (0.7 * spots, 1.3 * halos)
    )
    missed = (output[3] - truth[OPACITY]).abs()
    return 1000 * (seen + 0.1 * error.abs().mean() + 0.01 * (missed * truth[PLAINNESS]).mean())
