"""Takes outlines from the proxy to the frame, grown a little for the faint rim that shows as a halo if it is left."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from wetgate._compiled.kernels import kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs
from wetgate.image.box import OUTWARDS, Box

LEAST_RIM = 2  # pixels of the frame, which sharpening and compression ring over. A large frame gets one of the proxy.


def grown(outlines: Blobs, step: int, frame: Box) -> Iterator[tuple[Box, Array]]:
    """A box and a bool matte for each."""
    rim = max(step, LEAST_RIM)
    boxes = np.clip(outlines.corners() * step + rim * OUTWARDS, 0, 2 * frame.shape)
    bounds = np.cumsum([0, *(boxes[:, 2:] - boxes[:, :2]).prod(1).tolist()])
    mattes = _stamped(*outlines[:4], boxes, bounds, _brush(step, rim), step)
    for box, start in zip(map(Box._make, boxes.tolist()), bounds.tolist(), strict=False):
        yield box, mattes[start : start + box.area].reshape(box.shape)


@cache
def _brush(step: int, rim: int) -> Array:
    """What one pixel of the proxy grows into."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * rim + 1,) * 2)
    return cv2.dilate(np.pad(np.ones((step, step), np.uint8), rim), disc) > 0


@kernel(nogil=True)
def _stamped(
    rows: Array, columns: Array, start: Array, stop: Array, boxes: Array, bounds: Array, brush: Array, step: int
) -> Array:
    mattes, rim = np.zeros(bounds[-1], np.bool_), (len(brush) - step) // 2
    for i in range(len(start)):
        height, width = boxes[i, 2] - boxes[i, 0], boxes[i, 3] - boxes[i, 1]
        for j in range(start[i], stop[i]):
            top, left = rows[j] * step - rim - boxes[i, 0], columns[j] * step - rim - boxes[i, 1]
            first, end = np.uint64(max(-left, 0)), np.uint64(min(len(brush), width - left))
            for v in range(max(-top, 0), min(len(brush), height - top)):
                for u in range(first, end):
                    if brush[np.uint64(v), u]:
                        mattes[np.uint64(bounds[i] + (top + v) * width + left) + u] = True
    return mattes
