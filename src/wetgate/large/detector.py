"""Finds large damage on one picture: a U-Net outlines what its neighbours do not account for, and is not light or
something passing the lens."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wetgate.array import Array
from wetgate.findings.regions import enlarged, regions
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.image.masks import dilated
from wetgate.large.network_input import BETWEEN, LEAST_LENGTH, TINT, TONE, VISIBLE, network_input
from wetgate.models.dense import mapped
from wetgate.models.networks import shipped
from wetgate.models.odds import chance
from wetgate.timeline.window import TemporalWindow

GAP, FRINGE = 5, 0.5  # pixels of the network's map: between parts of one piece of damage; and added around it
STARK, SAME_TONE = 0.2, 0.15  # of the contrast
MOST_GROWTH, SOFT_EDGE = 12, 3  # pixels of the map
LEAST_PIXELS = 48  # of the proxy: on a small frame too, anything shorter is ordinary dirt
MARGIN = 1.5  # log odds asked of an outline: a false one would repaint much of the picture


def detect(window: TemporalWindow) -> list[Speck]:
    planes = network_input(window) if len(window.neighbours) >= 2 else None
    if planes is None:
        return []
    (odds,), specks = mapped(shipped("large"), planes), []
    for region, surest in regions(odds, GAP):
        length = max(Box.around(*np.nonzero(region)).shape) / max(odds.shape)
        if length >= max(LEAST_LENGTH, LEAST_PIXELS / max(window.proxy.shape)):
            first, second = planes[BETWEEN][region], planes[BETWEEN + 1][region]
            features = {
                "odds": surest,
                "length": length,
                "share": float(region.mean()),
                "depth": float(np.abs(first + second).mean() / 2),
                "disagreement": float(np.abs(first - second).mean()),
                "tint": float(planes[TINT][region].mean()),
            }
            confidence, bright = float(chance(np.array(surest - MARGIN))), bool((first + second).sum() > 0)
            specks.append(
                Speck(*enlarged(_completed(region, planes), window.frame.box, FRINGE), bright, confidence, features)
            )
    return specks


def _completed(region: Array, planes: Sequence[Array]) -> Array:
    """With what adjoins it, has its tone, and is starkly unlike two neighbours that agree."""
    first, second = planes[BETWEEN : BETWEEN + 2]
    unlike = np.minimum(np.abs(first), np.abs(second)) - 2 * np.abs(first - second)
    stark = unlike > STARK
    if not (stark & region).any():
        return region
    stark &= np.abs(planes[TONE] - np.median(planes[TONE][stark & region])) < SAME_TONE
    grown = region
    for _ in range(MOST_GROWTH):
        grown = grown | (stark & dilated(grown, 1))
    return grown | (dilated(grown & ~region, SOFT_EDGE) & (unlike > VISIBLE))
