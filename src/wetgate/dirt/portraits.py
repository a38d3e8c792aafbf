"""A small picture of each outline in its surroundings, all at one size: what the verdict sees beside the clues."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.screen import Screening
from wetgate.kernels import STEADY
from wetgate.motion.refine import motion_around
from wetgate.motion.warp import read_grid
from wetgate.repair import Array
from wetgate.timeline.scene import Scene

PLANES, SIDE = 6, 28
SURROUND = 2.2  # a portrait spans this many times its outline, unless that would enlarge it


def portraits(scene: Scene, screening: Screening, outlines: Blobs, covered: Array) -> Array:
    """(outlines, PLANES, SIDE, SIDE), turned so that each is dark, in shares of the contrast.

    The planes: the picture; its two neighbours along the flow; the same two shifted rigidly, so that the flow
    does not bend what they show; and `covered`, the matte.
    """
    sketch, boxes = scene.sketch, np.array(outlines.boxes(), np.int32)
    out = np.empty((len(boxes), PLANES, SIDE, SIDE), np.float32)
    still, unlit = np.zeros((1, 1, 2), np.float32), np.zeros((1, 1), np.float32)
    for plane, picture in ((0, sketch.luma), (1, screening.aligned[0]), (2, screening.aligned[1]), (5, covered)):
        _portray(picture, boxes, still, 1.0, unlit, out[:, plane])
    for plane, each in enumerate(scene.neighbours[:2], 3):
        _portray(each.picture.sketch.luma, boxes, each.flow.grid, each.flicker.gain, each.flicker.lift, out[:, plane])
    signs = outlines.sign[:, None, None, None]
    out[:, :5] -= np.where(signs > 0, np.float32(sketch.white), np.float32(sketch.black))
    out[:, :5] *= -signs / np.float32(sketch.contrast)
    out[:, 5:] *= signs
    return out


@njit(cache=True, nogil=True, fastmath=STEADY)
def _portray(picture: Array, boxes: Array, flow: Array, gain: float, lift: Array, out: Array) -> None:
    rows, columns, shape = np.empty(2 * SIDE, np.uint32), np.empty(2 * SIDE, np.uint32), picture.shape
    for i in range(len(boxes)):
        span = max(SIDE, SURROUND * max(boxes[i, 2] - boxes[i, 0], boxes[i, 3] - boxes[i, 1]))
        y, x = 1.0 * ((boxes[i, 0] + boxes[i, 2]) // 2), 1.0 * ((boxes[i, 1] + boxes[i, 3]) // 2)
        (dy, dx), light = motion_around(flow, y, x, span / 2, shape), read_grid(lift, y, x, shape)
        for j in range(2 * SIDE):  # two taps each way for every pixel
            along = ((j + 0.5) / (2 * SIDE) - 0.5) * span
            rows[j], columns[j] = min(max(y + dy + along, 0), shape[0] - 1), min(max(x + dx + along, 0), shape[1] - 1)
        for v in range(SIDE):
            upper, lower = picture[rows[2 * v]], picture[rows[2 * v + 1]]
            for u in range(SIDE):
                left, right = columns[2 * u], columns[2 * u + 1]
                out[i, v, u] = gain / 4 * (upper[left] + upper[right] + lower[left] + lower[right]) + light
