"""Lifts marks off real, damaged film, where they are beyond doubt, so that they can be laid over clean film."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.dirt.rank_order import rank_order
from wetgate.image.box import Box
from wetgate.image.frame import ArrayFrame
from wetgate.pipeline.pool import sliding
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import MOST_NEIGHBOURS, TemporalWindow

LEAST_PEAK = 1.7  # in the rank-order detector's thresholds
MARGIN = 5  # pixels around a mark, where the picture must match its neighbours
MOST_DISAGREEMENT, MOST_RING_ERROR = 0.5, 0.16  # of a mark's peak: among the neighbours under it, and around it
LEAST_RANGE = 0.3  # of the contrast: how far dirt is taken to be from the picture behind it, at least


def marks_of(frames: Sequence[Array]) -> Iterator[Array]:
    """The float32 opacity of each mark on uint8 (h, w, channels) frames."""
    stream = pictures(ArrayFrame(number, frame) for number, frame in enumerate(frames))
    for nearby, place in sliding(stream, MOST_NEIGHBOURS // 2, lambda picture: picture.back is None):
        if len(nearby) > MOST_NEIGHBOURS:
            yield from _lifted(TemporalWindow.of(nearby, place))


def _lifted(window: TemporalWindow) -> Iterator[Array]:
    ranked, proxy = rank_order(window), window.proxy
    for index, (corners, sign) in enumerate(zip(ranked.blobs.corners().tolist(), ranked.blobs.sign, strict=True)):
        box, (rows, columns) = Box(*corners).grown(MARGIN), ranked.blobs.pixels(index)
        peak = np.abs(ranked.spikes[rows, columns]).max()
        if peak < LEAST_PEAK * ranked.seed or box.cut_to(proxy.area) != box:
            continue
        inside = np.zeros(box.shape, np.uint8)
        inside[rows - box.top, columns - box.left] = 1
        changes = np.sort([-sign * each[box.slices] for each in ranked.changes], 0)
        depth, covered = changes[1:3].mean(0), cv2.dilate(inside, np.ones((3, 3), np.uint8))
        disagreement = cv2.blur(changes[3] - changes[0], (3, 3))[inside > 0].mean() - 2 * proxy.grain
        ring_error = np.abs(cv2.blur(depth, (3, 3)))[covered == 0].mean()
        if disagreement < MOST_DISAGREEMENT * peak and ring_error < MOST_RING_ERROR * peak:
            behind = proxy.luma[box.slices] - sign * depth
            room = np.maximum(1 - behind if sign > 0 else behind, LEAST_RANGE * proxy.contrast)
            yield np.clip(depth / room, 0, 1) * cv2.GaussianBlur(covered.astype(np.float32), (0, 0), 0.7)
