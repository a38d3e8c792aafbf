"""Turns a network's map of log odds, of any size, into specks in the frame's pixels."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box

EDGE = -1.0  # log odds at which a region ends
SUREST = 0.3  # of a region: the part whose odds stand for it all


def regions(odds: Array, gap: int) -> Iterator[tuple[Array, float]]:
    """A bool mask for each group of likely pixels, and its log odds. Those within `gap` pixels are one."""
    above = odds > EDGE
    count, labels = cv2.connectedComponents(cv2.dilate(above.view(np.uint8), np.ones((gap + 1, gap + 1), np.uint8)))
    masks = (above & (labels == label) for label in range(1, count))
    return ((mask, float(np.quantile(odds[mask], 1 - SUREST))) for mask in masks)


def enlarged(mask: Array, frame: Box, fringe: float) -> tuple[Box, Array]:
    """A box of the frame and its matte, from a mask over the whole of it, grown by `fringe` of the mask's pixels."""
    zoom = np.divide(frame.shape, mask.shape)
    small = Box.around(*np.nonzero(mask)).grown(int(fringe) + 2).cut_to(Box(0, 0, *mask.shape))
    box = Box(*np.rint(np.tile(zoom, 2) * small).astype(int).tolist())
    away = cv2.distanceTransform((~mask[small.slices]).view(np.uint8), cv2.DIST_L2, 3)
    matte = cv2.resize(away, box.shape[::-1]) < fringe + 0.5
    tight = Box.around(*np.nonzero(matte))
    return Box(*(np.tile(box[:2], 2) + tight).tolist()), matte[tight.slices]
