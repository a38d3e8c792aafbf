"""Finds the outline of the dirt under a click."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.speck import LASTING, Speck
from wetgate.gate.painted import with_lasting
from wetgate.image.box import Box
from wetgate.image.frame import brightness
from wetgate.image.masks import dilated
from wetgate.timeline.window import TemporalWindow

CLICK_REACH = 32  # pixels of the proxy: how far from a click its speck may extend
CLICK_TOLERANCE = 3  # and how far from it the click may land
SPECK_EDGE = 0.25  # of its depth: where a speck ends
STAYING_EDGE = 0.55  # likewise where no neighbour tells it from the picture that it touches
LEAST_DEPTH = 3  # grain deviations
FRINGE = 2  # pixels of the proxy
BACKGROUND = 14  # pixels of the proxy, each way, whose median is the picture around dirt that stays
PASSING = 0.5  # of its depth against the picture around it: what passing dirt has against its neighbours


class _Outline(NamedTuple):
    speck: Speck
    depth: float


def clicked(window: TemporalWindow, x: int, y: int) -> Speck | None:
    """The speck there, if one stands out from the neighbours, or stays in the gate."""
    step, point = window.proxy.step, Box(y, x, y + 1, x + 1)
    box = point.grown(CLICK_REACH * step).cut_to(window.frame.box)
    near = point.grown(CLICK_TOLERANCE * step).cut_to(box)
    if near.empty:
        return None
    here = np.nan_to_num(brightness(window.frame.values(box)))
    around = cv2.medianBlur(np.rint(255 * here.clip(0, 1)).astype(np.uint8), 2 * BACKGROUND * step + 1)
    passing = _outline(window, excess(window, box), box, near, SPECK_EDGE)
    staying = _outline(window, here - around / np.float32(255), box, near, STAYING_EDGE)
    if staying and LASTING in staying.speck.features:
        differs = passing and LASTING not in passing.speck.features and passing.depth > PASSING * staying.depth
        if not differs:
            return staying.speck
    return passing and passing.speck


def excess(window: TemporalWindow, box: Box) -> Array:
    """How much brighter than its neighbours the picture is; for a still, than its surroundings."""
    here = brightness(window.frame.values(box))
    others = [brightness(each.aligned_values(box)) for each in window.neighbours[:4]]
    voters = others if len(others) % 2 else [here, *others]  # an odd count, so that one's dirt is outvoted
    difference = here - np.median(voters, 0) if others else here
    return difference - np.median(difference)


def _outline(window: TemporalWindow, differences: Array, box: Box, near: Box, edge: float) -> _Outline | None:
    """Of the deepest of a box's differences that lies `near`."""
    step = window.proxy.step
    smooth = cv2.GaussianBlur(differences, (0, 0), 0.6 * step)
    nearby = np.abs(smooth[near.inside(box)])
    row, column = np.add(np.unravel_index(nearby.argmax(), nearby.shape), (near.top - box.top, near.left - box.left))
    depth = float(smooth[row, column])
    if abs(depth) < LEAST_DEPTH * window.proxy.grain:
        return None
    deep = smooth * np.sign(depth) > max(edge * abs(depth), 2 * window.proxy.grain)
    labels = cv2.connectedComponents(deep.view(np.uint8))[1]
    matte = dilated(labels == labels[row, column], FRINGE * step)
    if matte.mean() > 0.5:  # that is motion, and no speck
        return None
    part = Box.around(*np.nonzero(matte))
    in_frame = Box(box.top + part.top, box.left + part.left, box.top + part.bottom, box.left + part.right)
    return _Outline(with_lasting(window, Speck(in_frame, matte[part.slices], depth > 0)), abs(depth))
