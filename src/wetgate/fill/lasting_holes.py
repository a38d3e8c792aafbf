"""Fills a hole whose dirt stays in the gate, so that the neighbours have it too.

The dirt is traced on each picture, within the place that it sweeps. Each pixel is then taken from the neighbours in
which that piece of the scene was clear, as far as they agree with the picture round the hole; and else from around it.
"""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.alignment import blurred
from wetgate.fill.grain import measure_grain, synthesise_grain
from wetgate.fill.grain_samples import GrainSamples
from wetgate.fill.holes import Hole
from wetgate.fill.push_pull import push_pull
from wetgate.image.box import Box
from wetgate.image.frame import brightness
from wetgate.image.masks import dilated
from wetgate.image.repair import Patch
from wetgate.motion.flow import warp
from wetgate.timeline.proxy import Proxy
from wetgate.timeline.window import TemporalWindow

SURROUND = 20  # pixels of the proxy
TREMBLE = 0.008  # of the frame's width: how far a hair may lie, on a neighbour, from where it was painted
VISIBLE, EDGE = 0.025, 0.17  # dirt ends at this share of the contrast, or of the depth near it if that is more
CORE, SKIRT = 0.4, 2  # its core has this share of that depth, and it ends within so many pixels of the proxy of that
THIN_EDGE = 0.1  # as EDGE, for the part that is inpainted
FRINGE = 1  # pixels of the proxy
NEARBY = 4  # pixels of the proxy, over which a source's error is measured
LEAST_ERROR = 0.008  # of the contrast
WARP_KEEPS = 0.7  # of the energy of a neighbour's finest grain
USUAL = 0.4  # the quantile of the swept place's thickness that is the dirt's own: a hair sweeps less at its root


def lasting_fill(window: TemporalWindow, hole: Hole, *, painted: bool) -> Patch:
    """The hole is where the dirt is on any of the pictures; or, if it was `painted`, where it is on this one."""
    frame, proxy = window.frame, window.proxy
    box = hole.box.grown(SURROUND * proxy.step).cut_to(frame.box)
    seen, marked = np.nan_to_num(frame.values(box)), np.zeros(box.shape, bool)
    marked[hole.box.inside(box)] = hole.matte
    swept = dilated(marked, round(TREMBLE * frame.width)) if painted else marked
    hidden = marked if painted else _traced(seen, swept, hole.bright, proxy) & marked
    if not hidden.any():
        return Patch.of(box, hidden, seen)
    thin = hidden if painted else hidden & _thin_part(seen, swept, hole.bright, proxy)  # inpainting keeps the rest
    guess, known, spread = _inpainted(seen, thin), (~hidden).astype(np.float32), NEARBY * proxy.step

    def weight(differences: Array, where: Array) -> Array:
        squares = np.square(blurred(differences, proxy.step)).mean(2)
        errors = blurred(squares * where, spread) / (blurred(where, spread) + 1e-6)
        return 1 / np.square(errors / (LEAST_ERROR * proxy.contrast) ** 2 + 1)

    sources, weights = [guess], [weight(guess - blurred(guess, spread / 2), known)]
    for neighbour in window.neighbours:
        dirty = _traced(neighbour.picture.frame.values(box), swept, hole.bright, proxy)
        motion = neighbour.flow.smoothed.over(box, frame.box.shape)  # the dirt holds back the raw flow
        clear = _clear(dirty, motion, box, frame.box)
        if (hidden & clear).any():
            there = np.nan_to_num(neighbour.aligned_values(box, motion)) * np.float32(neighbour.flicker.gain)
            sources.append(there + push_pull(seen - there, 0.02 * known * clear))
            weights.append(clear * weight(seen - sources[-1], known * clear))
    shares = np.array(weights)[:, hidden] + np.eye(len(weights), 1, dtype=np.float32) * 1e-20
    shares /= shares.sum(0)
    values, (rows, columns) = (shares[..., None] * np.array(sources)[:, hidden]).sum(0), np.nonzero(hidden)
    lacking = np.sqrt(1 - WARP_KEEPS * np.square(shares[1:]).sum(0))[:, None]
    grain = GrainSamples.over(window.picture).limit(
        values.mean()[None], np.array([measure_grain(seen, ~hidden)], np.float32)
    )
    values += lacking * synthesise_grain(
        grain, np.zeros(len(rows), np.int32), rows, columns, frame.number, frame.channels
    )
    room = np.abs(brightness(values) - (proxy.white if hole.bright else proxy.black))
    opacity = np.minimum(np.abs(brightness(values - seen[hidden])) / (room + 1e-6), 1)
    return Patch(rows + box.top, columns + box.left, values, opacity)


def depth_of(values: Array, swept: Array, bright: bool, proxy: Proxy) -> Array:
    """How far each pixel lies below, or above, the picture around it, for a thing no thicker than the place swept."""
    inward = cv2.distanceTransform(np.pad(swept, 1).view(np.uint8), cv2.DIST_C, 3)
    thickness = np.quantile(inward[(inward > 0) & (inward == cv2.dilate(inward, np.ones((5, 5))))], USUAL)
    square, luma = (
        np.ones((2 * int(thickness) + 3,) * 2, np.uint8),
        blurred(brightness(np.nan_to_num(values)), proxy.step),
    )
    return cv2.morphologyEx(luma, cv2.MORPH_TOPHAT if bright else cv2.MORPH_BLACKHAT, square)


def _traced(values: Array, swept: Array, bright: bool, proxy: Proxy) -> Array:
    return dilated(_deep(depth_of(values, swept, bright, proxy) * swept, EDGE, proxy), FRINGE * proxy.step)


def _thin_part(values: Array, swept: Array, bright: bool, proxy: Proxy) -> Array:
    """Traced by the thickness of its own core, which tells it from most of the picture that it crosses."""
    core = _deep(depth_of(values, swept, bright, proxy) * swept, CORE, proxy)
    if not core.any():
        return core
    thin = _deep(depth_of(values, core, bright, proxy) * swept, THIN_EDGE, proxy)
    return dilated(thin & dilated(core, SKIRT * proxy.step), FRINGE * proxy.step)


def _deep(depth: Array, share: float, proxy: Proxy) -> Array:
    deepest = cv2.dilate(depth, np.ones((4 * NEARBY * proxy.step + 1,) * 2, np.uint8))
    return depth > np.maximum(VISIBLE * proxy.contrast, share * deepest)


def _clear(dirty: Array, motion: Array, box: Box, frame: Box) -> Array:
    """Where the motion leads to a pixel of the neighbour that is not dirty."""
    rows, columns = np.ogrid[box.slices]
    return (warp(dirty.astype(np.float32), motion) == 0) & frame.holds(rows + motion[..., 1], columns + motion[..., 0])


def _inpainted(values: Array, hidden: Array) -> Array:
    planes = (cv2.inpaint(255 * each, hidden.view(np.uint8), 3, cv2.INPAINT_NS) / 255 for each in cv2.split(values))
    return np.dstack(list(planes))
