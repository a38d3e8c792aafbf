"""Removes a scratch by subtracting a slowly changing profile, which leaves the grain under it.

Follows Joyeux, Boukir and Besserer, section 4.2. A cubic through the clean pixels of each row gives the
low frequencies (eq. 11). What the row shows beyond them is a noisy sight of the scratch's profile, whose
MAP estimate (eq. 17) takes the row before as its prior. The film is one strip, so the first row
follows the last rows of the picture before.

Departures:
- Eq. 18 with the paper's figures gives a prior deviation of 0.39 of the noise, where the text says about
  0.1. The equation is followed: at 0.1 the profile lags a scratch whose strength varies, and leaves traces.
- The estimate starts from the mean of the last rows of the picture before, or where that is unknown of
  the line's own first rows, so that frames can be restored in any order.
- The profile is held relative to the sub-pixel crest, so that it holds for a slanted line.
- The paper gives no regularisation weight; `CURVATURE` is ours.
"""

from __future__ import annotations

import cv2
import numpy as np

from wetgate._compiled.kernels import kernel
from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.findings.rectify import CORE, RectifiedLine, half_width
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow

DEGREE = 3
LEAST_MARGIN = 4  # clean pixels on each side that the cubic is fitted to
SETTLING = 16  # rows in which the profile takes up `SETTLED` of a change
SETTLED = 0.9
MEMORY = (1 - SETTLED) ** (1 / SETTLING)  # eq. 18's lambda
CURVATURE = 0.05  # eq. 17's alpha, per grain deviation


def remove(window: TemporalWindow, line: Line) -> Patch:
    half = half_width(line, CORE)
    rectified = RectifiedLine.of(window.frame, line, half, max(LEAST_MARGIN, half))
    offsets = _offsets(rectified)
    before = offsets[:SETTLING]
    earlier = line.course.get(-1)
    for neighbour in window.neighbours:
        if neighbour.offset == -1 and earlier and line.top == 0 and earlier.bottom == window.frame.height:
            before = _offsets(RectifiedLine.of(neighbour.picture.frame, earlier, half, rectified.margin))[-SETTLING:]
    profiles = map_profiles(offsets, before.mean(0), CURVATURE * window.proxy.grain)
    return rectified.patch(rectified.damaged - _slid(profiles, -rectified.phase))


def _offsets(rectified: RectifiedLine) -> Array:
    """The paper's Z: each row less its cubic, centred on the crest."""
    reach = rectified.half + rectified.margin
    columns = np.arange(-reach, reach + 1)
    powers, clean = np.vander(columns / reach, DEGREE + 1), np.abs(columns) > rectified.half
    interpolate = (powers[~clean] @ np.linalg.pinv(powers[clean])).astype(np.float32)
    return _slid(rectified.damaged - interpolate @ rectified.values[:, clean], rectified.phase)


def _slid(rows: Array, by: Array) -> Array:
    """Each row of (n, w, channels) read `by` (n,) pixels further right; beyond its ends there is no scratch."""
    x, y = np.meshgrid(np.arange(rows.shape[1], dtype=np.float32), np.arange(len(rows), dtype=np.float32))
    return cv2.remap(rows, x + by[:, None].astype(np.float32), y, cv2.INTER_LANCZOS4).reshape(rows.shape)


def map_profiles(offsets: Array, first: Array, penalty: float) -> Array:
    """Eq. 17 solved on each row of float32 (n, w, channels) in turn, from a `first` prior (w, channels).

    `penalty` is alpha times the variance of the noise.
    """
    # The two squares merge into one, of variance (1 - lambda) * noise², about a blend of prior and data.
    return _recurse(np.ascontiguousarray(offsets), first.astype(float), MEMORY, penalty * (1 - MEMORY))


@kernel(nogil=True)
def _recurse(z: Array, first: Array, memory: float, bound: float) -> Array:
    """Minimises |b - blend|² / 2 + bound * |b''| for each row, by coordinate ascent on its dual."""
    rows, width, channels = z.shape
    profiles = np.empty_like(z)
    for c in range(channels):
        b, dual = first[:, c].copy(), np.zeros(width)
        for k in range(rows):
            for x in range(width):
                b[x] = memory * b[x] + (1 - memory) * z[k, x, c]
                dual[x] = 0
            for _ in range(12):
                for x in range(1, width - 1):
                    move = min(max(dual[x] + (b[x - 1] - 2 * b[x] + b[x + 1]) / 6, -bound), bound) - dual[x]
                    dual[x] += move
                    b[x - 1] -= move
                    b[x] += 2 * move
                    b[x + 1] -= move
            for x in range(width):
                profiles[k, x, c] = b[x]
    return profiles
