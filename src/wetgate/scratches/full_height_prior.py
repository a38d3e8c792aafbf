"""A scratch in the camera negative weaves with the picture, and the network then takes it for a wire.

It is recognised by meeting all of these conditions at once, as picture all but never does: it runs from top to bottom,
exactly vertically; it has high contrast; it is semi-transparent; and it is not one of a set, as railings and tiles are.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.projection import STRIPS
from wetgate.scratches.proposals import RUN_FIRST, RUN_LAST, RUN_SCORE

ISOLATED_ODDS, REPEATED_ODDS = 4.0, -2.5  # log odds won by such a line on its own, and as one of a set
WHOLE_HEIGHT = 0.93, 0.99  # share of the strips. Each pair is the range over which a condition comes to hold.
VERTICAL = 0.015, 0.008  # columns for each row
HIGH_CONTRAST = 18.0, 25.0  # a candidate's score
TRANSPARENT = 0.3, 0.5  # share of the changes down its sides that its middle follows
ISOLATED = 4.0, 2.0  # such lines on the picture
BESIDE = 5  # columns


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def full_height_odds(luma: Array, tracks: Array, runs: Array, height: int) -> Array:
    """The log odds that each of the `candidates` wins by this, in the strips of a proxy of this height."""
    odds, transparent, count = np.empty(len(tracks), np.float32), np.empty(len(tracks)), 0.0
    for i in range(len(tracks)):
        covariance, variance, before, sides_before = 0.0, 1e-6, 0.0, 0.0
        for s in range(STRIPS):
            x = min(max(int(tracks[i, s] + 0.5), 0), luma.shape[1] - 1)
            sides = (luma[s, max(x - BESIDE, 0)] + luma[s, min(x + BESIDE, luma.shape[1] - 1)]) / 2
            if s:
                covariance += (luma[s, x] - before) * (sides - sides_before)
                variance += (sides - sides_before) ** 2
            before, sides_before = luma[s, x], sides
        length = (runs[i, RUN_LAST] + 1 - runs[i, RUN_FIRST]) / STRIPS
        slope = abs(tracks[i, -1] - tracks[i, 0]) / height
        spans = _ramp(length, WHOLE_HEIGHT) * _ramp(runs[i, RUN_SCORE], HIGH_CONTRAST)
        odds[i], transparent[i] = spans * _ramp(slope, VERTICAL), _ramp(covariance / variance, TRANSPARENT)
        count += spans
    isolated = _ramp(count, ISOLATED)
    for i in range(len(odds)):
        odds[i] *= isolated * transparent[i] * ISOLATED_ODDS + (1 - isolated) * REPEATED_ODDS
    return odds


@njit(inline="always")
def _ramp(value: float, span: tuple[float, float]) -> float:
    return min(max((value - span[0]) / (span[1] - span[0]), 0), 1)
