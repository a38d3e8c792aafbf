"""How far a line moves against the picture around it, to a small part of a pixel.

The picture weaves in the gate and a scratch does not weave with it, so even a standing scratch on a standing scene
slips. The flow is too coarse to show that, and the remainder is measured by one Lucas-Kanade step, on gradients.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.projection import STRIPS
from wetgate.scratches.proposals import RUN_FIRST, RUN_LAST

CORE, SURROUND = 3, 64  # columns on each side: the line's own, and those of the picture that it is compared with
NOISE_FLOOR = 0.004  # of the contrast: the least that two aligned strips' gradients are taken to differ
MOST_WEIGHT = 30.0  # the most that one column may weigh, so that another scratch does not outweigh the picture
SHIFT, RELATIVE_SHIFT, RESIDUAL, MEASURES = range(4)

f32 = np.float32


@njit(inline="always")
def _derivatives(here: Array, there: Array, s: int, x: int) -> tuple[np.float32, np.float32, np.float32]:
    """At column x + 2: the change in gradient, the curvature that would turn a shift into it, and their weight."""
    change = f32(0.5) * (here[s, x + 3] - here[s, x + 1] - there[s, x + 3] + there[s, x + 1])
    middle = here[s, x + 2] + there[s, x + 2]
    curvature = f32(0.125) * (here[s, x] + there[s, x] + here[s, x + 4] + there[s, x + 4] - middle - middle)
    return (
        change,
        curvature,
        f32(1) / (f32(NOISE_FLOOR**2) + f32(0.25) * change * change + f32(0.5) * curvature * curvature),
    )


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def relative_shifts(here: Array, there: Array, tracks: Array, runs: Array) -> Array:
    """(lines, MEASURES) against an aligned neighbour: the line's shift in columns, that less its surround's, and the
    deviation of its change that no shift explains, as a shift."""
    count = max(here.shape[1] - 4, 0)
    products, weights, found = np.zeros(count, f32), np.zeros(count, f32), np.empty((len(tracks), MEASURES), f32)
    for s in range(STRIPS):
        for x in range(count):
            change, curvature, weight = _derivatives(here, there, s, x)
            products[x] += weight * curvature * change
            weights[x] += weight * curvature * curvature
    for x in range(count):
        share = f32(MOST_WEIGHT) / (f32(MOST_WEIGHT) + weights[x])
        products[x], weights[x] = share * products[x], share * weights[x]
    for i in range(len(tracks)):
        product = square = f32(0)
        total, first, last = f32(1e-3), int(runs[i, RUN_FIRST]), int(runs[i, RUN_LAST])
        for s in range(first, last + 1):
            crest = int(tracks[i, s] + 0.5) - 2
            for x in range(max(crest - CORE, 0), min(crest + CORE + 1, count)):
                change, curvature, weight = _derivatives(here, there, s, x)
                product, total = product + weight * curvature * change, total + weight * curvature * curvature
                square += weight * change * change
        left, right = min(tracks[i, first], tracks[i, last]) - 2, max(tracks[i, first], tracks[i, last]) - 2
        around, support = 0.0, 1.0
        for x in range(max(int(left) - SURROUND, 0), min(int(right) + SURROUND, count)):
            if not left - 2 * CORE < x < right + 2 * CORE:
                around, support = around + products[x], support + weights[x]
        shift = product / total
        found[i, SHIFT], found[i, RELATIVE_SHIFT] = shift, shift - around / support
        found[i, RESIDUAL] = np.sqrt(max(float(square / total - shift * shift), 0))
    return found
