"""Takes a layer off the picture, given two aligned neighbours: G = kI + c, with k smooth and c smooth between edges.

k is the share of the neighbours' detail that the frame still shows. What the frame has beyond the layer and the
neighbours is its own, and is kept, if it is no more than grain or than the neighbours differ by. Anything greater is
taken for the layer's rim. Where nothing shows through, the fill is the neighbours' mean with the grain of one of them.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.alignment import blurred, resized
from wetgate.fill.push_pull import push_pull
from wetgate.image.frame import brightness
from wetgate.timeline.proxy import Proxy

OPAQUE, SHEER = 0.25, 0.45  # k: between these the frame's own picture comes into use
CELL, CELLS = 8, 5  # k is measured over so many cells each way, of so many pixels of the proxy
LEAST_DETAIL = 0.012  # of the contrast: with less, a place has the k of the whole
LEAST_NOISE, DISAGREEING = 0.004, 0.02  # of the contrast. The layer is not measured where the neighbours disagree.
GRAIN_LIMIT = 2  # times the variance of the neighbours' difference
GRAIN_SLACK = 2  # k is at most so many times the share of the grain that shows: plain picture has no other detail
GRAIN_SIZE, GRAIN_GAIN = 0.7, 1.2  # pixels; and what makes up for the grain that interpolation loses


def unstained(
    seen: Array, moved: Sequence[Array], hidden: Array, proxy: Proxy, *, aligned: bool
) -> tuple[Array, Array]:
    """The values and the opacity, which hold where `hidden` is set.

    Until the neighbours are `aligned`, the frame may also differ from them by as much as their own detail.
    """
    step, behind, half = proxy.step, (moved[0] + moved[-1]) / 2, (moved[0] - moved[-1]) / 2
    through = np.minimum(_transmission(seen, moved, hidden, proxy), GRAIN_SLACK * _grain_shown(seen, moved[0], step))
    apart = np.square(blurred(2 * half, 1)).max(2)
    noise = 2.2 * float(np.median(apart[::3, ::3])) + (LEAST_NOISE * proxy.contrast) ** 2  # the mean, were it all grain
    apart = blurred(apart, 2.5 * step)
    allowed = GRAIN_LIMIT * noise + np.maximum(apart - noise, 0)
    if not aligned:
        luma = brightness(behind)
        allowed += blurred(np.square(luma - blurred(luma, 2 * step)), 2 * step)

    def plausible(departure: Array) -> Array:
        return 1 / (1 + np.square(blurred(np.square(blurred(departure, 1)).max(2), step) / allowed))[..., None]

    k, small = np.maximum(through, OPAQUE), np.array(hidden.shape) // step
    light, trust = seen - k * behind, hidden / (1 + np.square(apart / (noise + (DISAGREEING * proxy.contrast) ** 2)))
    layer = push_pull(np.atleast_3d(cv2.medianBlur(resized(light, small), 5)), resized(trust, small))
    own = (light - resized(layer, hidden.shape)) / k
    kept = np.clip((through - OPAQUE) / (SHEER - OPAQUE), 0, 1) * plausible(own)
    values = behind + kept * own + np.sqrt(1 - kept**2) * GRAIN_GAIN * (half - blurred(half, GRAIN_SIZE))
    clean = plausible(2 * (seen - values)) * (through > SHEER)  # a matte is generous
    return values + clean * (seen - values), ((1 - through) * (1 - clean))[..., 0]


def _transmission(seen: Array, moved: Sequence[Array], hidden: Array, proxy: Proxy) -> Array:
    """(h, w, 1) of k. The neighbours' product with each other has none of their grain in it."""
    inner, step = cv2.erode(hidden.view(np.uint8), np.ones((3, 3), np.uint8)), proxy.step
    lumas = (brightness(each) for each in (seen, moved[0], moved[-1]))
    own, first, second = (inner * (blurred(each, 0.7 * step) - blurred(each, 2 * step)) for each in lumas)
    cells = np.array(hidden.shape) // (CELL * step)
    shown, present = (resized(each, cells) for each in (own * (first + second) / 2, first * second))
    whole, prior = np.clip(shown.sum() / max(present.sum(), 1e-9), 0, 1), (LEAST_DETAIL * proxy.contrast) ** 2
    shown, present = (cv2.blur(each, (CELLS, CELLS)) for each in (shown, present))
    return resized(np.clip((shown + prior * whole) / (np.maximum(present, 0) + prior), 0, 1), hidden.shape)[..., None]


def _grain_shown(seen: Array, other: Array, step: int) -> Array:
    """(h, w, 1): the frame's finest detail, against a neighbour's."""
    lumas = (brightness(each) for each in (seen, other))
    own, usual = (blurred(np.abs(each - blurred(each, GRAIN_SIZE)), 2 * step) + 1e-4 for each in lumas)
    return (own / usual)[..., None]
