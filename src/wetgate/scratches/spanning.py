"""A scratch in the camera negative weaves with the picture, and the network then takes it for a wire.

It is still known by being all of these at once, as picture all but never is: it runs from top to bottom, exactly along
the film; it is stark; the picture shows through it; and it is not one of a set, as railings and tiles are.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY, kernel
from wetgate.repair import Array
from wetgate.scratches.strips import STRIPS

SPANS, RAILS = 4.0, -2.5  # log odds won by such a line on its own, and as one of a set
WHOLE_HEIGHT = 0.93, 0.99  # share of the strips. Each pair is the range over which a sign comes to hold.
UPRIGHT = 0.015, 0.008  # columns for each row
STARK = 18.0, 25.0  # a candidate's score
SHEER = 0.3, 0.5  # share of the changes down its sides that its middle follows
ALONE = 4.0, 2.0  # such lines on the picture
BESIDE = 5  # columns


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def spanning(luma: Array, tracks: Array, runs: Array, height: int) -> Array:
    """The log odds that each of the `candidates` wins by this, in the strips of a sketch of this height."""
    won, sheer, count = np.empty(len(tracks), np.float32), np.empty(len(tracks)), 0.0
    for i in range(len(tracks)):
        followed, changed, before, sides_before = 0.0, 1e-6, 0.0, 0.0
        for s in range(STRIPS):
            x = min(max(int(tracks[i, s] + 0.5), 0), luma.shape[1] - 1)
            sides = (luma[s, max(x - BESIDE, 0)] + luma[s, min(x + BESIDE, luma.shape[1] - 1)]) / 2
            if s:
                followed += (luma[s, x] - before) * (sides - sides_before)
                changed += (sides - sides_before) ** 2
            before, sides_before = luma[s, x], sides
        length, slope = (runs[i, 2] + 1 - runs[i, 1]) / STRIPS, abs(tracks[i, -1] - tracks[i, 0]) / height
        spans = _holds(length, WHOLE_HEIGHT) * _holds(runs[i, 0], STARK)
        won[i], sheer[i], count = spans * _holds(slope, UPRIGHT), _holds(followed / changed, SHEER), count + spans
    alone = _holds(count, ALONE)
    for i in range(len(won)):
        won[i] *= alone * sheer[i] * SPANS + (1 - alone) * RAILS
    return won


@njit(inline="always")
def _holds(sign: float, span: tuple[float, float]) -> float:
    return min(max((sign - span[0]) / (span[1] - span[0]), 0), 1)
