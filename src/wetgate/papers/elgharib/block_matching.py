"""Lays one picture over the damaged part of another by block matching, giving the damage no say."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.motion.flow import Flow

TILE = 8  # pixels that share a vector
SEARCH = 4  # pixels each way
BAND = 64  # rows that share the motion round which the search is made
LEAST_MARGIN = 4  # pixels round a tile that its block always holds


def steady_motion(flow: Flow, box: Box, shape: tuple[int, int]) -> Array:
    """(n, 1, 2): the median of the flow over each band of a box. Damage drags the flow where it lies, but not this."""
    bands = np.array_split(flow.over(box, shape)[::4, ::4], max(1, box.shape[0] // BAND))
    return np.array([np.median(band, (0, 1)) for band in bands])[:, None]


def matched(here: Array, there: Array, hole: Array, clean: Array, wanted: int) -> Array:
    """`there` moved onto `here` and matched to its brightness, within a pixel of `hole`; elsewhere it is `here`.

    `here` is float64 (h, w, 3), and `there` is `SEARCH` larger on every side. Each tile's block grows until it
    holds `wanted` of the pixels that `clean` (h, w) marks. Only those are compared.
    """
    rows, columns = np.nonzero(cv2.dilate(hole.view(np.uint8), np.ones((3, 3), np.uint8)))
    tiles = np.divmod(np.unique(rows // TILE * hole.shape[1] + columns // TILE), hole.shape[1])
    moved = here.copy()
    _match(here, there, clean, cv2.integral(clean.view(np.uint8)), tiles[0] * TILE, tiles[1] * TILE, wanted, moved)
    return moved


@kernel(nogil=True, fastmath=STEADY)
def _match(
    here: Array, there: Array, clean: Array, counts: Array, tops: Array, lefts: Array, wanted: int, moved: Array
) -> None:
    height, width = clean.shape
    for n in range(len(tops)):
        top = left = bottom = right = 0
        for margin in range(LEAST_MARGIN, max(height, width) + LEAST_MARGIN):
            top, left = max(tops[n] - margin, 0), max(lefts[n] - margin, 0)
            bottom, right = min(tops[n] + TILE + margin, height), min(lefts[n] + TILE + margin, width)
            if counts[bottom, right] - counts[top, right] - counts[bottom, left] + counts[top, left] >= wanted:
                break
        least, down, across = 1e300, SEARCH, SEARCH
        for dy in range(2 * SEARCH + 1):
            for dx in range(2 * SEARCH + 1):
                weight, total, squares = 1e-9, 0.0, 0.0
                for y in range(top, bottom):
                    for x in range(left, right):
                        if clean[y, x]:
                            difference = 0.0
                            for c in range(3):
                                difference += here[y, x, c] - there[y + dy, x + dx, c]
                            weight, total, squares = weight + 1, total + difference, squares + difference * difference
                # In plain grain every shift is as good, so a longer one has to be a little better.
                handicap = 1 + ((dy - SEARCH) ** 2 + (dx - SEARCH) ** 2) / 100
                error = (squares - total * total / weight + 1e-6) * handicap
                if error < least:
                    least, down, across = error, dy, dx
        for c in range(3):
            weight, total = 1e-9, 0.0
            for y in range(top, bottom):
                for x in range(left, right):
                    if clean[y, x]:
                        weight += 1
                        total += here[y, x, c] - there[y + down, x + across, c]
            for y in range(tops[n], min(tops[n] + TILE, height)):
                for x in range(lefts[n], min(lefts[n] + TILE, width)):
                    moved[y, x, c] = there[y + down, x + across, c] + total / weight
