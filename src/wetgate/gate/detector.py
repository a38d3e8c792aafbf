"""Finds hairs and spots that stay in the gate. A U-Net outlines the place that each sweeps over a run of pictures.

They last, so only every few frames are searched, and a picture takes the mean of the searches near it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wetgate.array import Array
from wetgate.findings.line import Detector
from wetgate.findings.regions import EDGE, enlarged, regions
from wetgate.findings.speck import Speck
from wetgate.gate.network_input import LASTING_DETAIL, NEARNESS, change, network_input
from wetgate.image.box import Box
from wetgate.models.dense import mapped
from wetgate.models.networks import shipped
from wetgate.models.odds import chance
from wetgate.timeline.window import TemporalWindow

EVERY = 5  # frames
REACH = 3  # pictures on each side
LEAST_NEIGHBOURS = 4
GAP, FRINGE = 3, 0.4  # pixels of the thumbnail: between parts of one hair; and added around it
MARGIN = 2.0  # log odds asked of an outline
ONE_SIDED = 0.5  # log odds lost at the end of a shot, where a search has half the neighbours
SCRATCH_LENGTH, SCRATCH_SLOPE, STRAIGHT = 0.38, 0.18, 1.0  # of the height; columns a row; pixels off a line
AT_EDGE = 0.8  # of the plane NEARNESS
TREMBLES, PASSED = 0.2, 0.5  # of its detail: the least change in a hair at the edge, and in what the picture must pass
STILL_PENALTY = 3.0  # log odds lost by what changes less: it could as well be part of a still scene


class Search(NamedTuple):
    odds: Array  # over the thumbnail
    detail: Array  # of the pictures' mean
    change: Array | None  # if anything was outlined
    edge: Array  # bool: where a hair may be caught
    frame: Box


def observe(window: TemporalWindow) -> Search | None:
    """Of a shot's first and last pictures, and of each that passes a multiple of EVERY in the reel's own numbers."""
    if len(window.neighbours) < LEAST_NEIGHBOURS:
        return None
    before, after = window.neighbours[:2]
    if before.offset < 0 < after.offset and before.picture.frame.number // EVERY == window.frame.number // EVERY:
        return None
    planes = network_input(window)
    odds = mapped(shipped("gate"), planes)[0] - ONE_SIDED * (before.offset * after.offset > 0)
    changed = change(window) if odds.max() > EDGE else None
    return Search(odds, planes[LASTING_DETAIL], changed, planes[NEARNESS] > AT_EDGE, window.frame.box)


def decide(observed: Sequence[Search | None], place: int) -> list[Speck]:
    searches, specks = [each for each in observed if each], []
    if not searches:
        return []
    odds = np.mean([each.odds for each in searches], 0)
    for region, surest in regions(odds, GAP):
        if _is_scratch(region):
            continue
        detail = searches[0].detail[region]
        features = {"odds": surest, "area": float(region.sum()), "depth": float(np.abs(detail).max())}
        changes = [each.change[region] for each in searches if each.change is not None]
        features["change"] = float(np.mean(changes) / (np.abs(detail).mean() + 1e-6))
        surest -= STILL_PENALTY * (features["change"] < (TREMBLES if searches[0].edge[region].any() else PASSED))
        bright, confidence = bool(np.power(detail, 3).sum() > 0), float(chance(np.array(surest - MARGIN)))
        specks.append(Speck(*enlarged(region, searches[0].frame, FRINGE), bright, confidence, features))
    return specks


def _is_scratch(region: Array) -> bool:
    """Long, straight and nearly upright. Its own remover keeps the picture under it."""
    rows = np.flatnonzero(region.any(1))
    if len(rows) < max(SCRATCH_LENGTH * len(region), 3):
        return False
    middles = region[rows] @ np.arange(region.shape[1]) / region[rows].sum(1)
    line = np.polyfit(rows, middles, 1)
    return bool(abs(line[0]) < SCRATCH_SLOPE and np.std(middles - np.polyval(line, rows)) < STRAIGHT)


DETECTOR = Detector(observe, decide, REACH)
