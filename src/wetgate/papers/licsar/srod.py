"""Finds dirt by a rank-order test, estimating motion only where a first, cruder test asks for it.

Follows Licsár, Szirányi and Czúni, sections 3 and 4, their SROD-MC-SROD: flicker correction, phase
correlation, eq. 1 at radius 0, hierarchical gradient-based motion in the regions that passed, and eq. 1
again at radius 1.

Departures:
- It runs on the timeline's proxies, which halve a 2K frame, and uses the timeline's flicker correction.
  At a shot's ends the two nearest pictures both lie on one side.
- On a soft picture, phase correlation can lock one speck onto another. The median of the timeline's flow
  replaces its shift where that fits better.
- The threshold is a tenth of the picture's contrast. That is the setting with which the paper gathers its ground truth
  (section 6.1); it tests the detector at 30 to 60 of 255, and recommends none. Section 5 wants high sensitivity, since
  neither a classifier nor review can bring back what is missed here. A lower `--strength` asks for a higher peak.
- The threshold is never under three grain deviations, or grain passes on a flat or very grainy picture.
- Flagged pixels become specks with a fringe, and the smallest are dropped: see `findings.components`. Only the 400
  largest of a frame are kept: so many mean that motion has failed, and repairing them all would erase picture.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from wetgate.array import Array
from wetgate.findings.components import in_frame, objects
from wetgate.findings.speck import Speck
from wetgate.motion.flow import Flow, warp
from wetgate.papers.licsar.phase_correlation import global_shift
from wetgate.papers.licsar.region_motion import WINDOW, motion_in_regions
from wetgate.papers.rank_difference import in_view, rank_difference, threshold
from wetgate.timeline.window import TemporalWindow

THRESHOLD = 0.1  # of the contrast: the paper's T


def steadied(window: TemporalWindow) -> list[Array]:
    """The proxies of the two nearest pictures, with the camera's shift and the flicker taken out."""
    here, others = window.proxy.thumbnail, []
    for neighbour in window.neighbours[:2]:
        there, zoom = neighbour.picture.proxy.thumbnail, len(here) / len(neighbour.flow.grid)
        shifts = global_shift(here, there), zoom * np.median(neighbour.flow.grid, (0, 1))
        fields = (np.full((*here.shape, 2), each, np.float32) for each in shifts)
        shift = min(fields, key=lambda each: _residual(here, warp(there, each)))
        others.append(replace(neighbour, flow=Flow(shift)).aligned_luma())
    return others


def _residual(here: Array, there: Array) -> float:
    difference = (here - there)[::2, ::2]
    return float(np.abs(difference - difference.mean()).mean())


def response(window: TemporalWindow, least: float, *, block: int = WINDOW, everywhere: bool = False) -> Array:
    """Signed, over the proxy, for a threshold of `least`. `everywhere` is the paper's baseline, MC-SROD."""
    luma = window.proxy.luma
    if len(window.neighbours) < 2:
        return np.zeros_like(luma)
    others = steadied(window)
    regions = np.ones(luma.shape, bool) if everywhere else np.abs(rank_difference(luma, others, 0)) > least
    motions = motion_in_regions(luma, others, regions, window.proxy.grain, block)
    aligned = [warp(other, motion) for other, motion in zip(others, motions, strict=True)]
    return rank_difference(luma, aligned, 1) * (regions & in_view(window))


def flagged_specks(window: TemporalWindow, share: float = THRESHOLD) -> list[Speck]:
    """In the proxy's pixels."""
    least = threshold(window.proxy, share)
    return objects(response(window, least), least)


def detect(window: TemporalWindow) -> list[Speck]:
    return [in_frame(speck, window) for speck in flagged_specks(window)]
