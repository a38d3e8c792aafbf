"""How a scratch's strength varies down the line: a Matérn process on evenly spaced knots.

One scratch is steady and another ragged or broken, so the size and the length of the variation are those under which
the line's own evidence is likeliest. A precision is held as (3, knots): its diagonal, and the two bands below.
"""

from __future__ import annotations

import numpy as np

from wetgate.kernels import STEADY, kernel
from wetgate.repair import Array

USUAL_LENGTH = 2.6  # knots
SIZE_STEP, LENGTH_STEP = 2.0, 2.5  # factors between the sizes, and the lengths, that are tried
ODDITY = 2.0  # cost of one such step from the usual, in twice the log of the likelihood
TRUST = 0.8  # in the evidence: picture that repeats from knot to knot would pass for variation


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def precision(knots: int, size: float, length: float) -> Array:
    scale, bands = length**5 / (4 * size**2 * (length**2 + 0.3)), np.zeros((3, knots))
    step = 2 * scale / length**2
    for i in range(knots):
        bands[0, i] += scale / length**4
        if i < knots - 1:
            bands[0, i] += step
            bands[0, i + 1] += step
            bands[1, i] -= step
        if i < knots - 2:
            bands[0, i] += scale
            bands[0, i + 1] += 4 * scale
            bands[0, i + 2] += scale
            bands[1, i] -= 2 * scale
            bands[1, i + 1] -= 2 * scale
            bands[2, i] += scale
    return bands


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def likeliest(system: Array, gradient: Array, present: Array, usual_size: float) -> Array:
    """The precision, given normal equations whose first unknowns are the knots, taken at their `present` values."""
    knots, least = len(present), np.inf
    best, pulls = np.empty((3, knots)), gradient[:knots].copy()
    for i in range(knots):
        for j in range(max(i - 1, 0), min(i + 2, knots)):
            pulls[i] += system[max(i, j), min(i, j)] * present[j]
    for length in range(-2, 2):
        usual = precision(knots, usual_size, USUAL_LENGTH * LENGTH_STEP**length)
        free = _cost(usual.copy(), np.zeros(knots))
        for size in range(-2, 3):
            scale = SIZE_STEP ** (-2.0 * size)
            informed = usual * scale
            for i in range(knots):
                informed[0, i] += TRUST * system[i, i]
                informed[1, i] += TRUST * system[i + 1, i]
            cost = _cost(informed, TRUST * pulls) - free - knots * np.log(scale) + ODDITY * (size**2 + length**2)
            if cost < least:
                least, best = cost, usual * scale
    return best


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _cost(bands: Array, pulls: Array) -> float:
    """log |B| - p' inverse(B) p, by an elimination that spoils both."""
    cost = 0.0
    for i in range(len(pulls)):
        cost += np.log(bands[0, i]) - pulls[i] ** 2 / bands[0, i]
        for d in range(1, min(3, len(pulls) - i)):
            share = bands[d, i] / bands[0, i]
            pulls[i + d] -= share * pulls[i]
            for j in range(d, 3):
                bands[j - d, i + d] -= share * bands[j, i]
    return cost
