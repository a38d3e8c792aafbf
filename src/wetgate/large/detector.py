"""Finds large damage on one picture: a U-Net outlines what its neighbours do not account for, and is not light or
something passing the lens."""

from __future__ import annotations

import numpy as np

from wetgate.findings.regions import enlarged, regions
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.large.network_input import BETWEEN, LEAST_LENGTH, TINT, network_input
from wetgate.models.dense import mapped
from wetgate.models.networks import shipped
from wetgate.models.odds import chance
from wetgate.timeline.window import TemporalWindow

GAP, FRINGE = 5, 0.5  # pixels of the network's map: between parts of one piece of damage; and added around it
LEAST_PIXELS = 48  # of the proxy: on a small frame too, anything shorter is ordinary dirt
MARGIN = 2.0  # log odds asked of an outline: a false one would repaint much of the picture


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
            specks.append(Speck(*enlarged(region, window.frame.box, FRINGE), bright, confidence, features))
    return specks
