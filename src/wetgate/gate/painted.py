"""Tells whether what an operator has painted over is dirt that stays in the gate."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.alignment import blurred
from wetgate.fill.lasting_holes import TREMBLE, depth_of
from wetgate.findings.speck import LASTING, Speck
from wetgate.image.frame import brightness
from wetgate.image.masks import dilated
from wetgate.timeline.window import TemporalWindow

THICKEST = 0.03  # of the frame's width, from the middle of the paint to its edge
DEPTH, DISTINCT = 0.05, 2.5  # it is this share of the contrast deep, and so many times as deep as the picture round it
STAYS = 0.55  # of its depth, that a neighbour must show at the same place in the frame


def with_lasting(window: TemporalWindow, speck: Speck) -> Speck:
    """With the feature LASTING, if most of its neighbours show the same mark, give or take a hair's trembling."""
    frame, proxy = window.frame, window.proxy
    thickness = cv2.distanceTransform(np.pad(speck.matte, 1).view(np.uint8), cv2.DIST_C, 3).max()
    if not window.neighbours or thickness > THICKEST * frame.width:
        return speck
    box = speck.box.grown(int(2 * thickness + TREMBLE * frame.width) + 4).cut_to(frame.box)
    seen, marked = frame.values(box), np.zeros(box.shape, bool)
    marked[speck.box.inside(box)] = speck.matte
    luma, rim = blurred(brightness(seen), proxy.step), dilated(marked, 2) & ~marked
    if not rim.any():
        return speck
    bright = bool(np.power(luma[marked] - np.median(luma[rim]), 3).sum() > 0)
    own = depth_of(seen, marked, bright, proxy)
    core = marked & (own >= own[marked].max() / 2)
    depth = own[core].mean()
    if depth < max(DEPTH * proxy.contrast, DISTINCT * own[~marked].mean()):
        return speck
    slack = np.ones((1 + 2 * round(min(TREMBLE * frame.width, max(speck.box.shape) / 16)),) * 2, np.uint8)
    theirs = (depth_of(each.picture.frame.values(box), marked, bright, proxy) for each in window.neighbours)

    def shows(other: Array) -> bool:
        """Beyond what busy picture would show anywhere."""
        nearby = cv2.dilate(other, slack)
        usual = min(float(np.median(nearby[~marked])), depth)
        return bool(np.minimum(nearby, own)[core].mean() - usual > STAYS * (depth - usual))

    lasts = sum(map(shows, theirs)) > len(window.neighbours) / 2
    return replace(speck, bright=bright, features={**speck.features, LASTING: 1}) if lasts else speck
