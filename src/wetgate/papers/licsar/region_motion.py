"""Hierarchical gradient-based motion, estimated only in and round chosen regions.

Follows Licsár, Szirányi and Czúni, section 4, who take it from Bergen: from the top of a Gaussian pyramid
down, each pixel's motion is refined over a window, along both eigenvectors of the gradient's moments or
the stronger alone. The finest level is not estimated, only enlarged.

Departure: a step is damped by the grain and limited in length, or flat areas would move at random.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array

LEVELS = 5  # with the picture itself
LEAST_SIDE = 12  # pixels at the top level
WINDOW = 9  # pixels
DILATION = 6  # pixels round the regions, at every level
WELL_POSED = 100.0  # ratio of the eigenvalues, under which both are used
ITERATIONS = 2  # at each level
LONGEST_STEP = 1.5  # pixels of the level
DAMPING = 0.1  # grain deviations a pixel: a gradient this weak moves half as far as it asks to


def motion_in_regions(
    here: Array, others: Sequence[Array], regions: Array, grain: float, window: int = WINDOW
) -> list[Array]:
    """For each of `others`, (h, w, 2) to `warp` it onto `here`; true only in `regions`. Pictures are float32 (h, w)."""
    pyramid = [[here, *others]]
    masks: list[Array] = [regions.astype(np.uint8)]
    while len(pyramid) < LEVELS and min(pyramid[-1][0].shape) >= 2 * LEAST_SIDE:
        pyramid.append([cv2.pyrDown(each) for each in pyramid[-1]])
        masks.append(cv2.dilate(masks[-1], np.ones((3, 3), np.uint8))[::2, ::2])
    motions: list[Array] = [np.zeros((*masks[-1].shape, 2), np.float32) for _ in others]
    damping = (DAMPING * grain * window) ** 2
    for level in range(len(pyramid) - 1, 0, -1):
        wanted = cv2.dilate(masks[level], np.ones((2 * DILATION + 1,) * 2, np.uint8))
        needed = cv2.dilate(wanted, np.ones((window + 2,) * 2, np.uint8))
        work = np.zeros((2, *wanted.shape, 5), np.float32)
        for there, motion in zip(pyramid[level][1:], motions, strict=True):
            for _ in range(ITERATIONS):
                _refine(pyramid[level][0], there, wanted, needed, window // 2, damping, motion, *work)
        motions = [cv2.resize(2 * motion, masks[level - 1].shape[::-1]) for motion in motions]
    return motions


@kernel(nogil=True, fastmath=STEADY)
def _refine(
    here: Array,
    there: Array,
    wanted: Array,
    needed: Array,
    half: int,
    damping: float,
    motion: Array,
    terms: Array,
    sums: Array,
) -> None:
    """One step of `motion` where `wanted`, from gradients where `needed`. `terms` and `sums` are (h, w, 5) spare."""
    height, width = here.shape
    warped = np.zeros((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            if needed[y, x]:
                across = min(max(x + motion[y, x, 0], 0), width - 1.001)
                down = min(max(y + motion[y, x, 1], 0), height - 1.001)
                left, top = int(across), int(down)
                upper = there[top, left] + (across - left) * (there[top, left + 1] - there[top, left])
                lower = there[top + 1, left] + (across - left) * (there[top + 1, left + 1] - there[top + 1, left])
                warped[y, x] = upper + (down - top) * (lower - upper)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if needed[y, x]:
                gx, gy = (warped[y, x + 1] - warped[y, x - 1]) / 2, (warped[y + 1, x] - warped[y - 1, x]) / 2
                # Each pixel's own motion is put back, so that the window solves for one whole vector.
                gap = here[y, x] - warped[y, x] + gx * motion[y, x, 0] + gy * motion[y, x, 1]
                terms[y, x, 0], terms[y, x, 1], terms[y, x, 2] = gx * gx, gx * gy, gy * gy
                terms[y, x, 3], terms[y, x, 4] = gx * gap, gy * gap
        for x in range(width):
            if needed[y, x]:
                xx, xy, yy, bx, by = _total(terms[y], x, half)
                sums[y, x, 0], sums[y, x, 1], sums[y, x, 2], sums[y, x, 3], sums[y, x, 4] = xx, xy, yy, bx, by
    for y in range(height):
        for x in range(width):
            if wanted[y, x]:
                xx, xy, yy, bx, by = _total(sums[:, x], y, half)
                u, v = motion[y, x, 0], motion[y, x, 1]
                bx, by = bx - xx * u - xy * v, by - xy * u - yy * v
                spread = np.sqrt((xx - yy) ** 2 / 4 + xy * xy)
                strong, weak = (xx + yy) / 2 + spread, (xx + yy) / 2 - spread
                ex, ey = (strong - yy, xy) if xx >= yy else (xy, strong - xx)
                length = np.sqrt(ex * ex + ey * ey)
                ex, ey = (ex / length, ey / length) if length > 0 else (1.0, 0.0)
                along = (ex * bx + ey * by) / (strong + damping)
                aside = (ex * by - ey * bx) / (weak + damping) if strong < WELL_POSED * weak else 0.0
                limit = min(1.0, LONGEST_STEP / (np.sqrt(along * along + aside * aside) + 1e-9))
                motion[y, x, 0] = u + limit * (along * ex - aside * ey)
                motion[y, x, 1] = v + limit * (along * ey + aside * ex)


@kernel(nogil=True, fastmath=STEADY, inline="always")
def _total(line: Array, middle: int, half: int) -> tuple[float, float, float, float, float]:
    a = b = c = d = e = 0.0
    for at in range(max(middle - half, 0), min(middle + half + 1, len(line))):
        a, b, c, d, e = a + line[at, 0], b + line[at, 1], c + line[at, 2], d + line[at, 3], e + line[at, 4]
    return a, b, c, d, e
