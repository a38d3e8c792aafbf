"""Examples and the loss for the networks that find large damage and gate dirt."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from wetgate.array import Array
from wetgate.gate import network_input as gate
from wetgate.image.box import Box
from wetgate.kinds import Kind
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.training.dataset import Examples, Networks, shots
from wetgate.large import network_input as large
from wetgate.motion.flow import warp
from wetgate.timeline.window import TemporalWindow

LARGE_CROP, GATE_CROP = (112, 144), (96, 96)  # the shape of an example
SHAPES = {(224, 360): 0.6, (272, 360): 0.15, (448, 720): 0.25}  # both networks see thumbnails
COVERED = 0.04  # opacity
APART = 0.12  # of a piece of gate dirt: what must lie on picture that the neighbours show clear


def large_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    def damage(rng: Generator) -> dict[str, float]:
        return {
            "dirt": rng.choice([0, 1, 4]),
            "scratches": rng.choice([0, 0, 2]),
            "large": rng.choice([0.01, 0.5, 0.7, 0.7]),
        }

    for rng, examples in shots(stock, seed, damage, Kind.LARGE, 5, SHAPES):
        for window, clean, _, layers in examples:
            if len(window.neighbours) >= 2 and (planes := large.network_input(window)):
                change = np.abs(window.frame.values(clean.box) - clean.values(clean.box)).max(2) / window.proxy.contrast
                own, dirt, seen = _reduced(
                    [layers[Kind.LARGE][clean.number], layers[Kind.DIRT][clean.number], change], planes
                )
                erased = np.minimum(*np.abs(planes[large.ALONG_FLOW : large.BETWEEN]))
                stakes = np.where(own > COVERED, 0.3 + 20 * seen, (1 + 25 * erased) * (dirt < COVERED)).clip(0, 4)
                yield _crops(rng, planes, own > COVERED, stakes, LARGE_CROP, 1)


def gate_examples(stock: Stock, networks: Networks, seed: int) -> Examples:
    def damage(rng: Generator) -> dict[str, float]:
        return {"dirt": rng.choice([0, 1, 4]), "scratches": rng.choice([0, 0, 2]), "gate": rng.choice([1, 6, 12, 18])}

    for rng, examples in shots(stock, seed, damage, Kind.GATE, 9, SHAPES):
        for window, clean, _, layers in (examples[at] for at in rng.permutation(len(examples))[:3]):
            if len(window.neighbours) >= 2:
                planes, shown = gate.network_input(window), [each.picture.frame.number for each in window.neighbours]
                own, *others = _reduced(layers[Kind.GATE][[clean.number, *shown]], planes)
                swept = np.max([own, *others], 0)
                dirty, busy = _told_from_picture(window, own, others, swept > 2 * COVERED), np.abs(planes[:2]).sum(0)
                stakes = np.where(dirty, 3 + 5 * own, (1 + 12 * busy).clip(0, 5) * (swept < COVERED / 2))
                yield _crops(rng, planes, dirty, stakes, GATE_CROP, 4)


def _told_from_picture(window: TemporalWindow, own: Array, others: Sequence[Array], swept: Array) -> Array:
    """The parts of `swept` whose dirt trembles, or does not move with the scene. The rest could as well be picture,
    and a network that learnt to find them would erase the folds of a curtain."""
    whole = Box(0, 0, *own.shape)
    flows = (each.flow.smoothed.over(whole, own.shape) for each in window.neighbours)
    moved = np.mean([*map(warp, others, flows)], 0)
    standing = np.mean(others, 0)  # on plain ground, the flow follows a hair
    uncovered = np.maximum(own - np.minimum(moved, standing), 0)
    labels = cv2.connectedComponents(swept.view(np.uint8))[1].astype(np.intp)
    return swept & (np.bincount(labels.ravel(), (uncovered - APART * own).ravel()) > 0)[labels]


def _reduced(pictures: Sequence[Array] | Array, planes: Sequence[Array]) -> list[Array]:
    return [cv2.resize(each, planes[0].shape[::-1], interpolation=cv2.INTER_AREA) for each in pictures]


def _crops(
    rng: Generator, planes: Sequence[Array], damaged: Array, stakes: Array, shape: tuple[int, int], count: int
) -> tuple[Array, Array]:
    """Of the planes, and of the truth. They lie against a side of the picture as often as not."""
    whole, room = np.dstack([*planes, damaged, stakes]).astype(np.float16), np.subtract(stakes.shape, shape)
    corners = (rng.uniform(-0.3, 1.3, (count, 2)).clip(0, 1) * room).astype(int)
    crops = np.stack([whole[top : top + shape[0], left : left + shape[1]] for top, left in corners])
    return crops[..., :-2], crops[..., -2:]


def matte_loss(network: nn.Module, given: Tensor, truth: Tensor) -> Tensor:
    """The truth is whether each pixel is damaged, and what is at stake there."""
    return 10 * functional.binary_cross_entropy_with_logits(network(given), truth[:, :1], truth[:, 1:])
