"""Fills holes that are too large for their surround to tell how the picture moves in them, up to the whole frame.

The motion is first taken from the two nearest neighbours to each other. What that misses round the rim, such as the
frame's own weave, is spread inwards, and it is then refined against the picture that it gives. Tones are matched round
the rim too. `fill.stains` keeps whatever still shows through.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.alignment import blurred, dense_motion, levelled, resized
from wetgate.fill.holes import Hole
from wetgate.fill.push_pull import push_pull
from wetgate.fill.stains import unstained
from wetgate.image.box import Box
from wetgate.image.frame import brightness
from wetgate.image.repair import Patch
from wetgate.motion.flow import warp
from wetgate.timeline.proxy import Proxy
from wetgate.timeline.window import TemporalWindow

SURROUND = 0.06  # of the frame's longer side
REFINEMENTS = 2
CELL = 8  # pixels of the proxy, in which the rim is measured
LEAST_CELLS = 4  # of rim: with fewer, tones are left as they are
MISLED = 6  # pixels of the proxy: how far beyond a hole what it holds bends the motion
TEXTURE = 0.01  # of the contrast: the detail from which a cell's motion is sure
MISFIT = 0.04  # of the contrast: the error at which a cell counts a quarter in matching tones
EVEN = 0.05  # of the contrast: a rim with less spread than this tells little of the gain


def large_fill(window: TemporalWindow, holes: Sequence[Hole]) -> list[Patch]:
    """One patch for each hole. They are filled together, so they should lie close. The window needs a neighbour."""
    frame, proxy, nearest = window.frame, window.proxy, window.neighbours[:2]
    box = surround_box(frame.box, holes)
    seen, hidden = np.nan_to_num(frame.values(box)), np.zeros(box.shape, bool)
    for hole in holes:
        hidden[hole.box.inside(box)] |= hole.matte
    others = [np.nan_to_num(each.picture.frame.values(box)) for each in nearest]
    smalls = [levelled(each, proxy) for each in others]

    def moved(motions: Sequence[Array], way: int = cv2.INTER_CUBIC) -> list[Array]:
        warped = (np.atleast_3d(warp(*each, way)) for each in zip(others, motions, strict=True))
        return [_matched(each, seen, hidden, proxy) for each in warped]

    def refined(motions: Sequence[Array], within: Array) -> list[Array]:
        rough = levelled(np.where(hidden[..., None], within, seen), proxy)
        return [dense_motion(rough, *each) for each in zip(smalls, motions, strict=True)]

    guessed = _between(smalls, [each.offset for each in nearest], box.shape)
    found = refined(guessed, np.mean(moved(guessed), 0))
    motions = [_from_rim(*each, seen, hidden, proxy) for each in zip(guessed, found, strict=True)]
    for _ in range(REFINEMENTS):
        motions = refined(motions, unstained(seen, moved(motions), hidden, proxy, aligned=False)[0])
    values, opacity = unstained(seen, moved(motions, cv2.INTER_LANCZOS4), hidden, proxy, aligned=True)
    parts = (hole.box.inside(box) for hole in holes)
    return [
        Patch.of(hole.box, hole.matte, values[part], opacity[part]) for hole, part in zip(holes, parts, strict=True)
    ]


def surround_box(frame: Box, holes: Sequence[Hole]) -> Box:
    return reduce(Box.joined, (hole.box for hole in holes)).grown(round(SURROUND * max(frame.shape))).cut_to(frame)


def _between(smalls: Sequence[Array], offsets: Sequence[int], shape: tuple[int, int]) -> list[Array]:
    """The motion to each neighbour, if it is steady between them. To one alone, none."""
    still, motions = np.zeros((*shape, 2), np.float32), []
    if len(smalls) < 2:
        return [still]
    for own, other in ((0, 1), (1, 0)):
        share = np.float32(offsets[own] / (offsets[other] - offsets[own]))
        motion = share * dense_motion(smalls[own], smalls[other], still)
        motions.append(warp(motion, motion))
    return motions


def _cells(picture: Array, proxy: Proxy) -> Array:
    return resized(picture.astype(np.float32, copy=False), np.array(picture.shape[:2]) // (CELL * proxy.step))


def _from_rim(guessed: Array, found: Array, seen: Array, hidden: Array, proxy: Proxy) -> Array:
    """The motion found, away from the holes; and in them the motion guessed, with what it lacked around them."""
    clear = cv2.dilate(hidden.view(np.uint8), np.ones((2 * MISLED * proxy.step + 1,) * 2, np.uint8)) == 0
    luma, lacking = blurred(brightness(seen), proxy.step), _cells(found - guessed, proxy)
    texture = _cells(np.abs(luma - blurred(luma, 2 * proxy.step)), proxy) / (TEXTURE * proxy.contrast)
    sure = (_cells(clear, proxy) > 0.99) * np.minimum(texture, 1)
    usual = np.median(lacking[sure > 0.3], 0) if (sure > 0.3).any() else np.float32(0)
    weights = 0.1 * sure / (1 + np.square(lacking - usual).sum(2) / proxy.step**2)
    return np.where(clear[..., None], found, guessed + resized(push_pull(lacking, weights), seen.shape))


def _matched(there: Array, seen: Array, hidden: Array, proxy: Proxy) -> Array:
    """An aligned neighbour, with one gain for each colour, and a smooth offset."""
    rim = _cells(hidden, proxy) == 0
    if rim.sum() < LEAST_CELLS:
        return there
    ours, theirs = _cells(seen, proxy), _cells(there, proxy)
    errors = _cells(np.abs(brightness(seen - there) - np.median(brightness(ours - theirs)[rim])), proxy)
    weights = rim / np.square(1 + np.square(errors / (MISFIT * proxy.contrast)))
    shares = weights[..., None] / weights.sum()
    own, other = ((shares * np.square(each - (shares * each).sum((0, 1)))).sum((0, 1)) for each in (ours, theirs))
    gain = np.sqrt((own + (EVEN * proxy.contrast) ** 2) / (other + (EVEN * proxy.contrast) ** 2))
    return gain * there + resized(push_pull(ours - gain * theirs, 0.05 * weights), seen.shape)
