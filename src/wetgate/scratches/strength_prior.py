"""How a scratch's strength varies down the line: a Matérn process on evenly spaced knots.

One scratch is steady and another ragged or broken, so the size and the length of the variation are chosen by
marginal likelihood. A precision matrix is held as (3, knots): its diagonal, and the two bands below.
"""

from __future__ import annotations

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array

USUAL_LENGTH = 2.6  # knots
SIZE_STEP, LENGTH_STEP = 2.0, 2.5  # factors between the sizes, and the lengths, that are tried
STEP_PENALTY = 2.0  # cost of one such step from the usual, in twice the log of the likelihood
DATA_WEIGHT = 0.8  # of the data term: picture that repeats from knot to knot would pass for variation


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
def estimate_precision(system: Array, gradient: Array, present: Array, usual_size: float) -> Array:
    """The precision, given normal equations whose first unknowns are the knots, taken at their `present` values."""
    knots, least = len(present), np.inf
    best, rhs = np.empty((3, knots)), gradient[:knots].copy()
    for i in range(knots):
        for j in range(max(i - 1, 0), min(i + 2, knots)):
            rhs[i] += system[max(i, j), min(i, j)] * present[j]
    for length in range(-2, 2):
        usual = precision(knots, usual_size, USUAL_LENGTH * LENGTH_STEP**length)
        prior_cost = _cost(usual.copy(), np.zeros(knots))
        for size in range(-2, 3):
            scale = SIZE_STEP ** (-2.0 * size)
            posterior = usual * scale
            for i in range(knots):
                posterior[0, i] += DATA_WEIGHT * system[i, i]
                posterior[1, i] += DATA_WEIGHT * system[i + 1, i]
            cost = (
                _cost(posterior, DATA_WEIGHT * rhs)
                - prior_cost
                - knots * np.log(scale)
                + STEP_PENALTY * (size**2 + length**2)
            )
            if cost < least:
                least, best = cost, usual * scale
    return best


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _cost(bands: Array, rhs: Array) -> float:
    """log |B| - p' inverse(B) p, by an elimination that overwrites both."""
    cost = 0.0
    for i in range(len(rhs)):
        cost += np.log(bands[0, i]) - rhs[i] ** 2 / bands[0, i]
        for d in range(1, min(3, len(rhs) - i)):
            factor = bands[d, i] / bands[0, i]
            rhs[i + d] -= factor * rhs[i]
            for j in range(d, 3):
                bands[j - d, i + d] -= factor * bands[j, i]
    return cost
