"""Turns a mask of suspect pixels into specks: its connected parts, brought to the frame's size."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.image.masks import dilated
from wetgate.timeline.window import TemporalWindow

LEAST_AREA = 3  # pixels of the proxy: anything smaller cannot be told from grain
FRINGE = 2  # pixels of the proxy round a detection, where soft dirt is too faint to pass a threshold
MOST_SPECKS = 400  # on one frame, the largest first. More than this is failed motion, not dirt.


def specks_in(mask: Array, excess: Array, least_area: int = 1, most: int | None = None) -> list[Speck]:
    """The parts of `mask` (h, w), the largest first. One is bright if its `excess` (h, w) is positive on the whole."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    specks = []
    for label in 1 + np.argsort(-boxes[1:, cv2.CC_STAT_AREA], kind="stable")[:most]:
        left, top, width, height, area = map(int, boxes[label])
        if area < least_area:
            break
        box = Box(top, left, top + height, left + width)
        matte = labels[box.slices] == label
        specks.append(Speck(box, matte, bool(excess[box.slices][matte].sum() > 0), features={"area": float(area)}))
    return specks


def objects(excess: Array, threshold: float) -> list[Speck]:
    """In the proxy's pixels: where the signed response of a detector, (h, w), is beyond a threshold.

    Confidence rises from a half with the strongest response, so that a lower strength keeps the plainest dirt.
    """
    specks = specks_in(np.abs(excess) > threshold, excess, LEAST_AREA, MOST_SPECKS)
    peaks = (float(np.abs(excess[speck.box.slices][speck.matte]).max()) for speck in specks)
    chances = (1 / (1 + (threshold / peak) ** 3) for peak in peaks)
    return [replace(speck, confidence=chance) for speck, chance in zip(specks, chances, strict=True)]


def in_frame(speck: Speck, window: TemporalWindow) -> Speck:
    """A speck of the proxy, with its fringe, in the frame's own pixels."""
    step, matte = window.proxy.step, dilated(np.pad(speck.matte, FRINGE), FRINGE)
    whole = speck.box.grown(FRINGE).scaled(step)
    box = whole.cut_to(window.frame.box)
    return replace(speck, box=box, matte=matte.repeat(step, 0).repeat(step, 1)[box.inside(whole)])
